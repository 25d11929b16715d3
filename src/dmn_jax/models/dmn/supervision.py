"""Training the gates on supporting facts."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import cross_entropy
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Float, Int
from dmn_prep.store.batches import Targets


class Supervision(NamedTuple):
    hops: int
    weight: float
    in_order: bool  # each hop is taught the next supporting fact; otherwise only the last is taught
    end_of_passes: bool = False
    forces: bool = False  # in training the memory is given its targets, as `forced`

    def gate_targets(self, targets: Targets, facts: int) -> Int[Array, "P B"]:
        """The fact that each hop should choose; negative where it is free to choose any."""
        hop = jnp.arange(self.hops)[:, None]
        if not self.in_order:  # of several supporting facts, the latest in the page
            return jnp.where(hop == self.hops - 1, targets.support.max(1)[None], ABSENT)
        by_hop = supports_by_hop(targets, self.hops)
        if not self.end_of_passes:
            return by_hop
        count = (targets.support != ABSENT).sum(1)[None]
        return jnp.where((hop == count) & (count > 0), facts, by_hop)

    def loss(self, scores: Float[Array, "P B N"], taught: Int[Array, "P B"]) -> Array | int:
        return self.weight * jax.vmap(cross_entropy)(scores, taught).sum(0) if self.weight else 0


def supports_by_hop(targets: Targets, hops: int) -> Int[Array, "P B"]:
    """The supporting facts in the file's order, then ABSENT."""
    return jnp.pad(targets.support, ((0, 0), (0, hops)), constant_values=ABSENT)[:, :hops].T
