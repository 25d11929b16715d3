"""The answer module (section 5.4): a score for every answer that the model could give."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from dmn_jax.model.input import Facts
from dmn_jax.model.layers import EXCLUDED, Dropout, masked, pick, zeros
from dmn_jax.model.memory import Memory
from dmn_prep.arrays import ABSENT, Form
from dmn_prep.batches import Batch
from dmn_prep.shapes import Float, Int

SPAN_RANK = 16


class Choices(NamedTuple):
    """One softmax over all possible answers, and which of them is right."""

    logits: Float[Array, "B N"]
    target: Int[Array, " B"]
    span_lengths: int = 0  # for spans: choice t·span_lengths + n runs from token t to t + n

    def unpack(self, choice: Int[Array, "B K"]) -> tuple[Array, Array | None]:
        """As `Prediction.first` and `Prediction.last`."""
        if not self.span_lengths:
            return choice, None
        first, length = jnp.divmod(choice, self.span_lengths)
        return first, first + length


class SoftmaxAnswer(nn.Module):
    """The paper's: y = softmax(W⁽ᵃ⁾ [q, m]) over the vocabulary (equations 11 and 12)."""

    words: int

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, batch: Batch, drop: Dropout
    ) -> Choices:
        joined = drop(jnp.concatenate([q, memory.vector], -1))
        return Choices(nn.Dense(self.words, use_bias=False, name="output")(joined), batch.answer)


class SpanAnswer(nn.Module):
    """Points at whole words inside one fact, with one softmax over the spans of all the facts."""

    longest: int

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, batch: Batch, drop: Dropout
    ) -> Choices:
        assert facts.tokens is not None
        tokens, hidden = facts.tokens, q.shape[-1]
        pointers = nn.Dense(2 * hidden, name="pointers")(jnp.concatenate([q, memory.vector], -1))
        start, end = (
            jnp.einsum("bth,bh->bt", tokens, p) * hidden**-0.5 for p in jnp.split(pointers, 2, -1)
        )
        gate = jnp.take_along_axis(memory.scores[-1:].sum(0), batch.token_fact, 1, mode="clip")
        # Scoring a start and an end together keeps them from belonging to different answers.
        opening, closing = jnp.split(nn.Dense(2 * SPAN_RANK, name="pairing")(tokens), 2, -1)
        pairing = jnp.einsum("btr,bntr->btn", opening, self._ahead(closing, 0)) / SPAN_RANK
        logits = (start + gate)[..., None] + self._ahead(end, 0).swapaxes(1, 2) + pairing
        logits += self.param("length", zeros, (self.longest,))[None, None]
        logits = masked(logits, self._allowed(batch)).reshape(len(tokens), -1)

        first, length = batch.span[:, 0], batch.span[:, 1] - batch.span[:, 0]
        target = first * self.longest + length
        possible = (first != ABSENT) & (length < self.longest) & (pick(logits, target) > EXCLUDED)
        return Choices(logits, jnp.where(possible, target, ABSENT), self.longest)

    @nn.nowrap
    def _allowed(self, batch: Batch) -> Array:
        form, fact = batch.token_form, batch.token_fact
        continues = form == Form.CONTINUATION
        opens = (form != Form.NONE) & ~continues
        closes = (form != Form.NONE) & ~jnp.pad(continues[:, 1:], ((0, 0), (0, 1)))
        closing_fact = self._ahead(jnp.where(closes, fact, ABSENT), ABSENT).swapaxes(1, 2)
        return opens[..., None] & (closing_fact == fact[..., None])

    @nn.nowrap
    def _ahead(self, x: Array, fill: int) -> Array:
        """[b, n, t] is x[b, t + n]."""
        widths = [(0, 0), (0, self.longest)] + [(0, 0)] * (x.ndim - 2)
        padded = jnp.pad(x, widths, constant_values=fill)
        return jnp.stack([padded[:, n : n + x.shape[1]] for n in range(self.longest)], 1)
