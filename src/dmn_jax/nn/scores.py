"""What a network gives back: scores for its possible answers, and what training minimises."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import cross_entropy, masked, pick
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.text.vocabulary import END

CANDIDATES = 20


class Choices(NamedTuple):
    """One softmax over all possible answers, and which of them is right."""

    logits: Float[Array, "B N"]
    target: Int[Array, " B"]
    span_lengths: int = 0  # for spans: choice t·span_lengths + n runs from token t to t + n

    def loss(self) -> Float[Array, " B"]:
        return cross_entropy(self.logits, self.target)

    def is_right(self) -> Bool[Array, " B"]:
        return (pick(self.logits, self.target) == self.logits.max(1)) & (self.target != ABSENT)

    def likeliest(self) -> dict[str, Array | None]:
        """As fields of a `Prediction`."""
        probability, choice = _top(jax.nn.softmax(self.logits))
        if not self.span_lengths:
            return {"first": choice, "last": None, "probability": probability}
        first, length = jnp.divmod(choice, self.span_lengths)
        return {"first": first, "last": first + length, "probability": probability}


class Spelling(NamedTuple):
    """A softmax for each item of a list answer in turn, the last being END."""

    logits: Float[Array, "B L N"]
    target: Int[Array, "B L"]

    def loss(self) -> Float[Array, " B"]:
        return jax.vmap(cross_entropy, 1)(self.logits, self.target).sum(0)

    def is_right(self) -> Bool[Array, " B"]:
        agrees = (self.logits.argmax(-1) == self.target) | (self.target == ABSENT)
        return agrees.all(1) & (self.target[:, 0] != ABSENT)

    def likeliest(self) -> dict[str, Array | None]:
        """The likeliest first items, each followed by the likeliest rest."""
        is_item = jnp.arange(self.logits.shape[-1]) != END
        probability, first = _top(jax.nn.softmax(masked(self.logits[:, 0], is_item[None])))
        later = jax.nn.softmax(self.logits[:, 1:])
        rest = later.argmax(-1)
        is_past_end = jnp.cumsum(rest == END, 1) > (rest == END)
        probability *= jnp.where(is_past_end, 1, later.max(-1)).prod(1, keepdims=True)
        return {"first": first, "last": None, "probability": probability, "rest": rest}


class Output(NamedTuple):
    answers: Choices | Spelling
    attention: Float[Array, "B F P"]
    loss: Float[Array, " B"]


def _top(probabilities: Float[Array, "B N"]) -> tuple[Array, Array]:
    values, indices = jax.lax.top_k(probabilities, min(CANDIDATES, probabilities.shape[1]))
    return values, indices
