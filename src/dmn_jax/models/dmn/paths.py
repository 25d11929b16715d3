"""A memory that learns its hops from answers alone, by weighing every path through the facts.

A hop that reads a blend of facts cannot tell which of them led where, and so stays near its start.
Here each fact has gates of its own for the next hop, and the hop's gates are their mixture:

    p₁ = softmax G(q, c)        pₖ₊₁(j) = Σᵢ pₖ(i) softmaxⱼ Gₖ(q, cᵢ, cⱼ)

Gates start out preferring a fact that shares a rare word, whatever the language.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.memory import Memory
from dmn_jax.models.dmn.timing import prefer_an_end, relative_time
from dmn_jax.nn.layers import masked, zeros
from dmn_prep.shapes import Bool, Float

PAIR_UNITS = 24
SHARING = 4.0  # what a wholly rare word in common adds to a score, at the start


class PathMemory(nn.Module):
    hops: int

    @nn.compact
    def __call__(self, facts: Facts, q: Float[Array, "B H"]) -> Memory:
        assert facts.shared
        c, (asked, shared), hidden = facts.vectors, facts.shared(), q.shape[-1]
        count = c.shape[1]
        time = relative_time(jnp.eye(count), jnp.zeros((count, count)))[..., :-1]
        pairs = jnp.concatenate([shared, jnp.broadcast_to(time, (len(c), *time.shape))], -1)
        # The question is where every path starts.
        gates, sources, links = jnp.ones((len(c), 1)), q[:, None], asked[:, None]
        episodes, by_hop = [q], []
        for hop in range(self.hops):
            steps, seen = Step(name=f"hop_{hop}")(q, sources, c, links, facts.mask)
            both = gates[..., None] * steps
            gates, sources, links = both.sum(1), c, pairs
            episodes += [jnp.einsum("bf,bfh->bh", gates, c), jnp.einsum("bij,biju->bu", both, seen)]
            by_hop.append(gates)
            if not hop:  # counts and lists need every fact that fits, not the likeliest
                each = nn.relu(nn.Dense(hidden, name="each")(jnp.concatenate([c, seen[:, 0]], -1)))
                fits = nn.sigmoid(nn.Dense(1, name="fits")(seen[:, 0])[..., 0] - 2) * facts.mask
                episodes.append(jnp.einsum("bf,bfh->bh", fits, each))
        read = jnp.concatenate(episodes, -1)
        m = nn.Dense(hidden, name="direct")(read)
        m += nn.Dense(hidden, name="out")(nn.relu(nn.Dense(hidden, name="mix")(read)))
        stacked = jnp.stack(by_hop) if by_hop else jnp.zeros((0, *facts.mask.shape))
        return Memory(m, stacked, jnp.log(stacked + 1e-9))


class Step(nn.Module):
    """The chance of going from each source to each fact, and what is seen of each such pair."""

    @nn.compact
    def __call__(
        self,
        q: Float[Array, "B H"],
        sources: Float[Array, "B S H"],
        c: Float[Array, "B F H"],
        links: Float[Array, "B S F N"],
        mask: Bool[Array, "B F"],
    ) -> tuple[Float[Array, "B S F"], Float[Array, "B S F U"]]:
        def units(name: str, x: Array) -> Array:
            return nn.Dense(PAIR_UNITS, use_bias=name == "links", name=name)(x)

        leaving = units("source", sources) + units("question", q)[:, None]
        seen = nn.relu(leaving[:, :, None] + units("fact", c)[:, None] + units("links", links))
        scores = nn.Dense(1, kernel_init=zeros, name="score")(seen)[..., 0]
        scores += self.param("sharing", nn.initializers.constant(SHARING), ()) * (
            links[..., 0] - 0.5
        )
        ends = nn.sigmoid(
            nn.Dense(2, kernel_init=zeros, name="ends")(leaving) + jnp.array([[[0, -2]]])
        )
        ordered = jax.vmap(prefer_an_end)(masked(scores, mask[:, None]), ends)
        return jax.nn.softmax(masked(ordered, mask[:, None])), seen
