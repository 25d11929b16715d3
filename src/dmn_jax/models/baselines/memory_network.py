"""The Memory Network that the MemNN paper describes in words (after Weston et al. 2014).

I  turns each sentence into a bag of words.       G  stores it in the next slot.
O  finds the best memory for the question, then the best for both, by hard maximum.
R  ranks the vocabulary against the question and those memories.

A match is s(x, y) = Φ(x)ᵀ Uᵀ U Φ(y), where the question, each memory found and the candidate have
their own columns of U. O compares two memories at once, so that it can be told which is later:

    s(x, y, y′) = Φ(x)ᵀ Uᵀ U (Φ(y) − Φ(y′) + time(x, y, y′))

The write-time features are whether y is later than y′ (±1), and whether each of the two is later
than the memory found last.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_jax.interface import Prediction, WordScores
from dmn_jax.models.dmn.question import question_mask
from dmn_jax.models.dmn.supervision import supports_by_hop
from dmn_jax.models.flax_model import Output
from dmn_jax.nn.layers import example_keys, pick
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Inputs, Targets

MARGIN = 0.1
NEGATIVES = 10  # sampled for each term of the loss

small = nn.initializers.normal(0.05)


class MemoryNetwork(nn.Module):
    words: int
    width: int
    hops: int

    @nn.compact
    def __call__(self, inputs: Inputs, targets: Targets | None, key: Array | None) -> Output:
        hops, width, present = self.hops, self.width, inputs.fact_length > 0
        slot = jnp.arange(present.shape[1])[None]
        bag, memories = self._bags(inputs)  # I and G
        # The last of each is the candidate's.
        u_o = self.param("output", small, (hops + 2, self.words, width))
        u_r = self.param("response", small, (hops + 2, self.words, width))
        time = self.param("time", small, (2, width))
        keys = None if key is None else jax.random.split(key, hops + 1)

        x_o, x_r, loss = bag @ u_o[0], bag @ u_r[0], jnp.zeros(len(bag))
        found, attention = jnp.full(len(bag), slot.size), jnp.zeros((*present.shape, hops))
        for hop in range(hops):  # O
            for_later, for_after_found = time @ x_o.T
            match = jnp.einsum("bfv,bv->bf", memories, x_o @ u_o[-1].T)
            match += for_after_found[:, None] * (slot > found[:, None])
            found = tournament(match, for_later, present)
            if targets and keys is not None:
                target = supports_by_hop(targets, hops)[hop]
                is_later = jnp.sign(target[:, None] - slot)
                lead = pick(match, target)[:, None] - match + for_later[:, None] * is_later
                loss += ranking_loss(lead, target, present, example_keys(keys[hop], inputs.example))
                found = jnp.where(target >= 0, target, found)
            attention = attention.at[..., hop].set(slot == found[:, None])
            memory = jnp.einsum("bf,bfv->bv", attention[..., hop], memories)
            x_o, x_r = x_o + memory @ u_o[hop + 1], x_r + memory @ u_r[hop + 1]

        scores = x_r @ u_r[-1].T  # R
        if targets and keys is not None:
            lead, anything = (
                pick(scores, targets.answer)[:, None] - scores,
                jnp.ones_like(bag, bool),
            )
            loss += ranking_loss(
                lead, targets.answer, anything, example_keys(keys[-1], inputs.example)
            )
        # In units of the margin, so that a softmax makes a usable confidence of them.
        return Output(Prediction(WordScores(scores / MARGIN), attention), loss)

    @nn.nowrap
    def _bags(self, inputs: Inputs) -> tuple[Float[Array, "B V"], Float[Array, "B F V"]]:
        def count(tokens: Array, bag: Array, bags: int) -> Array:
            places = jnp.where(bag >= 0, bag, bags), tokens
            return jnp.zeros((bags, self.words)).at[places].add(1, mode="drop")

        counts = jax.vmap(count, (0, 0, None))
        question = counts(inputs.question, jnp.where(question_mask(inputs), 0, -1), 1)[:, 0]
        return question, counts(inputs.tokens, inputs.token_fact, inputs.fact_start.shape[1])


def tournament(
    match: Float[Array, "B F"], for_later: Float[Array, " B"], present: Bool[Array, "B F"]
) -> Int[Array, " B"]:
    """Goes through the memories in order, keeping the winner of each comparison."""

    def challenge(slot: Array, winner: Array) -> Array:
        wins = match[:, slot] - pick(match, winner) + for_later > 0
        return jnp.where(wins & present[:, slot], slot, winner)

    return lax.fori_loop(1, match.shape[1], challenge, jnp.zeros(len(match), int))


def ranking_loss(
    lead: Float[Array, "B N"], target: Int[Array, " B"], allowed: Bool[Array, "B N"], keys: Array
) -> Float[Array, " B"]:
    """Σ max(0, γ − the target's lead) over sampled wrong choices, which `allowed` has first."""
    wrong = allowed.sum(1, keepdims=True) - 1
    share = jax.vmap(lambda key: jax.random.uniform(key, (NEGATIVES,)))(keys)
    negative = (share * wrong).astype(int)
    negative += negative >= target[:, None]
    hinge = nn.relu(MARGIN - jnp.take_along_axis(lead, negative, 1, mode="clip"))
    return jnp.where((target[:, None] >= 0) & (wrong > 0), hinge, 0).sum(1)
