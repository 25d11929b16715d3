"""The input module (section 5.1): the page's tokens become one vector c for each fact."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.question import EncodedQuestion
from dmn_jax.nn.layers import GRU, BiGRU, Dropout
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Bool, Float
from dmn_prep.store.batches import Inputs


class Facts(NamedTuple):
    vectors: Float[Array, "B F H"]
    mask: Bool[Array, "B F"]
    tokens: Float[Array, "B T H"] | None = None  # for an answer module that points
    # From a hop's gates [B, F] to what the next hop should know of each fact, [B, F, H].
    overlap: Callable[[Array], Array] | None = None
    # The words that each fact shares with the question, [B, F, N], and each fact, [B, F, F, N].
    shared: Callable[[], tuple[Array, Array]] | None = None
    # A pretrained reader's own scores for a span's start and end, less those for no answer.
    pointers: Float[Array, "B T 2"] | None = None


@dataclasses.dataclass(frozen=True)
class WordInput:
    """Looks the words up, and reads the question and then the facts.

    It is no Flax module itself, so the parameters of its three lie directly under the network's.
    """

    embed: Callable[..., Array]
    read_question: Callable[..., EncodedQuestion]
    read_facts: Callable[..., Facts]
    word_dropout: float

    def __call__(self, inputs: Inputs, drop: Dropout) -> tuple[EncodedQuestion, Facts]:
        question = self.read_question(self.embed(inputs.question), inputs, drop)
        words = drop(self.embed(inputs.tokens), rate=self.word_dropout)
        return question, self.read_facts(words, inputs, question, drop)


class PageGRU(nn.Module):
    """The paper's: one GRU over the whole page, read at the end of each sentence."""

    hidden: int
    time_scale: int = 0

    @nn.compact
    def __call__(
        self,
        vectors: Float[Array, "B T D"],
        inputs: Inputs,
        question: EncodedQuestion,
        drop: Dropout,
    ) -> Facts:
        gru = GRU(self.hidden, time_scale=self.time_scale, name="gru")
        states = gru(vectors, inputs.token_fact != ABSENT)
        ends = jnp.maximum(inputs.fact_start + inputs.fact_length - 1, 0)
        return Facts(drop(jax.vmap(lambda h, t: h[t])(states, ends)), inputs.fact_length > 0)


class Fusion(nn.Module):
    """DMN+'s: position-weighted sums of words, which a BiGRU then passes between the facts."""

    hidden: int

    @nn.compact
    def __call__(
        self,
        vectors: Float[Array, "B T D"],
        inputs: Inputs,
        question: EncodedQuestion,
        drop: Dropout,
    ) -> Facts:
        mask = inputs.fact_length > 0
        sentences = drop(positional_sums(vectors, inputs))
        return Facts(BiGRU(self.hidden, add=True, name="fusion")(sentences, mask), mask)


def positional_sums(vectors: Float[Array, "B T D"], inputs: Inputs) -> Float[Array, "B F D"]:
    """f = Σ l_j ∘ w_j, with l_jd = (1 − j/M) − (d/D)(1 − 2j/M) and M the fact's own length."""
    (_, tokens, width), facts = vectors.shape, inputs.fact_start.shape[1]
    start = jnp.take_along_axis(inputs.fact_start, inputs.token_fact, 1)
    length = jnp.take_along_axis(inputs.fact_length, inputs.token_fact, 1)
    j = ((jnp.arange(1, tokens + 1, dtype=vectors.dtype)[None] - start) / jnp.maximum(length, 1))[
        ..., None
    ]
    d = (jnp.arange(1, width + 1, dtype=vectors.dtype) / width)[None, None]
    weighted = vectors * ((1 - j) - d * (1 - 2 * j))
    # Padding has the fact number -1, which a segment sum drops.
    return jax.vmap(lambda w, fact: jax.ops.segment_sum(w, fact, facts))(
        weighted, inputs.token_fact
    )
