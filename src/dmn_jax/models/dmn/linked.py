"""An input module for stories: facts know which of their words recur, in the question or elsewhere.

Only the identity of tokens is compared, so it knows nothing of any language.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.question import EncodedQuestion
from dmn_jax.nn.layers import Dropout
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Inputs

PLACES = 8  # that are told apart, counting from each end of a sentence
WORDS = 48  # of a story that `shared_words` tells apart; further ones share their numbers


class Linked(nn.Module):
    hidden: int
    layers: int
    word_match: bool

    @nn.compact
    def __call__(
        self,
        vectors: Float[Array, "B T D"],
        inputs: Inputs,
        question: EncodedQuestion,
        drop: Dropout,
    ) -> Facts:
        hidden, fact, count = self.hidden, inputs.token_fact, inputs.fact_start.shape[1]
        width, init = vectors.shape[-1], nn.initializers.normal(1.0)
        place = jnp.arange(fact.shape[1])[None] - gather(inputs.fact_start, fact)
        own = places(place, gather(inputs.fact_length, fact))
        vectors += own @ self.param("place", init, (2 * PLACES, width))
        if self.word_match:
            # Where the question has a word tells its role there, whatever word it is.
            asked = places(
                jnp.arange(question.mask.shape[1])[None], inputs.question_length[:, None]
            )
            same = (inputs.tokens[..., None] == inputs.question[:, None]) & question.mask[:, None]
            vectors += same @ asked @ self.param("asked", init, (2 * PLACES, width))
        tokens = nn.relu(nn.Dense(hidden, name="window")(with_neighbours(vectors, fact)))

        word = jnp.where(fact == ABSENT, ABSENT, jax.vmap(rank)(inputs.tokens))
        for number in range(self.layers):
            context = nn.Dense(hidden, name=f"context_{number}")(mean(tokens, fact, count))
            told = nn.relu(tokens + gather(context, fact))
            heard = nn.Dense(hidden, name=f"link_{number}")(mean_of_others(told, word))
            tokens = nn.relu(told + drop(heard, along_sequence=True))
        facts = nn.tanh(nn.Dense(hidden, name="fact")(nn.LayerNorm()(mean(tokens, fact, count))))
        read = Facts(drop(facts, along_sequence=True), inputs.fact_length > 0)
        if not self.word_match:
            return read
        meaning = self.param("overlap", nn.initializers.normal(0.5), (2 * PLACES, hidden))

        def overlap(gates: Array) -> Array:
            """Where each fact has the words of the fact that was just read."""
            was_read = gather(sums(gather(gates, fact), word, word.shape[1]), word)
            return sums(own * jnp.minimum(was_read, 1)[..., None], fact, count) @ meaning

        return read._replace(
            overlap=overlap, shared=functools.partial(shared_words, inputs, own, same)
        )


def shared_words(
    inputs: Inputs, own: Float[Array, "B T places"], same: Bool[Array, "B T Q"]
) -> tuple[Float[Array, "B F N"], Float[Array, "B F F M"]]:
    """How rare the words in common are, and then where in each sentence they stand."""
    fact, count = inputs.token_fact, inputs.fact_start.shape[1]
    word = jax.vmap(rank)(inputs.tokens) % WORDS
    slot = jnp.where(fact == ABSENT, ABSENT, fact * WORDS + word)

    def bags(marks: Array) -> Float[Array, "B F words marks"]:
        return sums(marks, slot, count * WORDS).reshape(len(fact), count, WORDS, -1)

    holds = jnp.minimum(bags(jnp.ones_like(own[..., :1]))[..., 0], 1)
    facts = (inputs.fact_length > 0).sum(1, keepdims=True) + 1
    rarity = jnp.log(facts / (holds.sum(1) + 0.5)) / jnp.log(facts / 0.5)  # as BM25's, up to 1
    marks = jnp.concatenate([gather(rarity, word)[..., None], own], -1)
    asked = sums(marks * same.any(-1, keepdims=True), fact, count)
    there = jnp.einsum("biw,bjwn->bijn", holds, bags(marks)) * (1 - jnp.eye(count))[None, ..., None]
    return asked, jnp.concatenate([there, there.swapaxes(1, 2)[..., 1:]], -1)


def rank(tokens: Int[Array, " T"]) -> Int[Array, " T"]:
    """How many distinct tokens are smaller."""
    ordered = jnp.sort(tokens)
    return jnp.cumsum(jnp.diff(ordered, prepend=ordered[:1]) > 0)[jnp.searchsorted(ordered, tokens)]


def places(place: Array, length: Array) -> Float[Array, "B N places"]:
    """A word's distance from the start and from the end, each one-hot."""
    distances = jnp.broadcast_arrays(place, length - 1 - place)
    return jnp.concatenate([jax.nn.one_hot(distance, PLACES) for distance in distances], -1)


def with_neighbours(x: Float[Array, "B T D"], fact: Int[Array, "B T"]) -> Array:
    """Each token beside the one before and the one after, if they are in its fact."""
    padded, facts = jnp.pad(x, ((0, 0), (1, 1), (0, 0))), jnp.pad(fact, ((0, 0), (1, 1)))
    sides = [padded[:, s] * (facts[:, s] == fact)[..., None] for s in (slice(-2), slice(2, None))]
    return jnp.concatenate([x, *sides], -1)


def gather(values: Array, index: Int[Array, "B T"]) -> Array:
    return jax.vmap(lambda rows, chosen: rows[chosen])(values, jnp.maximum(index, 0))


def mean(x: Float[Array, "B T H"], group: Int[Array, "B T"], groups: int) -> Array:
    return sums(x, group, groups) / jnp.maximum(sums(jnp.ones_like(x[..., :1]), group, groups), 1)


def mean_of_others(x: Float[Array, "B T H"], group: Int[Array, "B T"]) -> Float[Array, "B T H"]:
    total, members = (sums(y, group, x.shape[1]) for y in (x, jnp.ones_like(x[..., :1])))
    return (gather(total, group) - x) / jnp.maximum(gather(members, group) - 1, 1)


def sums(x: Array, group: Int[Array, "B T"], groups: int) -> Array:
    """Padding has the group ABSENT, which a segment sum drops."""
    return jax.vmap(lambda values, index: jax.ops.segment_sum(values, index, groups))(x, group)
