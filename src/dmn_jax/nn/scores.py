"""A score for every answer that a model could give: an entry of the vocabulary, a span or a list.

Each kind knows its likeliest answers and, once it is shown the targets, its loss.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import EXCLUDED, cross_entropy, masked, pick
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Array as AnyArray
from dmn_prep.store.batches import Targets
from dmn_prep.text.vocabulary import END

CANDIDATES = 20


class Loss(NamedTuple):
    value: Float[AnyArray, " B"]  # 0 where the model could not have given the answer
    correct: Bool[AnyArray, " B"]


class Likeliest(NamedTuple):
    """Best first, for each example."""

    probability: Float[AnyArray, "*B N"]
    first: Int[AnyArray, "*B N"]  # an entry, a span's first token, or a list's first item
    last: Int[AnyArray, "*B N"] | None = None  # a span's last token
    rest: Int[AnyArray, "*B L"] | None = None  # the items that follow a list's first
    kinds: Float[AnyArray, "*B 5"] | None = None  # log-probabilities: each `Kind`, then any span


class WordScores(NamedTuple):
    """One softmax over the vocabulary."""

    logits: Float[AnyArray, "B V"]

    def loss(self, targets: Targets) -> Loss:
        return _loss(self.logits, targets.answer)

    def likeliest(self) -> Likeliest:
        return Likeliest(*_top(self.logits))


class SpanScores(NamedTuple):
    """One softmax over all spans: [b, t, n] runs from token t to t + n, or is EXCLUDED."""

    logits: Float[AnyArray, "B T N"]
    kinds: Float[AnyArray, "B 4"] | None = None  # each `Kind`, in the same softmax

    def loss(self, targets: Targets) -> Loss:
        flat, longest = self.logits.reshape(len(self.logits), -1), self.logits.shape[-1]
        first, length = targets.span[:, 0], targets.span[:, 1] - targets.span[:, 0]
        target = first * longest + length
        possible = (first != ABSENT) & (length < longest) & (pick(flat, target) > EXCLUDED / 2)
        target = jnp.where(possible, target, ABSENT)
        if self.kinds is None:
            return _loss(flat, target)
        target = jnp.where(targets.answer == ABSENT, target, flat.shape[1] + targets.answer)
        return _loss(jnp.concatenate([flat, self.kinds], 1), target)

    def likeliest(self) -> Likeliest:
        """A span's probability is what it would be if the answer had to be a span."""
        flat, kinds = self.logits.reshape(len(self.logits), -1), None
        probability, choice = _top(flat)
        first, length = jnp.divmod(choice, self.logits.shape[-1])
        if self.kinds is not None:
            any_span = jax.nn.logsumexp(flat, 1, keepdims=True)
            kinds = jax.nn.log_softmax(jnp.concatenate([self.kinds, any_span], 1))
        return Likeliest(probability, first, last=first + length, kinds=kinds)


class ListScores(NamedTuple):
    """A softmax for each item of a list in turn, the last being END."""

    logits: Float[AnyArray, "B L N"]
    spellings: Int[AnyArray, "V L"]  # the items of each entry of the vocabulary

    def loss(self, targets: Targets) -> Loss:
        has_answer = targets.answer != ABSENT
        items = jnp.where(has_answer[:, None], self.spellings[targets.answer], ABSENT)
        agrees = (self.logits.argmax(-1) == items) | (items == ABSENT)
        value = jax.vmap(cross_entropy, 1)(self.logits, items).sum(0)
        return Loss(value, agrees.all(1) & has_answer)

    def likeliest(self) -> Likeliest:
        """The likeliest first items, each followed by the likeliest rest."""
        is_item = jnp.arange(self.logits.shape[-1]) != END
        probability, first = _top(masked(self.logits[:, 0], is_item[None]))
        later = jax.nn.softmax(self.logits[:, 1:])
        rest = later.argmax(-1)
        is_past_end = jnp.cumsum(rest == END, 1) > (rest == END)
        probability *= jnp.where(is_past_end, 1, later.max(-1)).prod(1, keepdims=True)
        return Likeliest(probability, first, rest=rest)


Scores = WordScores | SpanScores | ListScores


def _loss(logits: Float[Array, "B N"], target: Int[AnyArray, " B"]) -> Loss:
    is_right = (pick(logits, target) == logits.max(1)) & (target != ABSENT)
    return Loss(cross_entropy(logits, target), is_right)


def _top(logits: Float[Array, "B N"]) -> tuple[Array, Array]:
    values, indices = jax.lax.top_k(jax.nn.softmax(logits), min(CANDIDATES, logits.shape[1]))
    return values, indices
