"""What a user gets back, and how it is made from a model's guess."""

import dataclasses
import itertools
from typing import Literal, NamedTuple

import numpy as np

from dmn_jax.answering.confidence import confidences, threshold_for
from dmn_jax.answering.decoding import Guess
from dmn_jax.runs.calibration import Calibration
from dmn_prep.arrays import ABSENT
from dmn_prep.corpus import VERDICTS
from dmn_prep.document import Context, Document
from dmn_prep.errors import InputError
from dmn_prep.shapes import Float


class Excerpt(NamedTuple):
    text: str
    start: int
    end: int


NONE = Excerpt("", 0, 0)


class Option(NamedTuple):
    """A possible answer. Offsets are None for yes, no, and an entry of a vocabulary."""

    text: str
    start: int | None
    end: int | None
    confidence: float
    evidence: Excerpt
    section: str  # the headings above the evidence, and the key of its row if it lacks that
    page_number: int | None


class Step(NamedTuple):
    """A fact that led on to the evidence. Its offsets are in the text of its own source."""

    fact: Excerpt
    source: str | None
    section: str
    page_number: int | None


@dataclasses.dataclass(frozen=True)
class Answer:
    """`page.text[start:end] == text`. All three are None if the reader abstains.

    For yes and no, `text` is that word, the offsets are None, and `evidence` is what decides it.
    """

    question: str
    text: str | None
    start: int | None
    end: int | None
    confidence: float
    evidence: str
    attention: Float[np.ndarray, "F P"]  # the gate on each fact, hop by hop
    facts: list[Excerpt]  # those that were read, in page order
    options: list[Option]  # the best guesses, also when it abstains
    unknown_words: list[str]  # those of the question and the facts that the vocabulary lacks
    source: str | None  # the page's file, or its address
    section: str  # these two are the evidence's
    page_number: int | None
    undecided: bool = False  # it wants a yes or a no, and `evidence` is all that can be offered
    title: str = ""  # the page's
    steps: tuple[Step, ...] = ()  # what earlier hops found, if the question took more than one
    corrections: tuple[tuple[str, str], ...] = ()  # a word as it was typed, and as it was read

    @property
    def kind(self) -> Literal["span", "yes", "no", "none"]:
        if self.text is None:
            return "none"
        return self.text if self.start is None and self.text in VERDICTS else "span"  # type: ignore[return-value]


@dataclasses.dataclass(frozen=True)
class Wanted:
    """How many options to give, and how sure to be; by default, as sure as the model asks."""

    top_k: int = 1
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise InputError("top_k must be at least 1")


def make_answer(
    question: str, page: Document, guess: Guess, calibration: Calibration, wanted: Wanted
) -> Answer:
    facts = [_excerpt(page, start, end) for start, end in guess.facts.tolist()]
    options = []
    for c, confidence in zip(
        guess.candidates[: wanted.top_k], confidences(calibration, guess), strict=False
    ):
        evidence, context = NONE, Context()
        if c.fact != ABSENT:
            fact = facts[c.fact]  # a list reaches beyond the fact that was pointed at
            ends = [end for end in (fact.start, fact.end, c.start, c.end) if end is not None]
            evidence, context = _excerpt(page, min(ends), max(ends)), page.context_at(fact.start)
        place = _section(context, evidence.text), context.page_number
        options.append(Option(c.text, c.start, c.end, confidence, evidence, *place))
    best = options[0]
    threshold = threshold_for(calibration, guess) if wanted.threshold is None else wanted.threshold
    is_sure = best.confidence >= threshold
    text, start, end = (best.text, best.start, best.end) if is_sure else (None, None, None)
    return Answer(
        question=question,
        text=text,
        start=start,
        end=end,
        confidence=best.confidence,
        evidence=best.evidence.text,
        attention=guess.attention[guess.written],
        facts=list(itertools.compress(facts, guess.written)),
        options=options,
        unknown_words=[],
        source=page.source,
        section=best.section,
        page_number=best.page_number,
        undecided=guess.is_verdict and not is_sure,
        title=page.page_title,
    )


def make_step(page: Document, start: int, end: int) -> Step:
    fact, context = _excerpt(page, start, end), page.context_at(start)
    return Step(fact, page.source, _section(context, fact.text), context.page_number)


def _excerpt(page: str, start: int, end: int) -> Excerpt:
    return Excerpt(page[start:end], start, end)


def _section(context: Context, evidence: str) -> str:
    key = [context.key] if context.key not in evidence else []
    return " > ".join([*context.headings, *key])
