"""Asking a page questions: `Reader.load("accurate").read(text).ask("who won?")`."""

import dataclasses
from pathlib import Path
from typing import NamedTuple, Self

import jax
import numpy as np

from dmn_jax import runtime
from dmn_jax.answering.decoding import decode
from dmn_jax.runs.directory import DEFAULT_READER
from dmn_jax.runs.saved_model import Trained
from dmn_prep.arrays import ABSENT, Examples, ranges
from dmn_prep.corpus import Question, tidy_question
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page
from dmn_prep.retrieval.indexing import Facts, make_facts
from dmn_prep.retrieval.selection import make_example
from dmn_prep.shapes import Float
from dmn_prep.store.batches import Shape, make_batch
from dmn_prep.text.vocabulary import UNKNOWN, WholeWords
from dmn_prep.text.words import question_words, split_words

# Every page is read at one shape, and every question up to this length: one compilation.
QUESTION_TOKENS = 48

__all__ = ["Answer", "InputError", "Page", "Reader"]


class Excerpt(NamedTuple):
    text: str
    start: int
    end: int


NONE = Excerpt("", 0, 0)


class Option(NamedTuple):
    """A possible answer. Offsets are None if it comes from a vocabulary."""

    text: str
    start: int | None
    end: int | None
    confidence: float
    evidence: Excerpt


@dataclasses.dataclass(frozen=True)
class Answer:
    """`page.text[start:end] == text`. All three are None if the reader abstains."""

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


class Reader:
    """A trained model, ready for pages. Threads may share it and its pages."""

    def __init__(self, trained: Trained) -> None:
        self.trained = trained
        self._variables = jax.device_put(trained.variables)
        options = runtime.compiler_options(one_example=True)
        self._predict = jax.jit(trained.model.predict, compiler_options=options)

    @classmethod
    def load(cls, checkpoint: str | Path = DEFAULT_READER, pretrained_dir: str | Path = "") -> Self:
        """Loads a run directory, or a bundled reader by name."""
        return cls(Trained.load(checkpoint, pretrained_dir))

    def read(self, text: str) -> "Page":
        """Splits and indexes a page of plain text, once for all its questions."""
        check_page(text, "the page")
        config = self.trained.text
        words = split_words(text, config.punctuation)
        return Page(self, make_facts(text, words, self.trained.model.vocabulary, config))


class Page:
    def __init__(self, reader: Reader, facts: Facts) -> None:
        self._reader, self._facts, self.text = reader, facts, facts.text

    def ask(self, question: str, top_k: int = 1, threshold: float | None = None) -> Answer:
        """Abstains below a confidence of `threshold`; by default, the model's own."""
        if top_k < 1:
            raise InputError("top_k must be at least 1")
        trained, tokens = self._reader.trained, self._facts.tokens
        vocabulary, config = trained.model.vocabulary, trained.text
        asked = Question(tidy_question(question, "ask"))
        example = make_example(self._facts, asked, vocabulary, config)
        room = QUESTION_TOKENS
        while room < example.question.shape[1]:
            room *= 4
        shape = Shape(config.token_budget(training=False), config.max_facts, room)
        batch = make_batch(tokens, example, np.zeros(1, int), shape)
        prediction = jax.device_get(self._reader._predict(self._reader._variables, batch))
        guess = decode(prediction, 0, self.text, tokens, example, 0, vocabulary)

        facts = [Excerpt(self.text[start:end], start, end) for start, end in guess.facts.tolist()]
        confidences = trained.calibration.confidences(guess, example, 0)
        options = [
            Option(c.text, c.start, c.end, confidence, NONE if c.fact == ABSENT else facts[c.fact])
            for c, confidence in zip(guess.candidates[:top_k], confidences, strict=False)
        ]
        best = options[0]
        is_sure = best.confidence >= (
            trained.calibration.threshold if threshold is None else threshold
        )
        text, start, end = (best.text, best.start, best.end) if is_sure else (None, None, None)
        return Answer(
            question,
            text,
            start,
            end,
            best.confidence,
            best.evidence.text,
            guess.attention,
            facts,
            options,
            self._unknown_words(asked.text, example),
        )

    def _unknown_words(self, question: str, example: Examples) -> list[str]:
        trained, tokens, facts = self._reader.trained, self._facts.tokens, example.facts[0]
        if not isinstance(trained.model.vocabulary, WholeWords):  # pieces can spell any word
            return []
        asked = question_words(question, trained.text.punctuation, trained.text.verbatim)
        words = [
            w for w, token in zip(asked, example.question[0], strict=False) if token == UNKNOWN
        ]
        read = ranges(tokens.fact_start[facts], tokens.fact_length[facts])
        unknown = read[tokens.token[read] == UNKNOWN]
        words += [self.text[tokens.start[token] : tokens.end[token]] for token in unknown]
        return list({word.lower(): word for word in words}.values())
