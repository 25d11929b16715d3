"""The answer module (section 5.4): a score for every answer that the model could give."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.memory import Memory
from dmn_jax.nn.layers import CellWeights, Dropout, gru_step
from dmn_jax.nn.scores import ListScores, WordScores
from dmn_prep.shapes import Float
from dmn_prep.store.batches import Inputs
from dmn_prep.text.vocabulary import WholeWords


class SoftmaxAnswer(nn.Module):
    """The paper's: y = softmax(W⁽ᵃ⁾ [q, m]) over the vocabulary (equations 11 and 12)."""

    words: int

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, inputs: Inputs, drop: Dropout
    ) -> WordScores:
        output = nn.Dense(self.words, use_bias=False, name="output")
        return WordScores(output(drop(jnp.concatenate([q, memory.vector], -1))))


class GRUAnswer(nn.Module):
    """The original DMN's: an item a step, by a ← GRU([y, q], a) and y = softmax(W a) from a = m."""

    vocabulary: WholeWords

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, inputs: Inputs, drop: Dropout
    ) -> ListScores:
        items, spellings = len(self.vocabulary.list_items), jnp.asarray(self.vocabulary.spellings)
        weights = CellWeights(q.shape[-1], name="decoder")(items + q.shape[-1])
        output = nn.Dense(items, use_bias=False, name="output")
        a, y, logits = drop(memory.vector), jnp.zeros((len(q), items), q.dtype), []
        for _ in range(spellings.shape[1]):
            a = gru_step(weights, jnp.concatenate([y, q], -1), a)
            logits.append(output(a))
            y = jax.nn.softmax(logits[-1])
        return ListScores(jnp.stack(logits, 1), spellings)
