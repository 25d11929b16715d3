"""Turns a model's prediction for one example back into text."""

import dataclasses
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from dmn_jax.answering import strangers
from dmn_jax.nn.scores import Likeliest
from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.corpus import Question
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Array
from dmn_prep.text.answers import normalise
from dmn_prep.text.lists import is_heading, whole_list
from dmn_prep.text.questions import asks_for_several, asks_yes_or_no, is_keywords, role_and_event
from dmn_prep.text.vocabulary import SPECIAL, UNKNOWN, Vocabulary, WholeWords

AGREEMENT = 0.75  # the share of a span's probability that is its expected F1
LINK_TRUST = 0.25  # what is left of the spans' probability if the answer stops at the first step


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


class Match(NamedTuple):
    """How well the question's words fit the page."""

    page_length: int
    rarity: float  # summed over its words
    missing: float  # the same, for those that the page lacks
    shares_no_word: bool
    is_keywords: bool


@dataclasses.dataclass(frozen=True)
class Guess:
    candidates: list[Candidate]  # best first
    facts: Int[np.ndarray, "F 2"]  # the characters of each fact that was read
    attention: Float[np.ndarray, "F P"]
    relevance: Float[np.ndarray, "F R"]
    match: Match
    loss: float
    doubt: float | None = None  # the log-odds that the page does not say, if the model can tell
    is_verdict: bool = False  # its candidates are yes and no
    wants_more: float = 0.0  # the chance that what was read only leads to the answer
    trust: float = 1.0  # scales its confidence: the page may be the wrong one, or lack a step
    unmet: Sequence[str] = ()  # for an answer from a vocabulary: what it needs, and the facts lack

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def written(self) -> Bool[np.ndarray, " F"]:
        """The facts that stand in the page's text, as its title may not."""
        return self.facts[:, 0] < self.facts[:, 1]

    def sayings(self, page: str) -> list[int]:
        """Each hop's choice among the facts that say something, as a heading does not."""
        says = self.written & [not is_heading(page, start) for start in self.facts[:, 0].tolist()]
        gates = self.attention if self.attention.size else np.zeros((len(says), 1))
        return (gates + 2 * says[:, None]).argmax(0).tolist()

    def chosen(self, page: str) -> list[list[int]]:
        """The characters of those facts."""
        return self.facts[self.sayings(page)].tolist()

    def within(self, start: int, end: int, moved_to: int = 0) -> "Guess | None":
        """As if only this stretch of the page had been read; None if the answer is not from it."""
        is_inside = (start <= self.facts[:, 0]) & (self.facts[:, 1] <= end)
        if not is_inside[self.best.fact]:
            return None
        shift = moved_to - start
        candidates = [
            c
            if c.start is None or c.end is None
            else c._replace(start=c.start + shift, end=c.end + shift)
            for c in self.candidates
            if is_inside[c.fact]
        ]
        facts = np.where(is_inside[:, None], self.facts + shift, 0)
        return dataclasses.replace(self, candidates=candidates, facts=facts)

    def to_json(self) -> list[Any]:
        return [v.tolist() if isinstance(v, np.ndarray) else v for v in vars(self).values()]

    @classmethod
    def from_json(cls, values: list[Any]) -> "Guess":
        candidates, facts, attention, relevance, match, *numbers = values
        arrays = map(np.array, (facts, attention, relevance))
        return cls([Candidate(*c) for c in candidates], *arrays, Match(*match), *numbers)  # type: ignore[arg-type, call-arg]


def decode(reading: Reading, selected: Selected, row: int, vocabulary: Vocabulary) -> Guess:
    page, tokens, examples = selected.page_of(row), selected.tokens, selected.examples
    facts = examples.facts[row][examples.facts[row] != ABSENT]
    starts, lengths = tokens.fact_start[facts], tokens.fact_length[facts]
    likeliest, attention = reading.likeliest, reading.attention[: len(facts)]
    unmet: list[str] = []
    if likeliest.last is None:
        assert isinstance(vocabulary, WholeWords)
        evidence = picks(attention)[-1:]
        candidates = _entries(likeliest, vocabulary, *evidence)
        unmet = strangers.unmet(candidates[0].text, tokens, examples, row, vocabulary)
        if strangers.may_be_unspeakable(candidates[0].text, tokens, facts[evidence], vocabulary):
            unmet.append(SPECIAL[UNKNOWN])
    else:
        candidates = _spans(likeliest, tokens, facts, page)
    bounds = np.stack([tokens.start[starts], tokens.end[starts + lengths - 1]], 1)
    question, relevance = selected.question(row).text, examples.relevance[row, : len(facts)]
    match = _match(question, len(page), examples.question_rarity[row], examples.question_stem[row])
    guess = Guess(candidates, bounds, attention, relevance, match, float(reading.loss), unmet=unmet)
    if likeliest.kinds is None:
        return guess
    return _of_its_kind(guess, likeliest.kinds.tolist(), question, page)


