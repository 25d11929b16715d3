"""The reader's input module: it reads the facts with the question in view."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.question import EncodedQuestion, question_mask
from dmn_jax.nn.layers import BiGRU, Dropout, masked
from dmn_prep.arrays import ABSENT, Form
from dmn_prep.shapes import Bool, Float
from dmn_prep.store.batches import Inputs


class SharedQuestion(nn.Module):
    """Reads with the input module's encoder, so like phrases get like states; q is pooled."""

    encoder: nn.Module

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "B Q D"], inputs: Inputs, drop: Dropout
    ) -> EncodedQuestion:
        mask, width = question_mask(inputs), vectors.shape[-1]
        in_page = (inputs.question_stem != ABSENT).astype(vectors.dtype)
        features = jnp.stack([in_page, inputs.question_rarity * in_page], -1)
        tokens = drop(vectors, along_sequence=True) + nn.Dense(width, name="features")(features)
        words = self.encoder(tokens, mask)
        weights = jax.nn.softmax(masked(nn.Dense(1, name="pool")(words)[..., 0], mask))
        return EncodedQuestion(jnp.einsum("bq,bqh->bh", weights, words), words, mask)


class QuestionAware(nn.Module):
    """A BiGRU over the tokens, then layers that look at the question and the page by turns."""

    hidden: int
    layers: int
    encoder: nn.Module

    @nn.compact
    def __call__(
        self,
        vectors: Float[Array, "B T D"],
        inputs: Inputs,
        question: EncodedQuestion,
        drop: Dropout,
    ) -> Facts:
        hidden, mask = self.hidden, inputs.token_fact != ABSENT
        asked = same_stem(inputs.token_stem, inputs.question_stem)
        features = nn.Dense(vectors.shape[-1], name="features")(token_features(inputs, asked))
        tokens = self.encoder(drop(vectors, along_sequence=True) + features, mask)

        context = jnp.einsum("bft,bfr->btr", membership(inputs), fact_features(inputs))
        others = mask[:, None] & ~jnp.eye(mask.shape[1], dtype=bool)[None]
        views = [
            (question.words, question.mask[:, None], asked),
            (None, others, same_stem(inputs.token_stem, inputs.token_stem)),
        ]
        for number in range(self.layers):
            keys, visible, alike = views[number % 2]
            seen = Attention(name=f"attention_{number}")(tokens, keys, visible, alike)
            joined = jnp.concatenate([tokens, seen, tokens * seen, context], -1)
            mixed = nn.Dense(hidden, name=f"mix_{number}")(joined)
            asking = nn.Dense(hidden, use_bias=False, name=f"ask_{number}")(question.vector)
            mixed = drop(nn.relu(mixed + asking[:, None]), along_sequence=True)
            tokens += BiGRU(hidden, name=f"read_{number}")(mixed, mask)
        return pooled_facts(tokens, inputs, drop)


def pooled_facts(tokens: Float[Array, "B T H"], inputs: Inputs, drop: Dropout) -> Facts:
    """Each fact is a weighted mean of its tokens, plus its ranking, read on by a BiGRU."""
    hidden, present = tokens.shape[-1], inputs.fact_length > 0
    scores = masked(nn.Dense(1, name="pool")(tokens).swapaxes(1, 2), membership(inputs))
    facts = jax.nn.softmax(scores) @ tokens + nn.Dense(hidden, name="relevance")(
        fact_features(inputs)
    )
    facts += BiGRU(hidden, name="fusion")(drop(facts, along_sequence=True), present)
    return Facts(facts, present, drop(tokens, along_sequence=True))


class Attention(nn.Module):
    """Each token's weighted view of the keys, or of the other tokens if there are none."""

    @nn.compact
    def __call__(
        self,
        tokens: Float[Array, "B T H"],
        keys: Float[Array, "B N H"] | None,
        visible: Bool[Array, "B #T N"],
        alike: Bool[Array, "B T N"],
    ) -> Float[Array, "B T H"]:
        keys = tokens if keys is None else keys
        width = tokens.shape[-1]
        scores = nn.Dense(width, name="query")(tokens) @ keys.swapaxes(1, 2) * width**-0.5
        bonus = self.param("alike", nn.initializers.constant(2.0), ())
        scores = masked(scores + bonus * alike, visible)
        # The extra 1 in the denominator lets a token look at nothing.
        top = jax.lax.stop_gradient(jnp.maximum(scores.max(-1, keepdims=True), 0))
        weights = jnp.exp(scores - top)
        return weights @ keys / (weights.sum(-1, keepdims=True) + jnp.exp(-top))


def membership(inputs: Inputs) -> Bool[Array, "B F T"]:
    return inputs.token_fact[:, None] == jnp.arange(inputs.fact_start.shape[1])[None, :, None]


def fact_features(inputs: Inputs) -> Float[Array, "B F signals"]:
    # A pronoun refers to the fact before only if trimming has left no gap between them.
    follows = jnp.diff(inputs.fact_number, prepend=inputs.fact_number[:, :1]) == 1
    return jnp.concatenate([jnp.log1p(inputs.relevance), follows[..., None]], -1)


def same_stem(stems: Array, others: Array) -> Bool[Array, "B T N"]:
    return (stems[:, :, None] == others[:, None]) & (stems != ABSENT)[:, :, None]


def token_features(inputs: Inputs, asked: Bool[Array, "B T Q"]) -> Float[Array, "B T features"]:
    """What vectors alone do not tell: how a token is written, and how it matches the question."""
    in_question = asked.any(-1)
    same_token = (asked & (inputs.tokens[:, :, None] == inputs.question[:, None])).any(-1)
    pair = (asked[:, 1:, 1:] & asked[:, :-1, :-1]).any(-1)
    columns = [
        in_question,
        in_question * inputs.token_rarity,
        inputs.token_rarity,
        same_token,
        jnp.pad(pair, ((0, 0), (1, 0))),
        jnp.pad(pair, ((0, 0), (0, 1))),
        jnp.diff(inputs.token_fact, prepend=ABSENT) != 0,
    ]
    forms = jax.nn.one_hot(inputs.token_form, len(Form))
    return jnp.concatenate([jnp.stack(columns, -1), forms], -1)
