"""Prepared data on disk: each page once, examples that point into it, all memory-mapped."""

import dataclasses
import functools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dmn_prep.arrays import Examples, Tokens
from dmn_prep.corpus import Corpus, Question
from dmn_prep.document import with_outline
from dmn_prep.errors import InputError
from dmn_prep.files import checksum, intact, read_versioned
from dmn_prep.shapes import Int
from dmn_prep.store.migrations import stored_data, stored_text
from dmn_prep.text.vocabulary import Vocabulary, load_vocabulary

FORMAT = 1
MANIFEST = "prepared.json"
PAGES_KEPT = 64  # decoded, since questions about one page come together
REPAIR = "; delete it to prepare it again"


class Strings(NamedTuple):
    """A list of strings that can be memory-mapped."""

    utf8: Int[np.ndarray, " bytes"]
    bounds: Int[np.ndarray, " N"]

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))

    def get(self, number: int) -> str:
        encoded = self.utf8[self.bounds[number] : self.bounds[number + 1]]
        return encoded.tobytes().decode("utf-8", "surrogatepass")


@dataclasses.dataclass(frozen=True)
class Split:
    """Examples with the text that they came from."""

    tokens: Tokens
    pages: Strings
    examples: Examples
    questions: Strings  # as JSON
    outlines: Strings | None = None  # each page's, as JSON; without them pages are plain text

    def __len__(self) -> int:
        return len(self.examples.size)

    def question(self, row: int) -> Question:
        return Question(**json.loads(self.questions.get(row)))

    def page_of(self, row: int) -> str:
        """As much of its page as the question may see."""
        question = self.question(row)
        page = self._page(question.page)
        return page if question.page_end is None else page[: question.page_end]

    @functools.cached_property
    def _page(self) -> Callable[[int], str]:
        return functools.lru_cache(PAGES_KEPT)(self._decoded)

    def _decoded(self, page: int) -> str:
        outline = self.outlines and json.loads(self.outlines.get(page))
        return with_outline(self.pages.get(page), outline)

    def corpus(self) -> Corpus:
        questions = [self.question(row) for row in range(len(self))]
        return Corpus(
            [self._decoded(page) for page in range(len(self.pages.bounds) - 1)], questions
        )

    def answers_not_in_page(self) -> list[str]:
        """Their questions' ids. A story's "yes" follows from its supporting facts, so it counts."""
        unfound = map(self.question, np.flatnonzero(~self.examples.answer_found).tolist())
        return [question.id for question in unfound if question.wants_span and not question.support]


class Sizes(NamedTuple):
    """The most that an example of some data has; a model may take its shape from them."""

    tokens: int = 0
    question: int = 0
    support: int = 0  # among training examples


class Prepared:
    def __init__(self, folder: str | Path, pretrained_dir: str | Path = "") -> None:
        self.folder, self.pretrained_dir = Path(folder), pretrained_dir
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{folder}: not prepared data (it has no {MANIFEST})")
        needed = ("hash", "corpus_hash", "data", "text", "summary")
        manifest = read_versioned(self.folder / MANIFEST, FORMAT, *needed)
        self.hash: str = manifest["hash"]
        self.corpus_hash: str = manifest["corpus_hash"]
        self.data_config = stored_data(manifest["data"])
        self.text_config = stored_text(manifest["text"])
        self.summary: dict[str, dict[str, Any]] = manifest["summary"]
        self._unchecked: dict[str, str] = manifest.get("checksums", {})

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        self._check_files()
        return load_vocabulary(self.folder, self.pretrained_dir)

    def describe(self) -> str:
        """Each split's size, and how many of its answers a model could give at best."""
        lines = []
        for name, split in self.summary.items():
            line = f"{name}: {split['examples']:,} questions on {split['pages']:,} pages"
            line += f", answer_kept {split['answer_kept']:.1f}%"
            if self.text_config.tokens == "words":
                line += f", answer in the vocabulary {split['answer_in_vocabulary']:.1f}%"
            if unanswerable := split.get("unanswerable"):
                line += f"; unanswerable: {unanswerable:,}"
            if any(shared := split.get("shared", ())):
                line += (
                    f"; also in train: {shared[0]:,} of the questions, {shared[1]:,} of the pages"
                )
            if lost := split.get("support_lost"):
                line += f"; questions that lose a supporting fact to --max_facts: {lost:,}"
            if split["answer_not_in_page"]:
                line += f"; answers not in their page: {split['answer_not_in_page']:,}"
                line += f" (first ids: {', '.join(split['first_not_in_page'])})"
            lines.append(line)
        return "\n".join(lines)

    def sizes(self) -> Sizes:
        tokens, _, question = np.max([self.split(n).examples.size.max(0) for n in self.summary], 0)
        return Sizes(int(tokens), int(question), self.split("train").examples.support.shape[1])

    def has(self, split: str) -> bool:
        return split in self.summary or (self.folder / split).is_dir()

    def split(self, name: str) -> Split:
        if not self.has(name):
            raise InputError(f"{self.folder}: this data has no {name} split")
        self._check_files()
        outlines = self.folder / "outlines"
        return Split(
            _map(Tokens, self.folder / "pages"),
            _map(Strings, self.folder / "pages"),
            _map(Examples, self.folder / name),
            _map(Strings, self.folder / name),
            _map(Strings, outlines) if outlines.is_dir() else None,
        )

    def _check_files(self) -> None:
        """Once, before the first use: mapped arrays would take any bytes for tokens."""
        for name, expected in self._unchecked.items():
            if not (path := self.folder / name).is_file() or checksum(path) != expected:
                raise InputError(f"{self.folder}: damaged (in {name}){REPAIR}")
        self._unchecked = {}


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


def save_splits(splits: dict[str, Split], folder: Path) -> None:
    """The splits must share their pages."""
    _save(folder / "pages", splits["train"].tokens, splits["train"].pages)
    _save(folder / "outlines", splits["train"].outlines)
    for name, split in splits.items():
        _save(folder / name, split.examples, split.questions)


def _save(folder: Path, *groups: Any) -> None:
    folder.mkdir(parents=True)
    for group in groups:
        for name, array in group._asdict().items():
            np.save(folder / f"{name}.npy", array)


def _map[Arrays: tuple](kind: type[Arrays], folder: Path) -> Arrays:
    files = (folder / f"{name}.npy" for name in kind._fields)  # type: ignore[attr-defined]
    with intact(folder.parent, REPAIR):
        return kind(*(np.asarray(np.load(file, mmap_mode="r")) for file in files))
