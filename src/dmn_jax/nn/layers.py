"""Pieces that several modules use: recurrent layers, dropout and masked softmax."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.recurrence import Weights, gru_cell, recur, recur_both_ways
from dmn_prep.shapes import Bool, Float, Int

# Finite, so that a softmax over nothing but padding is not NaN.
EXCLUDED = -1e9

matrix = nn.initializers.lecun_uniform()
zeros = nn.initializers.zeros


def masked(scores: Array, mask: Array) -> Array:
    return jnp.where(mask, scores, EXCLUDED)


def pick(values: Float[Array, "B N"], index: Int[Array, " B"]) -> Float[Array, " B"]:
    return jnp.take_along_axis(values, jnp.maximum(index, 0)[:, None], 1, mode="clip")[:, 0]


def cross_entropy(logits: Float[Array, "B N"], target: Int[Array, " B"]) -> Float[Array, " B"]:
    """-log softmax(logits)[target], and 0 where the target is absent."""
    return jnp.where(target >= 0, jax.nn.logsumexp(logits, 1) - pick(logits, target), 0)


def gru_step(weights: Weights, x: Float[Array, "B D"], h: Float[Array, "B H"]) -> Array:
    return gru_cell(x @ weights.input + weights.bias[None], h @ weights.hidden, h)


def example_keys(key: Array, example: Int[Array, " B"]) -> Array:
    """A key for each example, so that the way a batch is sharded changes nothing."""
    return jax.vmap(jax.random.fold_in, (None, 0))(key, example)


class CellWeights(nn.Module):
    hidden: int
    gates: int = 3
    time_scale: int = 0

    @nn.compact
    def __call__(self, width: int) -> Weights:
        columns = self.gates * self.hidden
        return Weights(
            self.param("input", matrix, (width, columns)),
            self.param("hidden", matrix, (self.hidden, columns)),
            self.param("bias", self._bias, (columns,)),
        )

    @nn.nowrap
    def _bias(self, key: Array, shape: tuple[int, ...]) -> Array:
        """An update gate with a bias of log n forgets over n steps. Half the units get one."""
        slowness = jnp.maximum(jnp.linspace(-1, 1, self.hidden), 0)
        return jnp.zeros(shape).at[: self.hidden].set(slowness * math.log(self.time_scale or 1))


class GRU(nn.Module):
    """Every state of a GRU. Over padding the state stands still."""

    hidden: int
    time_scale: int = 0

    def __call__(
        self, inputs: Float[Array, "B N D"], mask: Bool[Array, "B N"]
    ) -> Float[Array, "B N H"]:
        return recur(gru_cell, self.weights(inputs.shape[-1]), inputs, mask)

    @nn.compact
    def weights(self, width: int) -> Weights:
        return CellWeights(self.hidden, time_scale=self.time_scale, name="cell")(width)


class BiGRU(nn.Module):
    """A GRU in each direction, added or set side by side; `hidden` is the result's width."""

    hidden: int
    add: bool = False

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "B N D"], mask: Bool[Array, "B N"]
    ) -> Float[Array, "B N H"]:
        width = self.hidden if self.add else self.hidden // 2
        ahead, back = (
            GRU(width, name=n).weights(inputs.shape[-1]) for n in ("forward", "backward")
        )
        forward, backward = recur_both_ways(gru_cell, ahead, back, inputs, mask)
        return forward + backward if self.add else jnp.concatenate([forward, backward], -1)


class Dropout:
    """Does nothing without a key."""

    def __init__(self, rate: float, key: Array | None, example: Int[Array, " B"]) -> None:
        self.rate, self.key, self.example, self.calls = rate, key, example, 0

    def __call__(self, x: Array, along_sequence: bool = False, rate: float | None = None) -> Array:
        """With `along_sequence`, one draw serves every position: far fewer random numbers."""
        rate = self.rate if rate is None else rate
        if self.key is None or not rate:
            return x
        self.calls += 1
        keys = example_keys(jax.random.fold_in(self.key, self.calls), self.example)
        shape = (1, x.shape[-1]) if along_sequence else x.shape[1:]
        kept = jax.vmap(lambda key: jax.random.bernoulli(key, 1 - rate, shape))(keys)
        return x * (kept.astype(x.dtype) / (1 - rate))
