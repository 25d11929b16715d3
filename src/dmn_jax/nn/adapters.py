"""A frozen matrix under a low-rank adapter, with a gradient that never forms the whole matrix's."""

from typing import Any

import jax
from jax import Array, lax

from dmn_prep.shapes import Float


@jax.custom_vjp
def adapted(
    x: Float[Array, "N D"],
    frozen: Float[Array, "D H"],
    down: Float[Array, "D R"],
    up: Float[Array, "R H"],
) -> Float[Array, "N H"]:
    """x (frozen + down up), in the precision of x."""
    return _forward(x, frozen, down, up)[0]


def _forward(x: Array, frozen: Array, down: Array, up: Array) -> tuple[Array, Any]:
    whole = (frozen + down @ up).astype(x.dtype)
    return x @ whole, (x, whole, down, up)


def _backward(saved: Any, g: Array) -> tuple[Array, None, Array, Array]:
    x, whole, down, up = saved
    for_down = _across_rows(_back_through(up.astype(g.dtype), g), x).T
    for_up = _across_rows(x @ down.astype(x.dtype), g)
    return _back_through(whole, g), None, for_down.astype(down.dtype), for_up.astype(up.dtype)


def _back_through(matrix: Float[Array, "D H"], g: Float[Array, "N H"]) -> Float[Array, "N D"]:
    """Written with a transpose, XLA's CPU back end would do this in float32."""
    return lax.dot_general(g, matrix, (((1,), (1,)), ((), ())))


def _across_rows(thin: Float[Array, "N R"], wide: Float[Array, "N H"]) -> Float[Array, "R H"]:
    """Without the barriers XLA transposes the wide array, which takes ten times as long."""
    return lax.optimization_barrier(lax.optimization_barrier(thin).T) @ wide


adapted.defvjp(_forward, _backward)
