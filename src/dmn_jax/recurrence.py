"""The one recurrence, h ← h + g·(cell(x, h) − h), and its cells."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from dmn_prep.shapes import Float

Cell = Callable[[Array, Array, Array], Array]


class Weights(NamedTuple):
    """A cell's parameters, with its K gates side by side."""

    input: Float[Array, "D KH"]
    hidden: Float[Array, "H KH"]
    bias: Float[Array, " KH"]


def gru_cell(wx: Array, uh: Array, h: Array) -> Array:
    """Equations 1 to 4 of the paper. Columns: update, reset, candidate."""
    (wz, wr, wc), (uz, ur, uc) = jnp.split(wx, 3, -1), jnp.split(uh, 3, -1)
    z, r = jax.nn.sigmoid(wz + uz), jax.nn.sigmoid(wr + ur)
    return z * h + (1 - z) * jnp.tanh(wc + r * uc)


def attention_cell(wx: Array, uh: Array, h: Array) -> Array:
    """DMN+'s GRU, whose update gate is the attention g. Columns: reset, candidate."""
    (wr, wc), (ur, uc) = jnp.split(wx, 2, -1), jnp.split(uh, 2, -1)
    return jnp.tanh(wc + jax.nn.sigmoid(wr + ur) * uc)


def recur_plain(
    cell: Cell,
    weights: Weights,
    inputs: Float[Array, "B T D"],
    gates: Array,
    reverse: bool = False,
) -> Float[Array, "B T H"]:
    """Every state of h ← h + g·(cell(x, h) − h), starting from zeros."""

    def step(h: Array, x_g: tuple[Array, Array]) -> tuple[Array, Array]:
        wx, g = x_g
        h = h + g[:, None] * (cell(wx, h @ weights.hidden, h) - h)
        return h, h

    wx = inputs.swapaxes(0, 1) @ weights.input + weights.bias[None, None]
    start = jnp.zeros_like(wx[0, :, : len(weights.hidden)])
    return jax.lax.scan(step, start, (wx, gates.T), reverse=reverse)[1].swapaxes(0, 1)


recur = recur_plain
