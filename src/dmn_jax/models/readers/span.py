"""The readers' answer module, which points at the page."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.memory import Memory
from dmn_jax.nn.layers import Dropout, masked, zeros
from dmn_jax.nn.scores import SpanScores
from dmn_prep.arrays import ABSENT, Form, Kind
from dmn_prep.shapes import Float
from dmn_prep.store.batches import Inputs

SPAN_RANK = 16
LEAST_SHARE = 1e-4
MORE_PRIOR = -2.0  # few questions need a second fetch


class SpanAnswer(nn.Module):
    """Points at whole words inside one fact, with one softmax over the spans of all the facts."""

    longest: int
    kinds: bool = False  # each `Kind` competes with the spans
    selection_vote: float = 0.0

    @nn.compact
    def __call__(
        self, q: Float[Array, "B H"], memory: Memory, facts: Facts, inputs: Inputs, drop: Dropout
    ) -> SpanScores:
        assert facts.tokens is not None
        tokens, hidden = facts.tokens, q.shape[-1]
        state = jnp.concatenate([q, memory.vector], -1)
        # Starting at zero, they leave a pretrained reader's answers as they were.
        init = nn.linear.default_kernel_init if facts.pointers is None else zeros
        pointers = nn.Dense(2 * hidden, kernel_init=init, name="pointers")(state)
        start, end = (
            jnp.einsum("bth,bh->bt", tokens, p) * hidden**-0.5 for p in jnp.split(pointers, 2, -1)
        )
        if facts.pointers is not None:
            start, end = start + facts.pointers[..., 0], end + facts.pointers[..., 1]
        gate = jnp.take_along_axis(memory.scores[-1:].sum(0), inputs.token_fact, 1, mode="clip")
        if self.selection_vote and drop.key is None:
            gate += self.selection_vote * _log_share(inputs)
        # Scoring a start and an end together keeps them from belonging to different answers.
        opening, closing = jnp.split(nn.Dense(2 * SPAN_RANK, name="pairing")(tokens), 2, -1)
        pairing = jnp.einsum("btr,bntr->btn", opening, self._ahead(closing, 0)) / SPAN_RANK
        logits = (start + gate)[..., None] + self._ahead(end, 0).swapaxes(1, 2) + pairing
        logits += self.param("length", zeros, (self.longest,))[None, None]
        kinds = None
        if self.kinds:
            mixed = nn.gelu(nn.Dense(hidden, name="kind_mix")(state))
            answers = nn.Dense(len(Kind) - 1, kernel_init=zeros, name="kinds")(mixed)
            more = nn.Dense(1, kernel_init=zeros, name="more")(mixed)
            kinds = jnp.concatenate([answers, more + MORE_PRIOR], 1)
        return SpanScores(masked(logits, self._allowed(inputs)), kinds)

    @nn.nowrap
    def _allowed(self, inputs: Inputs) -> Array:
        form, fact = inputs.token_form, inputs.token_fact
        continues = form == Form.CONTINUATION
        opens = (form != Form.NONE) & ~continues
        closes = (form != Form.NONE) & ~jnp.pad(continues[:, 1:], ((0, 0), (0, 1)))
        closing_fact = self._ahead(jnp.where(closes, fact, ABSENT), ABSENT).swapaxes(1, 2)
        return opens[..., None] & (closing_fact == fact[..., None])

    @nn.nowrap
    def _ahead(self, x: Array, fill: int) -> Array:
        """[b, n, t] is x[b, t + n]."""
        widths = [(0, 0), (0, self.longest)] + [(0, 0)] * (x.ndim - 2)
        padded = jnp.pad(x, widths, constant_values=fill)
        return jnp.stack([padded[:, n : n + x.shape[1]] for n in range(self.longest)], 1)


def _log_share(inputs: Inputs) -> Float[Array, "B T"]:
    """Selection's opinion. Training always keeps the answer, and so teaches too little trust."""
    share = jnp.log(inputs.relevance[..., -1] + LEAST_SHARE)
    return jnp.take_along_axis(share, inputs.token_fact, 1, mode="clip")
