"""Asking a page questions: `Reader.load("accurate").read(text).ask("who won?")`."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from dmn_jax import runtime
from dmn_jax.answering.confidence import confidences, threshold_for
from dmn_jax.answering.decoding import Guess
from dmn_jax.answering.engine import Engine, standard_plan
from dmn_jax.models.plugins import Plugins
from dmn_jax.runs.finding import DEFAULT_READER
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges, stack
from dmn_prep.corpus import Question, tidy_question
from dmn_prep.document import Context
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page, language_note, load_page
from dmn_prep.retrieval.indexing import IndexedPage, index_page
from dmn_prep.retrieval.selection import make_example
from dmn_prep.shapes import Float
from dmn_prep.text.vocabulary import UNKNOWN, WholeWords
from dmn_prep.text.words import question_words

__all__ = ["Answer", "InputError", "Page", "Reader"]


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
    source: str | None  # the page's file
    section: str  # these two are the evidence's
    page_number: int | None
    undecided: bool = False  # it wants a yes or a no, and `evidence` is all that can be offered

    @property
    def kind(self) -> Literal["span", "yes", "no", "none"]:
        if self.text is None:
            return "none"
        return self.text if self.start is None and self.text in ("yes", "no") else "span"  # type: ignore[return-value]


class Reader:
    """A trained model, ready for pages. Threads may share it and its pages."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved = saved
        self.engine = Engine(saved.model, saved.vocabulary).load(saved.variables)

    @classmethod
    def load(
        cls,
        checkpoint: str | Path = DEFAULT_READER,
        pretrained_dir: str | Path = "",
        plugins: Plugins = (),
    ) -> Self:
        """Loads a run directory, or a bundled reader by name.

        `plugins` are the files, or the classes, that define any modules of your own that it has.
        """
        runtime.check_not_forked()
        return cls(SavedModel.load(checkpoint, pretrained_dir, plugins))

    def open(self, path: str | Path) -> "Page":
        """Reads a file in any of the forms that a page may have."""
        return self.read(load_page(path))

    def read(self, text: str) -> "Page":
        """Splits and indexes a page, once for all its questions."""
        if not isinstance(text, str):
            kind = type(text).__name__
            raise InputError(f"read takes a page's text, not {kind}; for a file, use open(path)")
        runtime.check_not_forked()
        check_page(text, "the page")
        return Page(self, index_page(text, self.saved.vocabulary, self.saved.text))


class Asked(NamedTuple):
    """Questions about one page, as the engine takes them."""

    tokens: Tokens
    examples: Examples
    text: str
    questions: list[Question]

    def page_of(self, row: int) -> str:
        return self.text

    def question(self, row: int) -> Question:
        return self.questions[row]


class Page:
    def __init__(self, reader: Reader, indexed: IndexedPage) -> None:
        self._saved, self._engine = reader.saved, reader.engine
        self._indexed, self.text = indexed, indexed.text

    @functools.cached_property
    def note(self) -> str:
        """What its user should be told of the page, if anything."""
        reads_stories = self._saved.text.selection == "latest"  # in any language
        return "" if reads_stories else language_note(self.text)

    def ask(self, question: str, top_k: int = 1, threshold: float | None = None) -> Answer:
        """Abstains below a confidence of `threshold`; by default, the model's own."""
        if isinstance(question, list | tuple):
            raise InputError("ask takes one question; for several, use ask_many")
        return self.ask_many([question], top_k, threshold)[0]

    def ask_many(
        self, questions: Iterable[str], top_k: int = 1, threshold: float | None = None
    ) -> list[Answer]:
        """What `ask` would give for each, in their order."""
        if isinstance(questions, str) or not isinstance(questions, Iterable):
            raise InputError("ask_many takes a list of questions; for one, use ask")
        if top_k < 1:
            raise InputError("top_k must be at least 1")
        runtime.check_not_forked()
        saved, typed = self._saved, list(questions)
        tidied = [Question(tidy_question(q, f"question {n}")) for n, q in enumerate(typed, 1)]
        if not tidied:
            return []
        examples = stack(
            [make_example(self._indexed, q, saved.vocabulary, saved.text) for q in tidied]
        )
        asked = Asked(self._indexed.tokens, examples, self.text, tidied)
        guesses = self._engine.guesses(asked, standard_plan(examples, saved.text))
        return [
            self._answer(question, guesses[row], examples, row, top_k, threshold)
            for row, question in enumerate(typed)
        ]

    def _answer(
        self,
        question: str,
        guess: Guess,
        examples: Examples,
        row: int,
        top_k: int,
        threshold: float | None,
    ) -> Answer:
        facts = [Excerpt(self.text[start:end], start, end) for start, end in guess.facts.tolist()]
        chances = confidences(self._saved.calibration, guess, examples, row)
        options = []
        for c, confidence in zip(guess.candidates[:top_k], chances, strict=False):
            evidence, context = NONE, Context()
            if c.fact != ABSENT:
                evidence = self._covering(facts[c.fact], c.start, c.end)
                context = self._indexed.context(examples.facts[row, c.fact])
            place = _section(context, evidence.text), context.page_number
            options.append(Option(c.text, c.start, c.end, confidence, evidence, *place))
        best = options[0]
        if threshold is None:
            threshold = threshold_for(self._saved.calibration, guess)
        is_sure = best.confidence >= threshold
        text, start, end = (best.text, best.start, best.end) if is_sure else (None, None, None)
        return Answer(
            question,
            text,
            start,
            end,
            best.confidence,
            best.evidence.text,
            guess.attention[guess.written],
            list(itertools.compress(facts, guess.written)),
            options,
            self._unknown_words(question, examples, row),
            self.text.source,
            best.section,
            best.page_number,
            guess.is_verdict and not is_sure,
        )

    def _covering(self, fact: Excerpt, start: int | None, end: int | None) -> Excerpt:
        """A list reaches beyond the fact that was pointed at."""
        if start is None or end is None:
            return fact
        start, end = min(start, fact.start), max(end, fact.end)
        return Excerpt(self.text[start:end], start, end)

    def _unknown_words(self, question: str, examples: Examples, row: int) -> list[str]:
        saved, tokens = self._saved, self._indexed.tokens
        facts = examples.facts[row][examples.facts[row] != ABSENT]
        if not isinstance(saved.vocabulary, WholeWords):  # pieces can spell any word
            return []
        asked = question_words(question, saved.text.punctuation, saved.text.verbatim)
        words = [
            w for w, token in zip(asked, examples.question[row], strict=False) if token == UNKNOWN
        ]
        read = ranges(tokens.fact_start[facts], tokens.fact_length[facts])
        unknown = read[tokens.token[read] == UNKNOWN]
        words += [self.text[tokens.start[token] : tokens.end[token]] for token in unknown]
        return list({word.lower(): word for word in words if word}.values())


def _section(context: Context, evidence: str) -> str:
    key = [context.key] if context.key not in evidence else []
    return " > ".join([*context.headings, *key])
