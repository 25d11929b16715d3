"""What the gates can know of time: where a fact stands against those already read, and its rivals.

A story's facts are ordered, and the right one is usually the latest of several that fit. Neither
part depends on how long the story is.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_prep.shapes import Float

TIME_FEATURES = 6


def relative_time(
    last: Float[Array, "B F"], earlier: Float[Array, "B F"]
) -> Float[Array, "B F features"]:
    """From the last hop's gates and the sum of all hops': before, at, after, next to, or read."""
    after = lax.cumsum(last, 1) - last
    before = last.sum(1, keepdims=True) - after - last
    padded = jnp.pad(last, ((0, 0), (1, 1)))
    return jnp.stack([before, last, after, padded[:, :-2], padded[:, 2:], earlier], -1)


def prefer_an_end(scores: Float[Array, "B F"], weights: Float[Array, "B 2"]) -> Float[Array, "B F"]:
    """The log-chance that a fact fits while no later one does, or no earlier one, or both.

    With p = σ(score):  log pᵢ + w₁ Σ_{j>i} log(1 − pⱼ) + w₂ Σ_{j<i} log(1 − pⱼ)
    """
    unfit = jax.nn.log_sigmoid(-scores)
    later, earlier = (lax.cumsum(unfit, 1, reverse) - unfit for reverse in (True, False))
    return jax.nn.log_sigmoid(scores) + weights[:, :1] * later + weights[:, 1:] * earlier
