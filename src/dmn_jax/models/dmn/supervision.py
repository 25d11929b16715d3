"""Training the gates on supporting facts."""

import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.config import ModelConfig
from dmn_jax.nn.layers import cross_entropy
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Float, Int
from dmn_prep.store.batches import Batch


def supports_by_hop(batch: Batch, hops: int) -> Int[Array, "P B"]:
    """The supporting facts in the file's order, then ABSENT."""
    return jnp.pad(batch.support, ((0, 0), (0, hops)), constant_values=ABSENT)[:, :hops].T


def gate_targets(batch: Batch, config: ModelConfig) -> Int[Array, "P B"]:
    """The fact that each hop should choose; negative where it is free to choose any."""
    hop = jnp.arange(config.hops)[:, None]
    if config.gate_targets == "last":  # of several supporting facts, the latest in the page
        return jnp.where(hop == config.hops - 1, batch.support.max(1)[None], ABSENT)
    targets = supports_by_hop(batch, config.hops)
    if not config.end_of_passes:
        return targets
    count, end_fact = (batch.support != ABSENT).sum(1)[None], batch.fact_start.shape[1]
    return jnp.where((hop == count) & (count > 0), end_fact, targets)


def gate_loss(scores: Float[Array, "P B N"], targets: Int[Array, "P B"]) -> Float[Array, " B"]:
    return jax.vmap(cross_entropy)(scores, targets).sum(0)
