"""Word vectors from a GloVe or word2vec text file."""

from collections.abc import Container
from pathlib import Path

import numpy as np

from dmn_prep import downloads
from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.shapes import Float


def vectors_file(name: str, folder: Path) -> Path | None:
    if name in downloads.GLOVE_NAMES:
        return downloads.fetch_member(downloads.GLOVE, f"{name}.txt", folder)
    return None if name == "none" else Path(name).expanduser()


def read_vectors(
    path: Path, wanted: Container[str] | None = None
) -> tuple[list[str], Float[np.ndarray, "V D"]]:
    """The file's words in lower case, each with its first vector; only `wanted` ones, if given."""
    rows: dict[str, np.ndarray] = {}
    width = 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.rstrip(" \r")
        if not line or (not width and _is_word2vec_header(line)):
            continue
        width = width or line.count(" ")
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
    if not np.isfinite(vectors).all():
        raise InputError(f"{path}: holds a number that is not finite")
    return list(rows), vectors


def _is_word2vec_header(line: str) -> bool:
    fields = line.split(" ")
    return len(fields) == 2 and all(field.isdigit() for field in fields)
