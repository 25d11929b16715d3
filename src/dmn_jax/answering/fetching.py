"""Selects and reads; and does so again, from the first hop's fact, if the model asks for more."""

import dataclasses
from typing import NamedTuple

from dmn_jax.answering.confidence import confidences
from dmn_jax.answering.decoding import Guess
from dmn_jax.answering.engine import Engine, standard_plan
from dmn_jax.runs.calibration import Calibration
from dmn_prep.arrays import Examples, Tokens, stack
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Question
from dmn_prep.retrieval.indexing import IndexedPage, index_page
from dmn_prep.retrieval.selection import make_example

FETCH_ABOVE = 0.05  # of `Guess.wants_more`
# What is left of the confidence if a second reading repeats the first, and still asks for more.
IN_VAIN = 0.5
STEP_GATE = 0.5  # the share of the first hop's gates that makes its fact a step of its own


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


@dataclasses.dataclass(frozen=True)
class Fetcher:
    engine: Engine
    text: TextConfig
    calibration: Calibration

    def index(self, page: str) -> IndexedPage:
        return index_page(page, self.engine.vocabulary, self.text)

    def read(
        self, page: IndexedPage, questions: list[Question], leads: tuple[int, ...] = ()
    ) -> list[Guess]:
        asked = self._select(page, questions, leads)
        guesses = self.engine.guesses(asked, standard_plan(asked.examples, self.text))
        return [guesses[row] for row in range(len(questions))]

    def compile(self) -> None:
        """For every length that a page may be read at, so that no question has to wait."""
        asked = self._select(self.index("Ready."), [Question("ready")], ())
        ((shape, rows),) = standard_plan(asked.examples, self.text)
        for length in self.text.lengths():
            self.engine.guesses(asked, [(shape._replace(tokens=length), rows)])

    def _select(
        self, page: IndexedPage, questions: list[Question], leads: tuple[int, ...]
    ) -> Asked:
        vocabulary = self.engine.vocabulary
        examples = stack([make_example(page, q, vocabulary, self.text, leads) for q in questions])
        return Asked(page.tokens, examples, page.text, questions)

    def wants_more(self, guess: Guess) -> bool:
        return self.text.fetches and guess.wants_more > FETCH_ABOVE

    def follow(self, page: IndexedPage, question: Question, guess: Guess) -> Guess:
        """The facts that the hops chose stay, and the first of them says what else to read."""
        if not self.wants_more(guess):
            return guess
        leads = tuple(start for start, _ in guess.chosen(page.text))
        again = self.read_again(page, question, guess, leads)
        return again if self._is_in_vain(again, guess) else max(again, guess, key=self.confidence)

    def read_again(
        self, page: IndexedPage, question: Question, first: Guess, leads: tuple[int, ...]
    ) -> Guess:
        (again,) = self.read(page, [question], leads)
        left = IN_VAIN if self._is_in_vain(again, first) else 1
        return dataclasses.replace(again, trust=first.trust * left)

    def _is_in_vain(self, again: Guess, first: Guess) -> bool:
        return self.wants_more(again) and again.best.text == first.best.text

    def confidence(self, guess: Guess) -> float:
        return confidences(self.calibration, guess)[0]

    def first_step(self, guess: Guess, page: str) -> list[int] | None:
        """The characters of the first hop's fact, if it is clearly another than the answer's."""
        if not (self.text.fetches and guess.attention.size):
            return None
        fact = guess.sayings(page)[0]
        is_step = fact != guess.best.fact and guess.attention[fact, 0] >= STEP_GATE
        return guess.facts[fact].tolist() if is_step and guess.written[fact] else None
