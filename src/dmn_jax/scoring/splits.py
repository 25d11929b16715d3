"""Finds the questions to score a saved model on: its own data's, or a file's."""

import contextlib
import dataclasses
from pathlib import Path

from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.config import DataConfig
from dmn_prep.corpus import Corpus
from dmn_prep.errors import InputError
from dmn_prep.store.migrations import stored_data
from dmn_prep.store.prepared import MANIFEST, Prepared, Split


def own_split(saved: SavedModel, name: str, data_dir: str = "", prepared: str = "") -> Split:
    """A split of the run's own data: as prepared for training, or made again from its files."""
    manifest = saved.run.read_manifest()
    folder = Path(prepared or manifest.get("prepared", ""))
    if prepared or (folder / MANIFEST).exists():
        data = Prepared(folder)
        if data.hash == manifest["data_hash"] and data.text_config.fixed() == saved.text.fixed():
            # The facts of the train split were chosen with the answers in hand.
            return encode(saved, data.split(name).corpus()) if name == "train" else data.split(name)
        if prepared:
            raise InputError(f"{prepared}: not the data that this run was trained on")

    config = stored_data(manifest["data"])
    corpus = _load(config, data_dir)
    # Copies of the public files may differ in their ids and still split alike.
    if (config.data or config.mixture) and corpus.hash() != manifest["corpus_hash"]:
        raise InputError(
            f"{config.data or '--mixture'}: has changed since training, so its splits would too"
        )
    return encode(saved, _part(corpus, name, f"this run's data has no {name} split"))


def file_split(saved: SavedModel, path: Path, name: str = "", sample: int = 0) -> Split:
    return encode(saved, file_questions(saved, path, name, sample))


def file_questions(
    saved: SavedModel, path: Path, name: str = "", sample: int = 0, needs_pages: bool = True
) -> Corpus:
    """All the questions of a file, or those that its split column, or training, gave the name."""
    from dmn_prep.sources.formats import read_corpus

    corpus, manifest = read_corpus(path, needs_pages), saved.run.read_manifest()
    if name and not any(q.split == name for q in corpus.questions) and manifest["data"]["data"]:
        with contextlib.suppress(InputError, OSError):  # then it is not the file of this run
            divided = _load(dataclasses.replace(stored_data(manifest["data"]), data=str(path)))
            corpus = divided if divided.hash() == manifest["corpus_hash"] else corpus
    if name:
        problem = f"{path}: no row has the split {name}, nor did training this model give it one"
        corpus = _part(corpus, name, problem)
    return corpus.sample(sample, 0) if 0 < sample < len(corpus.questions) else corpus


def encode(saved: SavedModel, corpus: Corpus) -> Split:
    """Always as test questions: training's help, such as keeping the answer, must not apply."""
    from dmn_prep.store.encoding import encode_corpus

    return encode_corpus(corpus.as_split("test"), saved.vocabulary, saved.text)["test"]


def _load(config: DataConfig, data_dir: str = "") -> Corpus:
    from dmn_prep.downloads import data_folder
    from dmn_prep.sources.datasets import load_dataset, source_files

    return load_dataset(config, source_files(config, data_folder(data_dir)))


def _part(corpus: Corpus, name: str, problem: str) -> Corpus:
    if not (questions := [question for question in corpus.questions if question.split == name]):
        raise InputError(problem)
    return Corpus(corpus.pages, questions)
