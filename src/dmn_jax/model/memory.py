"""The episodic memory module (section 5.3): hops over the facts, each refining the memory m."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_jax.model.gates import GateScores
from dmn_jax.model.input import Facts
from dmn_jax.model.layers import CellWeights, masked, zeros
from dmn_jax.recurrence import Cell, Weights, attention_cell, gru_cell, recur_projected
from dmn_prep.shapes import Float


class Memory(NamedTuple):
    vector: Float[Array, "B H"]
    gates: Float[Array, "P B F"]
    scores: Float[Array, "P B F"]  # the gates before their sigmoid or softmax


class GatedMemory(nn.Module):
    """The paper's: equations 7 to 10."""

    hops: int

    @nn.compact
    def __call__(self, facts: Facts, q: Float[Array, "B H"]) -> Memory:
        hidden = q.shape[-1]
        score = GateScores(all_nine=True, name="gate")(facts.vectors, q)
        episode = episode_reader(gru_cell, CellWeights(hidden, name="episode")(hidden), facts)
        update = CellWeights(hidden, name="update")(hidden)

        def hop(m: Array, _: None) -> tuple[Array, Any]:
            scores = masked(score(m), facts.mask)
            gates = jax.nn.sigmoid(scores)  # (7)
            e = episode(gates)  # (8, 9)
            m = gru_cell(e @ update.input + update.bias[None], m @ update.hidden, m)  # (10)
            return m, (gates, scores)

        m, by_hop = lax.scan(hop, jnp.zeros_like(q), length=self.hops)
        return Memory(m, *by_hop)


class SoftmaxMemory(nn.Module):
    """DMN+'s: gates that sum to 1, and m ← ReLU(W [m; e; q] + b) from m = q, with a W a hop.

    The episode e is an attention GRU's last state or, if order does not matter, a weighted sum.
    """

    hops: int
    recurrent: bool

    @nn.compact
    def __call__(self, facts: Facts, q: Float[Array, "B H"]) -> Memory:
        hidden = q.shape[-1]
        score = GateScores(all_nine=False, name="gate")(facts.vectors, q)
        if self.recurrent:
            weights = CellWeights(hidden, gates=2, name="episode")(hidden)
            episode = episode_reader(attention_cell, weights, facts)
        else:
            episode = partial(jnp.einsum, "bfh,bf->bh", facts.vectors)
        init = nn.initializers.normal((3 * hidden) ** -0.5)
        updates = (
            self.param("update", init, (self.hops, 3 * hidden, hidden)),
            self.param("update_bias", zeros, (self.hops, hidden)),
        )

        def hop(m: Array, update: Any) -> tuple[Array, Any]:
            scores = masked(score(m), facts.mask)
            gates = jax.nn.softmax(scores)
            joined = jnp.concatenate([m, episode(gates), q], -1)
            return nn.relu(joined @ update[0] + update[1][None]), (gates, scores)

        m, by_hop = lax.scan(hop, q, updates)
        return Memory(m, *by_hop)


def episode_reader(cell: Cell, weights: Weights, facts: Facts) -> Callable[[Array], Array]:
    """Returns the function from gates [B, F] to the episode [B, H]; hops share the projection."""
    projected = facts.vectors @ weights.input + weights.bias[None, None]
    return lambda gates: recur_projected(cell, weights.hidden, projected, gates)[:, -1]
