"""Turns a model's prediction for one example back into text."""

import dataclasses
import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from dmn_jax.nn.scores import Likeliest
from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.corpus import Question
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Array
from dmn_prep.text.answers import normalise
from dmn_prep.text.lists import is_heading, whole_list
from dmn_prep.text.questions import asks_for_several, asks_yes_or_no
from dmn_prep.text.vocabulary import Vocabulary, WholeWords


class Selected(Protocol):
    """Questions with the facts that were chosen for them, such as a prepared split."""

    @property
    def tokens(self) -> Tokens: ...

    @property
    def examples(self) -> Examples: ...

    def page_of(self, row: int) -> str: ...

    def question(self, row: int) -> Question: ...


class Reading(NamedTuple):
    """What comes back from the device: for a batch or, without its first axis, for one example."""

    likeliest: Likeliest
    attention: Float[Array, "*B F P"]
    loss: Float[Array, "*B"]


class Candidate(NamedTuple):
    text: str
    start: int | None  # None for yes, no, or an entry of the vocabulary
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
    doubt: float | None = None  # the log-odds that the page does not say, if the model can tell
    is_verdict: bool = False  # its candidates are yes and no

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def written(self) -> Bool[np.ndarray, " F"]:
        """The facts that stand in the page's text, as its title may not."""
        return self.facts[:, 0] < self.facts[:, 1]

    def to_json(self) -> list[Any]:
        arrays = self.facts.tolist(), self.attention.tolist()
        return [self.candidates, *arrays, self.loss, self.page_length, self.doubt, self.is_verdict]

    @classmethod
    def from_json(cls, values: list[Any]) -> "Guess":
        candidates, facts, attention, *numbers = values
        return cls(
            [Candidate(*c) for c in candidates], np.array(facts), np.array(attention), *numbers
        )


def decode(reading: Reading, selected: Selected, row: int, vocabulary: Vocabulary) -> Guess:
    page, tokens, examples = selected.page_of(row), selected.tokens, selected.examples
    facts = examples.facts[row][examples.facts[row] != ABSENT]
    starts, lengths = tokens.fact_start[facts], tokens.fact_length[facts]
    likeliest, attention = reading.likeliest, reading.attention[: len(facts)]
    possible = likeliest.probability > 0
    if likeliest.last is not None:  # if no span is allowed, padding has its share too
        possible &= likeliest.last < lengths.sum()
    first, probability = likeliest.first[possible], likeliest.probability[possible]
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
    guess = Guess(candidates, bounds, attention, float(reading.loss), len(page))
    if likeliest.kinds is None:
        return guess
    return _of_its_kind(guess, likeliest.kinds.tolist(), selected.question(row).text, page)


def _of_its_kind(guess: Guess, kinds: list[float], question: str, page: str) -> Guess:
    """A yes/no question is never answered with a span, and a list is given whole."""
    none, yes, no, any_span = kinds
    verdict = float(np.logaddexp(yes, no))
    if not asks_yes_or_no(question) and verdict < any_span:
        candidates = guess.candidates
        if asks_for_several(question):
            candidates = pool([_whole_list(candidate, page) for candidate in candidates])
        return dataclasses.replace(guess, candidates=candidates, doubt=none - any_span)
    fact = _deciding_fact(guess, page)
    chances = sorted([(math.exp(yes - verdict), "yes"), (math.exp(no - verdict), "no")])
    candidates = [Candidate(word, None, None, p, fact) for p, word in reversed(chances)]
    return dataclasses.replace(guess, candidates=candidates, doubt=none - verdict, is_verdict=True)


def _whole_list(candidate: Candidate, page: str) -> Candidate:
    assert candidate.start is not None and candidate.end is not None
    start, end = whole_list(page, candidate.start, candidate.end)
    return candidate._replace(text=page[start:end], start=start, end=end)


def _deciding_fact(guess: Guess, page: str) -> int:
    """The last hop's choice among the facts that say something, as a heading does not."""
    gates = guess.attention[:, -1:].sum(1)
    says = guess.written & [not is_heading(page, start) for start in guess.facts[:, 0].tolist()]
    return int(np.argmax(gates + 2 * says))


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
