"""Scores a model on a split, and finds the split that a run was trained with."""

import collections
import dataclasses
import functools
import random
from pathlib import Path
from typing import Any

from dmn_jax.answering.confidence import Calibration, calibration_error
from dmn_jax.answering.decoding import Guess, picks
from dmn_jax.answering.engine import Predictor
from dmn_jax.runs.saved_model import Trained
from dmn_jax.scoring.measures import exact_match, f1, has_loss, percent, shuffled_exact_match
from dmn_prep.arrays import ABSENT
from dmn_prep.config import DataConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.errors import InputError
from dmn_prep.store.prepared import MANIFEST, Prepared, Split

EXAMPLES = 4  # of each kind


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """Every question counts, and the best guess is scored however low its confidence."""

    split: Split
    guesses: list[Guess]
    calibration: Calibration

    @classmethod
    def of(cls, trained: Trained, split: Split) -> "Evaluation":
        predictor = Predictor(trained.model, trained.model.vocabulary)
        return cls(split, predictor.guesses(trained.variables, split), trained.calibration)

    @functools.cached_property
    def questions(self) -> list[Question]:
        return [self.split.question(row) for row in range(len(self.split))]

    @functools.cached_property
    def predictions(self) -> list[dict[str, Any]]:
        return [
            {
                "id": question.id,
                "question": question.text,
                "answer": guess.best.text,
                "start": guess.best.start,
                "end": guess.best.end,
                "confidence": self.calibration.confidences(guess, self.split.examples, row)[0],
                "expected": question.answers,
                "exact_match": exact_match(guess.best.text, question.answers),
                "f1": f1(guess.best.text, question.answers),
                "answer_kept": bool(self.split.examples.answer_kept[row]),
            }
            for row, (question, guess) in enumerate(zip(self.questions, self.guesses, strict=True))
        ]

    def scores(self) -> dict[str, Any]:
        lines = self.predictions
        column = {name: [line[name] for line in lines] for name in lines[0]}
        losses = [guess.loss for guess in self.guesses]
        with_target = sum(map(has_loss, losses, column["exact_match"]))
        return {
            "examples": len(lines),
            **{name: percent(column[name]) for name in ("exact_match", "f1", "answer_kept")},
            "loss": round(sum(losses) / max(with_target, 1), 4),
            "shuffled_exact_match": shuffled_exact_match(column["answer"], self.questions),
            "calibration_error": round(
                calibration_error(column["confidence"], column["exact_match"]), 4
            ),
            **self._story_scores(column["exact_match"]),
        }

    def examples(self) -> list[dict[str, Any]]:
        """A few right and wrong answers with their gates, for a report and the playground."""
        order = random.Random(0).sample(range(len(self.split)), len(self.split))
        right = [row for row in order if self.predictions[row]["exact_match"]]
        wrong = [row for row in order if not self.predictions[row]["exact_match"]]
        return [self._example(row) for row in right[:EXAMPLES] + wrong[:EXAMPLES]]

    def _example(self, row: int) -> dict[str, Any]:
        question, guess = self.questions[row], self.guesses[row]
        page = self.split.pages.get(question.page)
        return self.predictions[row] | {
            "story": page[guess.facts[0, 0] : question.page_end] if question.support else None,
            "facts": [page[start:end] for start, end in guess.facts.tolist()],
            "attention": guess.attention.astype(float).round(3).tolist(),
            "support": [fact for fact in self.split.examples.support[row].tolist() if fact >= 0],
        }

    def _story_scores(self, matches: list[bool]) -> dict[str, float]:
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


def own_split(trained: Trained, name: str, data_dir: str = "", prepared: str = "") -> Split:
    """A split of the run's own data: as prepared for training, or made again from its files."""
    manifest = trained.manifest
    folder = Path(prepared or manifest.get("prepared", ""))
    if prepared or (folder / MANIFEST).exists():
        data = Prepared(folder)
        if data.hash == manifest["data_hash"] and data.text_config.fixed() == trained.text.fixed():
            return data.split(name)
        if prepared:
            raise InputError(f"{prepared}: not the data that this run was trained on")

    from dmn_prep.downloads import data_folder
    from dmn_prep.sources.datasets import load_dataset, source_files

    config = DataConfig.from_json(manifest["data"])
    corpus = load_dataset(config, source_files(config, data_folder(data_dir)))
    # Copies of the public files may differ in their ids and still split alike.
    if config.data and corpus.hash() != manifest["corpus_hash"]:
        raise InputError(f"{config.data}: has changed since training, so its splits would too")
    if not (questions := [question for question in corpus.questions if question.split == name]):
        raise InputError(f"this run's data has no {name} split")
    return encode(trained, Corpus(corpus.pages, questions))


def file_split(trained: Trained, path: Path, name: str = "") -> Split:
    """All the questions of a file, or those that its split column gives the name."""
    from dmn_prep.sources.formats import read_corpus

    corpus = read_corpus(path)
    if not (questions := [q for q in corpus.questions if not name or q.split == name]):
        raise InputError(f"{path}: no row has the split {name}")
    return encode(trained, Corpus(corpus.pages, questions))


def encode(trained: Trained, corpus: Corpus) -> Split:
    """Always as test questions: training's help, such as keeping the answer, must not apply."""
    from dmn_prep.prepare import encode_corpus

    return encode_corpus(corpus.as_split("test"), trained.model.vocabulary, trained.text)["test"]
