"""Poonguzhali and Lakshmi's four models, layer for layer as the MemNN paper builds them.

A story is one run of tokens, padded on the left to the data's longest and never masked, so unlike
the other models these are affected by padding. A longer story loses its beginning.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from dmn_jax.interface import Prediction, WordScores
from dmn_jax.models.flax_model import Output
from dmn_jax.nn.layers import EXCLUDED, Dropout, zeros
from dmn_jax.nn.recurrence import Weights, gru_cell, lstm_cell, recur, tanh_cell
from dmn_prep.shapes import Float, Int
from dmn_prep.store.batches import Inputs, Targets
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.vocabulary import END

CELLS = {"simple_rnn": (tanh_cell, 1), "gru": (gru_cell, 3), "lstm": (lstm_cell, 4)}
# Keras has one special entry, padding, where our vocabularies have three.
SHIFT = END

glorot = nn.initializers.glorot_uniform()


class KerasRNN(nn.Module):
    """Story and question each go through an embedding and a cell of their own."""

    words: int
    sizes: Sizes
    width: int
    hidden: int
    cell: str

    @nn.compact
    def __call__(self, inputs: Inputs, targets: Targets | None, key: Array | None) -> Output:
        states = []
        for name, tokens in zip(("story", "question"), laid_out(inputs, self.sizes), strict=True):
            vectors = embedding(self.words, self.width, f"{name}_embedding")(tokens)
            states.append(LastState(self.cell, self.hidden, name=name)(vectors))
        return classify(jnp.concatenate(states, -1), self.words, targets)


class KerasMemNN(nn.Module):
    """Figure 4. Its softmax runs over the question's positions, not over the story."""

    words: int
    sizes: Sizes
    width: int
    hidden: int
    dropout: float

    @nn.compact
    def __call__(self, inputs: Inputs, targets: Targets | None, key: Array | None) -> Output:
        drop = Dropout(self.dropout, key, inputs.example)
        story, question = laid_out(inputs, self.sizes)
        m = drop(embedding(self.words, self.width, "story_embedding")(story))
        c = drop(embedding(self.words, self.sizes.question, "response_embedding")(story))
        q = drop(embedding(self.words, self.width, "question_embedding")(question))
        response = jax.nn.softmax(m @ q.swapaxes(1, 2)) + c
        joined = jnp.concatenate([response.swapaxes(1, 2), q], -1)
        state = LastState("lstm", self.hidden, name="lstm")(joined)
        return classify(drop(state), self.words, targets)


class LastState(nn.Module):
    """A recurrent layer with Keras's initial values, and one bias a gate."""

    kind: str
    hidden: int

    @nn.compact
    def __call__(self, inputs: Float[Array, "B N D"]) -> Float[Array, "B H"]:
        (cell, gates), hidden = CELLS[self.kind], self.hidden
        w = self.param("input", glorot, (inputs.shape[-1], gates * hidden))
        u = self.param("hidden", nn.initializers.orthogonal(), (hidden, gates * hidden))
        b = self.param("bias", zeros, (gates * hidden,))
        if self.kind == "lstm":
            u = jnp.pad(u, ((0, hidden), (0, 0)))  # the state is [h; c], and U sees only h
            b = b.at[hidden : 2 * hidden].add(1)  # the forget gate starts open
        return recur(cell, Weights(w, u, b), inputs, jnp.ones(inputs.shape[:2]))[:, -1, :hidden]


def laid_out(inputs: Inputs, sizes: Sizes) -> tuple[Int[Array, "B T"], Int[Array, "B Q"]]:
    def left_padded(tokens: Array, length: Array, width: int) -> Array:
        source = jnp.arange(-width, 0)[None] + length[:, None]
        moved = jnp.take_along_axis(tokens, source, 1, mode="clip")
        return jnp.where(source >= 0, jnp.maximum(moved - SHIFT, 0), 0)

    story = left_padded(inputs.tokens, inputs.fact_length.sum(1), sizes.tokens)
    return story, left_padded(inputs.question, inputs.question_length, sizes.question)


def embedding(words: int, width: int, name: str) -> nn.Module:
    def uniform(key: Array, shape: tuple[int, ...], dtype: DTypeLike = jnp.float32) -> Array:
        return jax.random.uniform(key, shape, dtype, -0.05, 0.05)

    return nn.Embed(words - SHIFT, width, embedding_init=uniform, name=name)


def classify(state: Float[Array, "B H"], words: int, targets: Targets | None) -> Output:
    logits = nn.Dense(words - SHIFT, kernel_init=glorot, name="output")(state)
    scores = WordScores(jnp.pad(logits, ((0, 0), (SHIFT, 0)), constant_values=EXCLUDED))
    return Output(Prediction(scores), scores.loss(targets).value if targets else None)
