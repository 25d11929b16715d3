"""The episodic memory module (section 5.3): hops over the facts, each refining the memory m.

`forced` gives the facts that training has the hops read, whatever their gates say.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_jax.config import ModelConfig
from dmn_jax.model.gates import GateScores
from dmn_jax.model.input import Facts
from dmn_jax.model.layers import CellWeights, gru_step, masked, zeros
from dmn_jax.recurrence import Cell, Weights, attention_cell, gru_cell, recur_projected
from dmn_prep.shapes import Float, Int


class Memory(NamedTuple):
    vector: Float[Array, "B H"]
    gates: Float[Array, "P B F"]
    scores: Float[Array, "P B N"]  # before their sigmoid or softmax; an end-of-passes fact is last


class GatedMemory(nn.Module):
    """The paper's: equations 7 to 10."""

    config: ModelConfig

    @nn.compact
    def __call__(self, facts: Facts, q: Float[Array, "B H"], forced: None) -> Memory:
        hidden = q.shape[-1]
        score = GateScores(all_nine=True, name="gate")(facts.vectors, q)
        episode = episode_reader(gru_cell, CellWeights(hidden, name="episode")(hidden), facts)
        update = CellWeights(hidden, name="update")(hidden)

        def hop(m: Array, _: None) -> tuple[Array, Any]:
            scores = masked(score(m), facts.mask)
            gates = jax.nn.sigmoid(scores)  # (7)
            e = episode(gates)  # (8, 9)
            return gru_step(update, e, m), (gates, scores)  # (10)

        m, by_hop = lax.scan(hop, jnp.zeros_like(q), length=self.config.hops)
        return Memory(m, *by_hop)


class WeightedGRUMemory(nn.Module):
    """The original DMN's on bAbI: e = Σ softmax(G) c, and m ← GRU(e, m) from m = q."""

    config: ModelConfig

    @nn.compact
    def __call__(
        self, facts: Facts, q: Float[Array, "B H"], forced: Int[Array, "P B"] | None
    ) -> Memory:
        hidden, read = q.shape[-1], with_end_fact(self, facts)
        score = GateScores(all_nine=True, name="gate")(read.vectors, q)
        weights = CellWeights(hidden, name="update")(hidden)

        def update(m: Array, gates: Array, _: None) -> Array:
            return gru_step(weights, jnp.einsum("bfh,bf->bh", read.vectors, gates), m)

        return softmax_hops(self.config, score, update, None, q, read, forced)


class SoftmaxMemory(nn.Module):
    """DMN+'s: gates that sum to 1, and m ← ReLU(W [m; e; q] + b) from m = q, with a W a hop.

    The episode e is an attention GRU's last state or, if order does not matter, a weighted sum.
    """

    config: ModelConfig

    @nn.compact
    def __call__(
        self, facts: Facts, q: Float[Array, "B H"], forced: Int[Array, "P B"] | None
    ) -> Memory:
        hidden, hops, read = q.shape[-1], self.config.hops, with_end_fact(self, facts)
        score = GateScores(all_nine=False, name="gate")(read.vectors, q)
        if self.config.memory_module == "attention_gru":
            weights = CellWeights(hidden, gates=2, name="episode")(hidden)
            episode = episode_reader(attention_cell, weights, read)
        else:
            episode = partial(jnp.einsum, "bfh,bf->bh", read.vectors)
        init = nn.initializers.normal((3 * hidden) ** -0.5)
        layers = (
            self.param("update", init, (hops, 3 * hidden, hidden)),
            self.param("update_bias", zeros, (hops, hidden)),
        )

        def update(m: Array, gates: Array, layer: Any) -> Array:
            return nn.relu(jnp.concatenate([m, episode(gates), q], -1) @ layer[0] + layer[1][None])

        return softmax_hops(self.config, score, update, layers, q, read, forced)


def with_end_fact(module: nn.Module, facts: Facts) -> Facts:
    """Adds the end-of-passes fact, a parameter of the module, if its settings ask for one."""
    if not module.config.end_of_passes:
        return facts
    examples, _, hidden = facts.vectors.shape
    end = jnp.tile(module.param("end", nn.initializers.normal(0.1), (hidden,)), (examples, 1, 1))
    mask = jnp.pad(facts.mask, ((0, 0), (0, 1)), constant_values=True)
    return Facts(jnp.concatenate([facts.vectors, end], 1), mask)


def softmax_hops(
    config: ModelConfig,
    score: Callable[[Array], Array],
    update: Callable[[Array, Array, Any], Array],
    layers: Any,
    q: Float[Array, "B H"],
    facts: Facts,
    forced: Int[Array, "P B"] | None,
) -> Memory:
    """From m = q, hops gate the facts and update m, until one picks the end-of-passes fact."""
    count = facts.mask.shape[1] - config.end_of_passes

    def hop(carry: tuple[Array, Array], given: Any) -> tuple[Any, Any]:
        (m, has_ended), (layer, target) = carry, given
        scores = masked(score(m), facts.mask)
        gates = jax.nn.softmax(scores)
        if target is not None:
            gates = jnp.where(target[:, None] >= 0, jax.nn.one_hot(target, gates.shape[1]), gates)
        if config.end_of_passes:
            has_ended |= gates.argmax(1, keepdims=True) == count
        m = jnp.where(has_ended, m, update(m, gates, layer))
        return (m, has_ended), (jnp.where(has_ended, 0, gates[:, :count]), scores)

    start = q, jnp.zeros((len(q), 1), bool)
    (m, _), by_hop = lax.scan(hop, start, (layers, forced), length=config.hops)
    return Memory(m, *by_hop)


def episode_reader(cell: Cell, weights: Weights, facts: Facts) -> Callable[[Array], Array]:
    """Returns the function from gates [B, F] to the episode [B, H]; hops share the projection."""
    projected = facts.vectors @ weights.input + weights.bias[None, None]
    return lambda gates: recur_projected(cell, weights.hidden, projected, gates)[:, -1]