def _entries(likeliest: Likeliest, vocabulary: WholeWords, fact: int = ABSENT) -> list[Candidate]:
    def spelt(first: int) -> str:
        if likeliest.rest is None:
            return vocabulary.words[first]
        return vocabulary.spell([first, *likeliest.rest.tolist()])

    pairs = zip(likeliest.first.tolist(), likeliest.probability.tolist(), strict=True)
    return [Candidate(spelt(first), None, None, p, fact) for first, p in pairs if p > 0]


def _spans(
    likeliest: Likeliest, tokens: Tokens, facts: Int[np.ndarray, " F"], page: str
) -> list[Candidate]:
    assert likeliest.last is not None
    lengths = tokens.fact_length[facts]
    source = ranges(tokens.fact_start[facts], lengths)
    # If no span is allowed, padding has its share too.
    possible = (likeliest.probability > 0) & (likeliest.last < len(source))
    first = likeliest.first[possible]
    columns = (
        tokens.start[source[first]],
        tokens.end[source[likeliest.last[possible]]],
        likeliest.probability[possible],
        np.cumsum(lengths).searchsorted(first, side="right"),
    )
    spans = zip(*(column.tolist() for column in columns), strict=True)
    return pool([Candidate(page[a:b], a, b, p, fact) for a, b, p, fact in spans])


def _match(question: str, page_length: int, rarity: np.ndarray, stems: np.ndarray) -> Match:
    rarity, is_missing = rarity.astype(float), stems == ABSENT
    shares_no_word = bool(rarity.any() and is_missing[rarity > 0].all())
    sums = float(rarity.sum()), float(rarity[is_missing].sum())
    return Match(page_length, *sums, shares_no_word, is_keywords(question))


def _of_its_kind(guess: Guess, kinds: list[float], question: str, page: str) -> Guess:
    """A yes/no question is never answered with a span, and a list is given whole."""
    nothing, yes, no, more, any_span = kinds
    if _stops_at_the_link(guess, question, page):
        more = float(np.logaddexp(more, any_span + math.log(1 - LINK_TRUST)))
        any_span += math.log(LINK_TRUST)
    none, verdict = float(np.logaddexp(nothing, more)), float(np.logaddexp(yes, no))
    guess = dataclasses.replace(guess, wants_more=math.exp(more))
    may_want_verdict = verdict > max(any_span, none) and guess.match.is_keywords
    if not (asks_yes_or_no(question) or may_want_verdict):
        candidates = guess.candidates
        if asks_for_several(question):
            candidates = pool([_whole_list(candidate, page) for candidate in candidates])
        return dataclasses.replace(guess, candidates=agreed(candidates), doubt=none - any_span)
    fact = guess.sayings(page)[-1]
    chances = sorted([(math.exp(yes - verdict), "yes"), (math.exp(no - verdict), "no")])
    candidates = [Candidate(word, None, None, p, fact) for p, word in reversed(chances)]
    return dataclasses.replace(guess, candidates=candidates, doubt=none - verdict, is_verdict=True)


def _stops_at_the_link(guess: Guess, question: str, page: str) -> bool:
    """Asked when its founder was born, the encoder takes the 1962 of "founded by Holm in 1962"."""
    if not (asked := role_and_event(question)) or guess.best.fact != guess.sayings(page)[0]:
        return False
    (role, event), (start, end) = asked, guess.facts[guess.best.fact]
    before = page[start : guess.best.start]
    is_in_brackets = before.count("(") > before.count(")")  # "Holm (1930–2004)" needs no verb
    names_either = re.search(rf"\b({role}\b|{event[:4]})", page[start:end], re.IGNORECASE)
    return not (is_in_brackets or names_either)


def _whole_list(candidate: Candidate, page: str) -> Candidate:
    assert candidate.start is not None and candidate.end is not None
    start, end = whole_list(page, candidate.start, candidate.end)
    return candidate._replace(text=page[start:end], start=start, end=end)


def agreed(candidates: list[Candidate]) -> list[Candidate]:
    """Spans that overlap support each other, so a doubt about its edges does not lose an answer."""
    words = [set(normalise(candidate.text).split()) for candidate in candidates]
    overlap = np.array([[2 * len(a & b) / (len(a) + len(b) or 1) for b in words] for a in words])
    own = np.array([candidate.probability for candidate in candidates])
    support = ((1 - AGREEMENT) * own + AGREEMENT * overlap @ own).tolist()
    weighed = (c._replace(probability=p) for c, p in zip(candidates, support, strict=True))
    return sorted(weighed, key=lambda candidate: -candidate.probability)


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
