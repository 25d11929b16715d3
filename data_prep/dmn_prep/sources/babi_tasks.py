"""The 20 bAbI tasks (Weston et al. 2015), alone or jointly, with their own test files."""

import dataclasses
from pathlib import Path

from dmn_prep import downloads
from dmn_prep.config import DataConfig
from dmn_prep.corpus import Corpus
from dmn_prep.errors import InputError
from dmn_prep.sources.formats import read_corpus

FOLDER = "tasks_1-20_v1-2"


def task_files(config: DataConfig, data_folder: Path) -> dict[str, Path]:
    """Named as in "task2-train"."""
    folder = downloads.fetch_folder(downloads.BABI, FOLDER, data_folder) / config.babi_variant
    files = {}
    for task in config.task_numbers():
        for split in ("train", "test"):
            pattern = f"qa{task}_*_{split}.txt"
            if not (found := sorted(folder.glob(pattern))):
                raise InputError(f"{folder}: has no {pattern}; leave task {task} out of --tasks")
            files[f"task{task}-{split}"] = found[0]
    return files


def load_tasks(files: dict[str, Path], valid_share: float) -> Corpus:
    """The last stories of each training file are held out for validation."""
    corpus = Corpus([], [])
    for name, path in files.items():
        part, split = read_corpus(path), name.partition("-")[2]
        held_out = round(valid_share * len(part.questions)) if split == "train" else 0
        first_valid = max(part.questions[-held_out].page, 1) if held_out else len(part.pages)
        questions = [
            dataclasses.replace(
                q, id=f"{name}-{q.id}", split="valid" if q.page >= first_valid else split
            )
            for q in part.questions
        ]
        corpus += Corpus(part.pages, questions)
    return corpus
