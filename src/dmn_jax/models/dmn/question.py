"""The question module (section 5.2): the question's words become the vector q."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import GRU, Dropout
from dmn_prep.shapes import Bool, Float
from dmn_prep.store.batches import Inputs


class EncodedQuestion(NamedTuple):
    vector: Float[Array, "B H"]
    words: Float[Array, "B Q H"]
    mask: Bool[Array, "B Q"]


def question_mask(inputs: Inputs) -> Bool[Array, "B Q"]:
    return jnp.arange(inputs.question.shape[1])[None] < inputs.question_length[:, None]


class GRUQuestion(nn.Module):
    """q is the last state of a GRU of its own."""

    hidden: int

    @nn.compact
    def __call__(
        self, vectors: Float[Array, "B Q D"], inputs: Inputs, drop: Dropout
    ) -> EncodedQuestion:
        mask = question_mask(inputs)
        states = GRU(self.hidden, name="gru")(vectors, mask)
        return EncodedQuestion(states[:, -1], states, mask)
