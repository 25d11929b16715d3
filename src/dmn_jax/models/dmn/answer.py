"""The answer module (section 5.4): a score for every answer that the model could give."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.memory import Memory
from dmn_jax.nn.layers import EXCLUDED, CellWeights, Dropout, gru_step, masked, pick, zeros
from dmn_jax.nn.scores import Choices, Spelling
from dmn_prep.arrays import ABSENT, Form
from dmn_prep.shapes import Float
from dmn_prep.store.batches import Batch
from dmn_prep.text.vocabulary import WholeWords

SPAN_RANK = 16


class SoftmaxAnswer(nn.Module):
    """The paper's: y = softmax(W⁽ᵃ⁾ [q, m]) over the vocabulary (equations 11 and 12)."""

    vocabulary: WholeWords

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, batch: Batch, drop: Dropout
    ) -> Choices:
        output = nn.Dense(len(self.vocabulary.words), use_bias=False, name="output")
        return Choices(output(drop(jnp.concatenate([q, memory.vector], -1))), batch.answer)


class GRUAnswer(nn.Module):
    """The original DMN's: an item a step, by a ← GRU([y, q], a) and y = softmax(W a) from a = m."""

    vocabulary: WholeWords

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, batch: Batch, drop: Dropout
    ) -> Spelling:
        items, spellings = len(self.vocabulary.list_items), jnp.asarray(self.vocabulary.spellings)
        weights = CellWeights(q.shape[-1], name="decoder")(items + q.shape[-1])
        output = nn.Dense(items, use_bias=False, name="output")
        a, y, logits = drop(memory.vector), jnp.zeros((len(q), items), q.dtype), []
        for _ in range(spellings.shape[1]):
            a = gru_step(weights, jnp.concatenate([y, q], -1), a)
            logits.append(output(a))
            y = jax.nn.softmax(logits[-1])
        target = jnp.where(batch.answer[:, None] == ABSENT, ABSENT, spellings[batch.answer])
        return Spelling(jnp.stack(logits, 1), target)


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


FROM_VOCABULARY = {"softmax": SoftmaxAnswer, "gru": GRUAnswer}
