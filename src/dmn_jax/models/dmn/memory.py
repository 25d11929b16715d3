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

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.timing import TIME_FEATURES, prefer_an_end, relative_time
from dmn_jax.nn.gates import GateScores
from dmn_jax.nn.layers import CellWeights, gru_step, masked, zeros
from dmn_jax.nn.recurrence import Cell, Weights, attention_cell, gru_cell, recur_projected
from dmn_prep.shapes import Float, Int


class Memory(NamedTuple):
    vector: Float[Array, "B H"]
    gates: Float[Array, "P B F"]
    scores: Float[Array, "P B N"]  # before their sigmoid or softmax; an end-of-passes fact is last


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
            return gru_step(update, e, m), (gates, scores)  # (10)

        m, by_hop = lax.scan(hop, jnp.zeros_like(q), length=self.hops)
        return Memory(m, *by_hop)


class SoftmaxHops(nn.Module):
    """What memories with softmax gates share: from m = q, a hop gates the facts and updates m."""

    hops: int
    end_of_passes: bool = False
    relative_time: bool = False
    recency: bool = False

    @nn.nowrap
    def with_end_fact(self, facts: Facts) -> Facts:
        if not self.end_of_passes:
            return facts
        examples, _, hidden = facts.vectors.shape
        end = jnp.tile(self.param("end", nn.initializers.normal(0.1), (hidden,)), (examples, 1, 1))
        mask = jnp.pad(facts.mask, ((0, 0), (0, 1)), constant_values=True)
        return facts._replace(vectors=jnp.concatenate([facts.vectors, end], 1), mask=mask)

    @nn.nowrap
    def make_hops(
        self,
        score: Callable[..., Array],
        update: Callable[[Array, Array, Any], Array],
        layers: Any,
        q: Float[Array, "B H"],
        facts: Facts,
        forced: Int[Array, "P B"] | None,
    ) -> Memory:
        """`update` takes m, the gates and the hop's own part of `layers`."""
        hidden = q.shape[-1]
        count = facts.mask.shape[1] - self.end_of_passes
        if self.relative_time:
            time = self.param("time", nn.initializers.normal(1.0), (TIME_FEATURES, hidden))
        if self.recency:
            ends = self.param("ends", zeros, (hidden, 2))

        def hop(carry: Any, given: Any) -> tuple[Any, Any]:
            (m, has_ended, last, earlier), (layer, target) = carry, given
            more = relative_time(last, earlier) @ time if self.relative_time else 0
            if facts.overlap:
                more += jnp.pad(facts.overlap(last), ((0, 0), (0, last.shape[1] - count), (0, 0)))
            scores = score(m, more)
            if self.recency:
                ordered = masked(scores, facts.mask)[:, :count]
                scores = scores.at[:, :count].set(prefer_an_end(ordered, nn.sigmoid(m @ ends)))
            scores = masked(scores, facts.mask)
            gates = jax.nn.softmax(scores)
            if target is not None:
                taught = jax.nn.one_hot(target, gates.shape[1])
                gates = jnp.where(target[:, None] >= 0, taught, gates)
            if self.end_of_passes:
                has_ended |= gates.argmax(1, keepdims=True) == count
            m = jnp.where(has_ended, m, update(m, gates, layer))
            # The end-of-passes fact stands nowhere in the story.
            gates = jnp.where(has_ended, 0, gates.at[:, count:].set(0))
            return (m, has_ended, gates, earlier + gates), (gates[:, :count], scores)

        unread = jnp.zeros(facts.mask.shape, q.dtype)
        start = q, jnp.zeros((len(q), 1), bool), unread, unread
        (m, *_), by_hop = lax.scan(hop, start, (layers, forced), length=self.hops)
        return Memory(m, *by_hop)


class WeightedGRUMemory(SoftmaxHops):
    """The original DMN's on bAbI: e = Σ softmax(G) c, and m ← GRU(e, m) from m = q."""

    @nn.compact
    def __call__(
        self, facts: Facts, q: Float[Array, "B H"], forced: Int[Array, "P B"] | None = None
    ) -> Memory:
        hidden, read = q.shape[-1], self.with_end_fact(facts)
        score = GateScores(all_nine=True, name="gate")(read.vectors, q)
        weights = CellWeights(hidden, name="update")(hidden)

        def update(m: Array, gates: Array, _: None) -> Array:
            return gru_step(weights, jnp.einsum("bfh,bf->bh", read.vectors, gates), m)

        return self.make_hops(score, update, None, q, read, forced)


class SoftmaxMemory(SoftmaxHops):
    """DMN+'s: gates that sum to 1, and m ← ReLU(W [m; e; q] + b) from m = q, with a W a hop.

    The episode e is an attention GRU's last state or, if order does not matter, a weighted sum.
    """

    attention_gru: bool = False

    @nn.compact
    def __call__(
        self, facts: Facts, q: Float[Array, "B H"], forced: Int[Array, "P B"] | None = None
    ) -> Memory:
        hidden, hops, read = q.shape[-1], self.hops, self.with_end_fact(facts)
        score = GateScores(all_nine=False, name="gate")(read.vectors, q)
        if self.attention_gru:
            weights = CellWeights(hidden, gates=2, name="episode")(hidden)
            episode = episode_reader(attention_cell, weights, read)
        else:
            episode = partial(jnp.einsum, "bfh,bf->bh", read.vectors)
        init = nn.initializers.normal((3 * hidden) ** -0.5)
        layers = (  # a checkpoint cannot hold an empty array
            self.param("update", init, (max(hops, 1), 3 * hidden, hidden))[:hops],
            self.param("update_bias", zeros, (max(hops, 1), hidden))[:hops],
        )

        def update(m: Array, gates: Array, layer: Any) -> Array:
            return nn.relu(jnp.concatenate([m, episode(gates), q], -1) @ layer[0] + layer[1][None])

        return self.make_hops(score, update, layers, q, read, forced)


def episode_reader(cell: Cell, weights: Weights, facts: Facts) -> Callable[[Array], Array]:
    """Returns the function from gates [B, F] to the episode [B, H]; hops share the projection."""
    projected = facts.vectors @ weights.input + weights.bias[None, None]
    return lambda gates: recur_projected(cell, weights.hidden, projected, gates)[:, -1]
