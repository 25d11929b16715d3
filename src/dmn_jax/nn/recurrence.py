"""The one recurrence, h ← h + g·(cell(x, h) − h), and its cells.

A padding mask, the episode's gate and DMN+'s attention are all forms of g. `recur_plain` is the
definition; `recur` and `recur_projected` give the same values and gradients, faster. Their
gradient is a custom one: it has no forward mode, and under `shard_map` needs `check_vma=False`.

K is a cell's number of gates, and KH their columns side by side.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_prep.shapes import Float

# An elementwise function of wx = x·W + b, uh = h·U and h.
Cell = Callable[[Array, Array, Array], Array]

# Off the CPU a step costs more to launch than to compute, so several share one iteration.
ACCELERATOR_UNROLL = 7


class Weights(NamedTuple):
    """A cell's parameters: W, U and b."""

    input: Float[Array, "D KH"]
    hidden: Float[Array, "H KH"]
    bias: Float[Array, " KH"]


def gru_cell(wx: Array, uh: Array, h: Array) -> Array:
    """Equations 1 to 4 of the paper. Columns: update, reset, candidate."""
    (wz, wr, wc), (uz, ur, uc) = jnp.split(wx, 3, -1), jnp.split(uh, 3, -1)
    z, r = _sigmoid(wz + uz), _sigmoid(wr + ur)
    return z * h + (1 - z) * jnp.tanh(wc + r * uc)


def attention_cell(wx: Array, uh: Array, h: Array) -> Array:
    """DMN+'s GRU, whose update gate is the attention g. Columns: reset, candidate."""
    (wr, wc), (ur, uc) = jnp.split(wx, 2, -1), jnp.split(uh, 2, -1)
    return jnp.tanh(wc + _sigmoid(wr + ur) * uc)


def tanh_cell(wx: Array, uh: Array, h: Array) -> Array:
    return jnp.tanh(wx + uh)


def lstm_cell(wx: Array, uh: Array, state: Array) -> Array:
    """The state is [h; c]. Columns: input, forget, candidate, output."""
    i, f, candidate, o = jnp.split(wx + uh, 4, -1)
    c = _sigmoid(f) * jnp.split(state, 2, -1)[1] + _sigmoid(i) * jnp.tanh(candidate)
    return jnp.concatenate([_sigmoid(o) * jnp.tanh(c), c], -1)


def recur_plain(
    cell: Cell, weights: Weights, inputs: Float[Array, "B T D"], gates: Array, reverse: bool = False
) -> Float[Array, "B T H"]:
    """Every state of h ← h + g·(cell(x, h) − h) from zeros, for gates or a mask of shape [B, T]."""

    def step(h: Array, x_g: tuple[Array, Array]) -> tuple[Array, Array]:
        wx, g = x_g
        h = h + g[:, None] * (cell(wx, h @ weights.hidden, h) - h)
        return h, h

    wx = inputs.swapaxes(0, 1) @ weights.input + weights.bias[None, None]
    start = jnp.zeros_like(wx[0, :, : len(weights.hidden)])
    return lax.scan(step, start, (wx, gates.T), reverse=reverse)[1].swapaxes(0, 1)


