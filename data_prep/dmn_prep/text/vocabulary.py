"""Which words a model knows: whole words with their vectors, or pretrained word pieces."""

import dataclasses
import functools
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from dmn_prep.arrays import ABSENT
from dmn_prep.files import checksum, digest, intact, read_json
from dmn_prep.shapes import Float, Int
from dmn_prep.text.pretrained import Source, WordPieces
from dmn_prep.text.vectors import read_vectors

SPECIAL = ("<pad>", "<unknown>", "<end>")
PADDING, UNKNOWN, END = range(3)
LIST_SEPARATOR = re.compile(r"(?<!\d),|,(?!\d)")  # 1,000 is no list
VOCABULARY_FILE, VECTORS_FILE = "vocabulary.json", "vectors.npy"


@dataclasses.dataclass(frozen=True, eq=False)
class WholeWords:
    """The first `readable` words have an input vector; the rest can only be answers."""

    words: list[str]
    readable: int
    width: int = 0  # of the vectors, known also once they have become trained parameters
    vectors: Float[np.ndarray, "V D"] | None = None
    cased: bool = False
    reads_spaces = False

    @functools.cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def encode(self, words: list[str]) -> list[list[int]]:
        numbers = (self.numbers.get(w if self.cased else w.lower(), UNKNOWN) for w in words)
        return [[number if number < self.readable else UNKNOWN] for number in numbers]

    @functools.cached_property
    def list_items(self) -> list[str]:
        """What answers are spelt from: "milk,apple" has two items, and any other word is one."""
        items = (item for word in self.words for item in LIST_SEPARATOR.split(word))
        return list(dict.fromkeys(items))

    @functools.cached_property
    def spellings(self) -> Int[np.ndarray, "V L"]:
        """Each word as its `list_items` and END, padded with ABSENT."""
        numbers = {item: number for number, item in enumerate(self.list_items)}
        rows = [[*map(numbers.get, LIST_SEPARATOR.split(word)), END] for word in self.words]
        longest = max(map(len, rows))
        return np.array([row + [ABSENT] * (longest - len(row)) for row in rows], np.int32)

    def spell(self, items: list[int]) -> str:
        """The answer that these `list_items` make, up to the first END."""
        return ",".join(self.list_items[item] for item in items[: [*items, END].index(END)])


Vocabulary = WholeWords | WordPieces


def build_vocabulary(
    counts: Counter[str],
    answers: Iterable[str],
    min_count: int,
    vectors_path: Path | None,
    cased: bool = False,
) -> WholeWords:
    """The paper's restriction: words seen `min_count` times, and the (training) answers."""
    answers = set(answers)
    kept = answers | {word for word, count in counts.items() if count >= min_count}
    if vectors_path is None:
        return WholeWords([*SPECIAL, *sorted(kept)], len(SPECIAL) + len(kept), cased=cased)
    known, vectors = read_vectors(vectors_path, kept if min_count else None)
    special = np.random.default_rng(0).normal(0, vectors.std(), (len(SPECIAL), vectors.shape[1]))
    special[PADDING] = 0
    words = [*SPECIAL, *known, *sorted((kept if min_count else answers).difference(known))]
    table = np.concatenate([special, vectors], dtype=np.float16)
    return WholeWords(words, len(table), table.shape[1], table)


def identity(vocabulary: Vocabulary) -> str:
    if isinstance(vocabulary, WordPieces):
        return vocabulary.source.checksum  # the same, whether from the hub or a folder
    vectors = None if vocabulary.vectors is None else zlib.crc32(vocabulary.vectors.tobytes())
    return digest(vocabulary.words, vocabulary.readable, vectors)


def save_vocabulary(vocabulary: Vocabulary, folder: Path, with_vectors: bool) -> None:
    stored: dict[str, Any]
    if isinstance(vocabulary, WordPieces):
        stored = {"pretrained": dataclasses.asdict(vocabulary.source)}
    else:
        names = ("words", "readable", "width", "cased")
        stored = {name: getattr(vocabulary, name) for name in names}
    if with_vectors and vocabulary.vectors is not None:
        np.save(folder / VECTORS_FILE, vocabulary.vectors)
        stored["vectors_checksum"] = checksum(folder / VECTORS_FILE)
    (folder / VOCABULARY_FILE).write_text(json.dumps(stored) + "\n", encoding="utf-8")


def load_vocabulary(folder: Path, pretrained_dir: str | Path = "") -> Vocabulary:
    stored = read_json(folder / VOCABULARY_FILE)
    with intact(path := folder / VECTORS_FILE):
        if (expected := stored.pop("vectors_checksum", None)) and checksum(path) != expected:
            raise ValueError
        vectors = np.load(path) if path.exists() else None
    with intact(folder / VOCABULARY_FILE):
        if "words" in stored:
            return WholeWords(**stored, vectors=vectors)
        pieces = WordPieces(Source(**stored["pretrained"]), pretrained_dir)
    if vectors is not None:
        pieces.vectors = vectors
    return pieces
