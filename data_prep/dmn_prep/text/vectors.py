"""Word vectors from a GloVe or word2vec text file."""

import statistics
from collections.abc import Container
from pathlib import Path

import numpy as np

from dmn_prep import downloads
from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.shapes import Float

SAMPLED_LINES = 100
LARGEST = 60_000  # vectors are stored in float16


def check_vectors_file(name: str) -> None:
    names = (*downloads.GLOVE_NAMES, "none")
    if name not in names and not Path(name).expanduser().is_file():
        raise InputError(f"--vectors={name}: no such file, nor one of {', '.join(names)}")


def vectors_file(name: str, folder: Path) -> Path | None:
    if name in downloads.GLOVE_NAMES:
        return downloads.fetch_member(downloads.GLOVE, f"{name}.txt", folder)
    return None if name == "none" else Path(name).expanduser()


@np.errstate(over="ignore")
def read_vectors(
    path: Path, wanted: Container[str] | None = None
) -> tuple[list[str], Float[np.ndarray, "V D"]]:
    """The file's words in lower case, each with its first vector; only `wanted` ones, if given."""
    rows: dict[str, np.ndarray] = {}
    text = read_text(path)
    lines = text.split("\n" if "\n" in text else "\r")
    spaces = [_tidy(line).count(" ") for line in lines[:SAMPLED_LINES]]
    width = max(statistics.multimode(filter(None, spaces)), default=0)
    first = spaces.index(width)  # above it there may be a title, or word2vec's sizes
    for number, line in enumerate(map(_tidy, lines[first:]), first + 1):
        if not line:
            continue
        # A word may hold spaces itself, so the numbers are counted from the right.
        word, *values = line.rsplit(" ", width)
        word = word.lower()
        try:
            if not values or len(values) != width:
                raise ValueError
            if word not in rows and (wanted is None or word in wanted):
                rows[word] = np.array(values, np.float32)
        except ValueError:
            expected = f"{width or 'its'} numbers, separated by spaces"
            raise InputError(f"{path}, line {number}: expected a word and {expected}") from None
    if not rows:
        raise InputError(f"{path}: has no vector for any word of the data")
    vectors = np.stack(list(rows.values()))
    if not (abs(vectors) < LARGEST).all():
        raise InputError(f"{path}: holds a number that is not between -{LARGEST:,} and {LARGEST:,}")
    return list(rows), vectors


def _tidy(line: str) -> str:
    return line.replace("\t", " ").strip(" \r")
