"""One page, ready for questions."""

import abc
import dataclasses
import functools
from collections.abc import Iterable

from dmn_jax import runtime
from dmn_jax.answering.answer import Answer, Wanted, make_answer, make_step
from dmn_jax.answering.decoding import Guess
from dmn_jax.answering.fetching import Fetcher
from dmn_prep.arrays import ranges
from dmn_prep.corpus import Question, tidy_question
from dmn_prep.errors import InputError
from dmn_prep.pages import language_note
from dmn_prep.retrieval.selection import corrections
from dmn_prep.text.vocabulary import UNKNOWN, WholeWords
from dmn_prep.text.words import question_words


class Askable(abc.ABC):
    """A page, or a collection of them."""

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
        runtime.check_not_forked()
        wanted, typed = Wanted(top_k, threshold), list(questions)
        tidied = [Question(tidy_question(q, f"question {n}")) for n, q in enumerate(typed, 1)]
        answers = self._answers(tidied, wanted) if tidied else []
        return [dataclasses.replace(a, question=q) for a, q in zip(answers, typed, strict=True)]

    @abc.abstractmethod
    def _answers(self, questions: list[Question], wanted: Wanted) -> list[Answer]: ...


class Page(Askable):
    def __init__(self, fetcher: Fetcher, text: str) -> None:
        self._fetcher, self.indexed = fetcher, fetcher.index(text)
        self.text = self.indexed.text

    @functools.cached_property
    def note(self) -> str:
        """What its user should be told of the page, if anything."""
        text, lengths = self._fetcher.text, self.indexed.tokens.fact_length
        if text.selection != "latest":  # a model of stories may be of any language
            return language_note(self.text)
        fitting = lengths[::-1].cumsum() <= text.token_budget(training=False)
        read = min(int(fitting.sum()), text.max_facts)
        return f"this model reads only the last {read} sentences" if read < len(lengths) else ""

    def _answers(self, questions: list[Question], wanted: Wanted) -> list[Answer]:
        fetcher, page = self._fetcher, self.indexed
        pairs = zip(questions, fetcher.read(page, questions), strict=True)
        return [self.answer(q, fetcher.follow(page, q, guess), wanted) for q, guess in pairs]

    def answer(self, question: Question, guess: Guess, wanted: Wanted) -> Answer:
        fetcher, text = self._fetcher, self._fetcher.text
        words = question_words(question.text, text.punctuation, text.verbatim)
        step = fetcher.first_step(guess, self.text)
        return dataclasses.replace(
            make_answer(question.text, self.text, guess, fetcher.calibration, wanted),
            unknown_words=self._unknown_words(words, guess),
            steps=(make_step(self.text, *step),) if step else (),
            corrections=tuple(corrections(self.indexed, words).items()),
        )

    def _unknown_words(self, asked: list[str], guess: Guess) -> list[str]:
        vocabulary, tokens = self._fetcher.engine.vocabulary, self.indexed.tokens
        if not isinstance(vocabulary, WholeWords):  # pieces can spell any word
            return []
        words = [
            w for w, ids in zip(asked, vocabulary.encode(asked), strict=True) if UNKNOWN in ids
        ]
        first, after = tokens.start.searchsorted(guess.facts.T)
        read = ranges(first, after - first)
        unknown = read[tokens.token[read] == UNKNOWN]
        words += [self.text[tokens.start[token] : tokens.end[token]] for token in unknown]
        return list({word.lower(): word for word in words if word}.values())
