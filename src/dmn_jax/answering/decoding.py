"""Turns a model's prediction for one example back into text."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from dmn_jax.nn.scores import Likeliest
from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.shapes import Float, Int
from dmn_prep.store.batches import Array
from dmn_prep.text.answers import normalise
from dmn_prep.text.vocabulary import Vocabulary, WholeWords


class Reading(NamedTuple):
    """What comes back from the device: for a batch or, without its first axis, for one example."""

    likeliest: Likeliest
    attention: Float[Array, "*B F P"]
    loss: Float[Array, "*B"]


class Candidate(NamedTuple):
    text: str
    start: int | None  # None for an entry of the vocabulary
    end: int | None
    probability: float
    fact: int  # the evidence, counted among the facts that were read; ABSENT if no hop chose


@dataclasses.dataclass(frozen=True)
class Guess:
    candidates: list[Candidate]  # best first
    facts: Int[np.ndarray, "F 2"]  # the characters of each fact that was read
    attention: Float[np.ndarray, "F P"]
    loss: float
    page_length: int

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    def to_json(self) -> list[Any]:
        arrays = self.facts.tolist(), self.attention.tolist()
        return [self.candidates, *arrays, self.loss, self.page_length]

    @classmethod
    def from_json(cls, values: list[Any]) -> "Guess":
        candidates, facts, attention, *numbers = values
        return cls(
            [Candidate(*c) for c in candidates], np.array(facts), np.array(attention), *numbers
        )


def decode(
    reading: Reading,
    page: str,
    tokens: Tokens,
    examples: Examples,
    row: int,
    vocabulary: Vocabulary,
) -> Guess:
    """`reading` is that of `examples[row]`."""
    facts = examples.facts[row][examples.facts[row] != ABSENT]
    starts, lengths = tokens.fact_start[facts], tokens.fact_length[facts]
    likeliest, attention = reading.likeliest, reading.attention[: len(facts)]
    possible = likeliest.probability > 0
    if likeliest.last is not None:  # if no span is allowed, padding has its share too
        possible &= likeliest.last < lengths.sum()
    first, probability = (
        likeliest.first[possible],
        likeliest.probability[possible],
    )
    if likeliest.last is None:
        assert isinstance(vocabulary, WholeWords)
        if likeliest.rest is None:
            texts = [vocabulary.words[entry] for entry in first.tolist()]
        else:
            rest = likeliest.rest.tolist()
            texts = [vocabulary.spell([item, *rest]) for item in first.tolist()]
        evidence = (picks(attention) or [ABSENT])[-1]
        pairs = zip(texts, probability.tolist(), strict=True)
        candidates = [Candidate(text, None, None, p, evidence) for text, p in pairs]
    else:
        source = ranges(starts, lengths)
        columns = (
            tokens.start[source[first]],
            tokens.end[source[likeliest.last[possible]]],
            probability,
            np.cumsum(lengths).searchsorted(first, side="right"),
        )
        spans = zip(*(column.tolist() for column in columns), strict=True)
        candidates = pool([Candidate(page[a:b], a, b, p, fact) for a, b, p, fact in spans])
    bounds = np.stack([tokens.start[starts], tokens.end[starts + lengths - 1]], 1)
    return Guess(candidates, bounds, attention, float(reading.loss), len(page))


def picks(attention: Float[np.ndarray, "F P"]) -> list[int]:
    """The fact with the highest gate in each hop, up to the end of the passes."""
    return attention.argmax(0)[attention.any(0)].tolist()


def pool(candidates: list[Candidate]) -> list[Candidate]:
    """Spans that say the same thing share their probability, under the likeliest of them."""
    pooled: dict[str, Candidate] = {}
    for candidate in candidates:
        key = normalise(candidate.text)
        if earlier := pooled.get(key):
            candidate = earlier._replace(probability=earlier.probability + candidate.probability)
        pooled[key] = candidate
    return sorted(pooled.values(), key=lambda candidate: -candidate.probability)
