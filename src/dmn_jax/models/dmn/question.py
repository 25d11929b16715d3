"""The question module (section 5.2): the question's words become the vector q."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import GRU, Dropout, masked
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Bool, Float
from dmn_prep.store.batches import Batch


class Question(NamedTuple):
    vector: Float[Array, "B H"]
    words: Float[Array, "B Q H"]
    mask: Bool[Array, "B Q"]


def question_mask(batch: Batch) -> Bool[Array, "B Q"]:
    return jnp.arange(batch.question.shape[1])[None] < batch.question_length[:, None]


class GRUQuestion(nn.Module):
    """q is the last state of a GRU of its own."""

    hidden: int

    @nn.compact
    def __call__(self, vectors: Float[Array, "B Q D"], batch: Batch, drop: Dropout) -> Question:
        mask = question_mask(batch)
        states = GRU(self.hidden, name="gru")(vectors, mask)
        return Question(states[:, -1], states, mask)


class SharedQuestion(nn.Module):
    """Reads with the input module's encoder, so like phrases get like states; q is pooled."""

    encoder: nn.Module

    @nn.compact
    def __call__(self, vectors: Float[Array, "B Q D"], batch: Batch, drop: Dropout) -> Question:
        mask, width = question_mask(batch), vectors.shape[-1]
        in_page = (batch.question_stem != ABSENT).astype(vectors.dtype)
        features = jnp.stack([in_page, batch.question_rarity * in_page], -1)
        inputs = drop(vectors, along_sequence=True) + nn.Dense(width, name="features")(features)
        words = self.encoder(inputs, mask)
        weights = jax.nn.softmax(masked(nn.Dense(1, name="pool")(words)[..., 0], mask))
        return Question(jnp.einsum("bq,bqh->bh", weights, words), words, mask)
