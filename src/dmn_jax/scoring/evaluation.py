"""The one scorer: for validation, for the test split, and for `evaluate`."""

import collections
import dataclasses
import functools
import random
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from tqdm import tqdm

from dmn_jax.answering.confidence import confidences, threshold_for
from dmn_jax.answering.decoding import Guess, picks
from dmn_jax.answering.engine import Engine, fitted_plan
from dmn_jax.hardware.devices import gather_from_processes
from dmn_jax.runs.calibration import Calibration
from dmn_jax.scoring.measures import (
    abstention_scores,
    calibration_error,
    percent,
    prediction,
    shuffled_exact_match,
    verdict_scores,
)
from dmn_prep.arrays import ABSENT
from dmn_prep.corpus import Question
from dmn_prep.store.prepared import Split

if TYPE_CHECKING:
    from dmn_jax.answering.fetching import Fetcher

EXAMPLES = 4  # of each kind


def guess_split(engine: Engine, split: Split) -> list[Guess]:
    """Several processes must all call it. Each answers its share, and gets every guess."""
    rows = np.arange(jax.process_index(), len(split), jax.process_count())
    guesses = engine.guesses(split, fitted_plan(split.examples, rows, engine.model.needs.is_wide))
    if jax.process_count() > 1:
        shares = gather_from_processes([(row, g.to_json()) for row, g in guesses.items()])
        guesses = {row: Guess.from_json(guess) for share in shares for row, guess in share}
    return [guesses[row] for row in range(len(split))]


@dataclasses.dataclass(frozen=True)
class Evaluation:
    split: Split
    guesses: list[Guess]
    calibration: Calibration

    @classmethod
    def of(cls, engine: Engine, split: Split, calibration: Calibration) -> "Evaluation":
        return cls(split, guess_split(engine, split), calibration)

    def followed_up(self, fetcher: "Fetcher") -> "Evaluation":
        """With the second fetches that `ask` would make, which prepared arrays cannot serve."""
        guesses, index = list(self.guesses), functools.lru_cache(1)(fetcher.index)
        rows = [row for row, guess in enumerate(guesses) if fetcher.wants_more(guess)]
        for row in tqdm(rows, "Fetching", leave=False, disable=None):
            question = dataclasses.replace(self.questions[row], split="test")
            guesses[row] = fetcher.follow(index(self.split.page_of(row)), question, guesses[row])
        return dataclasses.replace(self, guesses=guesses)

    @functools.cached_property
    def questions(self) -> list[Question]:
        return [self.split.question(row) for row in range(len(self.split))]

    @functools.cached_property
    def predictions(self) -> list[dict[str, Any]]:
        lines = []
        for row, (question, guess) in enumerate(zip(self.questions, self.guesses, strict=True)):
            confidence = confidences(self.calibration, guess)[0]
            abstains = confidence < threshold_for(self.calibration, guess)
            line = prediction(question, *guess.best[:3], confidence, abstains)
            lines.append(line | {"answer_kept": bool(self.split.examples.answer_kept[row])})
        return lines

    @property
    def answerable(self) -> list[dict[str, Any]]:
        return [line for line in self.predictions if line["expected"]]

    def means(self) -> dict[str, float]:
        """Over the answerable questions, with the best guess however low its confidence."""
        pairs = zip(self.guesses, self.predictions, strict=True)
        # A loss of 0 means that the model could not have given the answer, unless it did.
        losses = [guess.loss for guess, line in pairs if guess.loss or line["exact_match"]]
        lines, means = self.answerable, {"loss": sum(losses) / max(len(losses), 1)}
        for name in ("exact_match", "f1"):
            means[name] = 100 * sum(line[name] for line in lines) / max(len(lines), 1)
        return means

    def scores(self) -> dict[str, Any]:
        lines, means = self.predictions, self.means()
        column = {name: [line[name] for line in lines] for name in lines[0]}
        return {
            "examples": len(lines),
            **{n: round(means[n], 2) if self.answerable else None for n in ("exact_match", "f1")},
            "answer_kept": percent([line["answer_kept"] for line in self.answerable]),
            "loss": round(means["loss"], 4),
            "shuffled_exact_match": shuffled_exact_match(column["answer"], self.questions),
            "calibration_error": round(
                calibration_error(column["confidence"], column["exact_match"]), 4
            ),
            **abstention_scores(lines),
            **(verdict_scores(lines) if self.guesses[0].doubt is not None else {}),
            **self._story_scores(column["exact_match"]),
        }

    def examples(self) -> list[dict[str, Any]]:
        """A few right and wrong answers with their gates, for a report and the playground."""
        order = random.Random(0).sample(range(len(self.split)), len(self.split))
        order = [row for row in order if self.questions[row].answers]
        right = [row for row in order if self.predictions[row]["exact_match"]]
        wrong = [row for row in order if not self.predictions[row]["exact_match"]]
        return [self._example(row) for row in right[:EXAMPLES] + wrong[:EXAMPLES]]

    def _example(self, row: int) -> dict[str, Any]:
        question, guess = self.questions[row], self.guesses[row]
        page, shown = self.split.page_of(row), guess.written
        support = self.split.examples.support[row].tolist()
        return self.predictions[row] | {
            "story": page[guess.facts[0, 0] :] if question.support else None,
            "facts": [page[start:end] for start, end in guess.facts[shown].tolist()],
            "attention": guess.attention[shown].astype(float).round(3).tolist(),
            "support": [int(shown[:fact].sum()) for fact in support if fact >= 0],
        }

    def _story_scores(self, matches: list[bool]) -> dict[str, float | None]:
        """For data with supporting facts, and for bAbI tasks that were trained jointly."""
        in_order, by_task = [], collections.defaultdict(list)
        for row, (question, guess) in enumerate(zip(self.questions, self.guesses, strict=True)):
            by_task[question.task].append(matches[row])
            if question.support and guess.attention.size:
                support = [fact for fact in self.split.examples.support[row] if fact != ABSENT]
                in_order.append(picks(guess.attention)[: len(support)] == support)
        scores = {"gates_in_order": percent(in_order)} if in_order else {}
        if len(by_task) > 1 and None not in by_task:
            scores |= {f"task_{task}": percent(by_task[task]) for task in sorted(by_task)}  # type: ignore[type-var]
        return scores
