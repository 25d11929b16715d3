"""Turns a model's prediction for one example back into text."""

import dataclasses
from typing import NamedTuple

import numpy as np

from dmn_jax.interface import Prediction
from dmn_jax.scoring.measures import normalise
from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.shapes import Float, Int
from dmn_prep.text.vocabulary import Vocabulary, WholeWords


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


def decode(
    prediction: Prediction,
    number: int,
    page: str,
    tokens: Tokens,
    examples: Examples,
    row: int,
    vocabulary: Vocabulary,
) -> Guess:
    """Reads entry `number` of a batch's prediction, which was made for `examples[row]`."""
    facts = examples.facts[row][examples.facts[row] != ABSENT]
    starts, lengths = tokens.fact_start[facts], tokens.fact_length[facts]
    attention = prediction.attention[number, : len(facts)]
    possible = prediction.probability[number] > 0
    if prediction.last is not None:  # if no span is allowed, padding has its share too
        possible &= prediction.last[number] < lengths.sum()
    first, probability = (
        prediction.first[number][possible],
        prediction.probability[number][possible],
    )
    if prediction.last is None:
        assert isinstance(vocabulary, WholeWords)
        if prediction.rest is None:
            texts = [vocabulary.words[entry] for entry in first.tolist()]
        else:
            rest = prediction.rest[number].tolist()
            texts = [vocabulary.spell([item, *rest]) for item in first.tolist()]
        evidence = (picks(attention) or [ABSENT])[-1]
        pairs = zip(texts, probability.tolist(), strict=True)
        candidates = [Candidate(text, None, None, p, evidence) for text, p in pairs]
    else:
        source = ranges(starts, lengths)
        columns = (
            tokens.start[source[first]],
            tokens.end[source[prediction.last[number][possible]]],
            probability,
            np.cumsum(lengths).searchsorted(first, side="right"),
        )
        spans = zip(*(column.tolist() for column in columns), strict=True)
        candidates = pool([Candidate(page[a:b], a, b, p, fact) for a, b, p, fact in spans])
    bounds = np.stack([tokens.start[starts], tokens.end[starts + lengths - 1]], 1)
    return Guess(candidates, bounds, attention, float(prediction.loss[number]), len(page))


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