def recur(
    cell: Cell, weights: Weights, inputs: Float[Array, "B T D"], gates: Array, reverse: bool = False
) -> Float[Array, "B T H"]:
    """`recur_plain`, arranged for speed."""
    # On a CPU, projecting a step at a time keeps x·W and its gradient in cache. That needs
    # enough rows to pay for reading W at each step.
    if not _on_cpu() or len(inputs) < 8:
        wx = inputs @ weights.input + weights.bias[None, None]
        return recur_projected(cell, weights.hidden, wx, gates, reverse)
    # The bias rides in the product, as the weight of a constant input.
    x = jnp.pad(inputs, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    w = jnp.concatenate([weights.input, weights.bias[None]])
    return _batch_major(cell, reverse, w, weights.hidden, [x], gates)


def recur_both_ways(
    cell: Cell, forward: Weights, backward: Weights, inputs: Float[Array, "B T D"], gates: Array
) -> tuple[Float[Array, "B T H"], Float[Array, "B T H"]]:
    """Off the CPU the two directions share one loop, and so half the launches."""
    if _on_cpu():
        return recur(cell, forward, inputs, gates), recur(cell, backward, inputs, gates, True)
    both = (forward, inputs, gates), (backward, inputs[:, ::-1], gates[:, ::-1])
    ahead, back = jax.vmap(partial(recur, cell))(*jax.tree.map(lambda *a: jnp.stack(a), *both))
    return ahead, back[:, ::-1]


def recur_projected(
    cell: Cell,
    hidden: Float[Array, "H KH"],
    projected: Float[Array, "B T KH"],
    gates: Array,
    reverse: bool = False,
) -> Float[Array, "B T H"]:
    """`recur` given x·W + b, which every hop over the same facts can share."""
    # XLA's CPU compiler does not vectorise a step that slices one array by both time and gate.
    parts = hidden.shape[1] // len(hidden) if _on_cpu() else 1
    return _batch_major(cell, reverse, None, hidden, jnp.split(projected, parts, -1), gates)


def _sigmoid(x: Array) -> Array:
    """The logistic function by way of tanh, which XLA computes faster than exp and a division."""
    return 0.5 * jnp.tanh(0.5 * x) + 0.5


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def _batch_major(
    cell: Cell, reverse: bool, w: Array | None, u: Array, xs: list[Array], gates: Array
) -> Array:
    dtype = jnp.result_type(u, *xs)
    w, u, xs, gates = jax.tree.map(lambda a: a.astype(dtype), (w, u, xs, gates))
    xs, gates = jax.tree.map(lambda a: a.swapaxes(0, 1), (xs, gates[..., None]))
    before, last = _states(cell, reverse, w, u, xs, gates)
    after = [last[None], before[:-1]] if reverse else [before[1:], last[None]]
    return jnp.concatenate(after).swapaxes(0, 1)


def _scan(step: Callable[..., Any], start: Any, xs: Any, reverse: bool) -> tuple[Any, Any]:
    return lax.scan(step, start, xs, reverse=reverse, unroll=1 if _on_cpu() else ACCELERATOR_UNROLL)


def _project(x: list[Array], w: Array | None) -> Array:
    return jnp.concatenate(x, -1) if w is None else x[0] @ w


def _update(cell: Cell, wx: Array, uh: Array, h: Array, g: Array) -> Array:
    return h + g * (cell(wx, uh, h) - h)


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _states(
    cell: Cell, reverse: bool, w: Array | None, u: Array, xs: list[Array], gates: Array
) -> tuple[Float[Array, "T B H"], Float[Array, "B H"]]:
    """The state before each step, and the last. Without `w`, `xs` are the columns of x·W + b."""
    return _forward(cell, reverse, w, u, xs, gates)[0]


def _forward(
    cell: Cell, reverse: bool, w: Array | None, u: Array, xs: list[Array], gates: Array
) -> tuple[tuple[Array, Array], Any]:
    """Keeps only h and h·U: the rest is quicker to compute again than to store."""

    def step(h: Array, x_g: Any) -> tuple[Array, Any]:
        x, g = x_g
        uh = h @ u
        return _update(cell, _project(x, w), uh, h, g), (h, uh)

    start = jnp.zeros_like(xs[0], shape=(gates.shape[1], len(u)))
    last, (before, uhs) = _scan(step, start, (xs, gates), reverse)
    return (before, last), (w, u, xs, gates, before, uhs)


def _backward(cell: Cell, reverse: bool, saved: Any, cotangents: tuple[Array, Array]) -> Any:
    """Backpropagation through time; `da` is the loss's gradient with respect to `a`."""
    w, u, xs, gates, before, uhs = saved
    d_before, d_last = cotangents
    # A CPU sums U's gradient while each step is in cache; an accelerator does it in one product.
    in_loop = _on_cpu()

    def step(carry: Any, saved: Any) -> tuple[Any, Any]:
        (dh, dw, du), (x, g, h, uh, d_output) = carry, saved
        _, pull_back = jax.vjp(partial(_update, cell), _project(x, w), uh, h, g)
        dwx, duh, dh, dg = pull_back(dh)
        if w is None:
            dx = jnp.split(dwx, len(x), -1)
        else:
            dx, dw = [dwx @ w.T], dw + x[0].T @ dwx
        if in_loop:
            du = du + h.T @ duh
        return (dh + duh @ u.T + d_output, dw, du), (dx, dg, None if in_loop else duh)

    start = (d_last, *jax.tree.map(jnp.zeros_like, (w, u)))
    steps = (xs, gates, before, uhs, d_before)
    (_, dw, du), (dxs, d_gates, duhs) = _scan(step, start, steps, not reverse)
    return dw, du if in_loop else jnp.einsum("tbh,tbk->hk", before, duhs), dxs, d_gates


_states.defvjp(_forward, _backward)
