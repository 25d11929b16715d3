"""Scores a model on a split, and finds the split that a run was trained with."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmn_jax.calibration import Calibration, calibration_error
from dmn_jax.decoding import Guess
from dmn_jax.predictor import Predictor
from dmn_jax.scoring import exact_match, f1, percent, shuffled_exact_match
from dmn_jax.trained import Trained
from dmn_prep.config import DataConfig
from dmn_prep.corpus import Corpus
from dmn_prep.errors import InputError
from dmn_prep.prepared import MANIFEST, Prepared, Split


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

    def predictions(self) -> Iterator[dict[str, Any]]:
        for row, guess in enumerate(self.guesses):
            question, best = self.split.question(row), guess.best
            yield {
                "id": question.id,
                "question": question.text,
                "answer": best.text,
                "start": best.start,
                "end": best.end,
                "confidence": self.calibration.confidences(guess, self.split.examples, row)[0],
                "expected": question.answers,
                "exact_match": exact_match(best.text, question.answers),
                "f1": f1(best.text, question.answers),
                "answer_kept": bool(self.split.examples.answer_kept[row]),
            }

    def scores(self) -> dict[str, Any]:
        lines = list(self.predictions())
        column = {name: [line[name] for line in lines] for name in lines[0]}
        questions = [self.split.question(row) for row in range(len(lines))]
        return {
            "examples": len(lines),
            **{name: percent(column[name]) for name in ("exact_match", "f1", "answer_kept")},
            "shuffled_exact_match": shuffled_exact_match(column["answer"], questions),
            "calibration_error": round(
                calibration_error(column["confidence"], column["exact_match"]), 4
            ),
        }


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

    from dmn_prep.datasets import load_dataset, source_files
    from dmn_prep.downloads import data_folder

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
    from dmn_prep.formats import read_corpus

    corpus = read_corpus(path)
    if not (questions := [q for q in corpus.questions if not name or q.split == name]):
        raise InputError(f"{path}: no row has the split {name}")
    return encode(trained, Corpus(corpus.pages, questions))


def encode(trained: Trained, corpus: Corpus) -> Split:
    """Always as test questions: training's help, such as keeping the answer, must not apply."""
    from dmn_prep.prepare import encode_corpus

    return encode_corpus(corpus.as_split("test"), trained.model.vocabulary, trained.text)["test"]
