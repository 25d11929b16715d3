"""Files and folders, with an index in the user's cache that follows them as they change.

The index only picks documents and holds none of their text: each is read from its file.
"""

import contextlib
import importlib.metadata
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

import filelock
from tqdm import tqdm

from dmn_prep.cli import note
from dmn_prep.collection.extracting import extract_all
from dmn_prep.collection.index import Entry, Index
from dmn_prep.collection.library import Hit, Library
from dmn_prep.collection.walking import walk
from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir, digest, private_cache, read_json, stamp, write_json
from dmn_prep.pages import load_page

FORMAT = 1  # an index of another format is made again, under another name
FILES_A_COMMIT = 2_000  # what a kill can lose
MAX_NAMED = 20

Indexed = dict[str, list]  # for each file: its stamp, whether it has an entry, and any problem


class Folders(Library):
    def __init__(self, roots: list[str]) -> None:
        if missing := [root for root in roots if not Path(root).exists()]:
            raise InputError(f"{missing[0]}: no such file or folder")
        self.roots, self._here = roots, Path.cwd()
        self._absolute = sorted(set(map(os.path.abspath, roots)))
        self._key = digest(FORMAT, importlib.metadata.version("tantivy"), self._absolute)
        self._threads, self._said = threading.Lock(), set[str]()
        self._indexed: Indexed | None = None
        self.refresh()
        if not self.count:
            raise InputError(f"{', '.join(roots)}: holds no file that can be read")

    @property
    def count(self) -> int:
        return sum(has_entry for _, has_entry, _ in (self._indexed or {}).values())

    def refresh(self) -> None:
        with self._threads:
            self.folder = private_cache("collections") / self._key  # it may have been cleared
            files, problems = walk(self._absolute, barred=cache_dir())
            if self._indexed is None or files != _stamps(self._indexed):
                with filelock.FileLock(self.folder.with_suffix(".lock")):
                    self._indexed = self._update(files)
            failed = ((path, why) for path, (*_, why) in self._indexed.items() if why)
            self._say([*problems, *(f"{self._source(path)}: {why}" for path, why in failed)])

    def search(self, words: list[str], count: int) -> list[Hit]:
        hits = self._index.search(words, count)
        return [Hit(self._source(hit.source), hit.score) for hit in hits]

    def load(self, source: str) -> Document:
        document = load_page(self._here / source)
        document.source = source
        return document

    def version(self, source: str) -> str:
        try:
            return stamp((self._here / source).stat())
        except OSError as error:
            raise InputError(f"{source}: cannot be read: {error.strerror}") from None

    def _source(self, path: str) -> str:
        """As short as the user would write it."""
        return path.removeprefix(os.path.join(self._here, ""))  # noqa: PTH118

    def _update(self, files: dict[str, str]) -> Indexed:
        indexed = self._open()
        gone = [path for path in indexed if path not in files]
        stamps = _stamps(indexed)
        changed = [path for path in files if stamps.get(path) != files[path]]
        if gone or changed:
            # Listed as unknown first, so that after a kill they are done again, or removed.
            indexed |= {path: ["", False, ""] for path in gone + changed}
            write_json(self.folder / "files.json", indexed)
            self._index.update((path, None) for path in gone)
            indexed = {path: indexed[path] for path in files}
            with tqdm(
                desc="Indexing", total=len(changed), unit="file", delay=1, disable=None
            ) as bar:
                for start in range(0, len(changed) or 1, FILES_A_COMMIT):
                    self._add(changed[start : start + FILES_A_COMMIT], files, indexed, bar)
        return indexed

    def _add(self, paths: list[str], files: dict[str, str], indexed: Indexed, bar: tqdm) -> None:
        def entries() -> Iterator[tuple[str, Entry | None]]:
            for path, entry, problem in extract_all(paths):
                indexed[path] = [files[path], entry is not None, problem]
                bar.update()
                yield path, entry

        self._index.update(entries())
        write_json(self.folder / "files.json", indexed)

    def _open(self) -> Indexed:
        """What is stored; or nothing, if that is missing or damaged."""
        with contextlib.suppress(OSError, ValueError):
            indexed = read_json(self.folder / "files.json")
            self._index = Index(self.folder)
            if len(self._index) >= sum(has_entry for _, has_entry, _ in indexed.values()):
                return indexed
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self._index = Index(self.folder)
        return {}

    def _say(self, problems: list[str]) -> None:
        new = [problem for problem in problems if problem not in self._said]
        self._said.update(new)
        for problem in new[:MAX_NAMED]:
            note(f"skipped {problem}")
        if new[MAX_NAMED:]:
            note(f"skipped {len(new) - MAX_NAMED:,} more, listed in {self.folder / 'files.json'}")


def _stamps(indexed: Indexed) -> dict[str, str]:
    return {path: stored for path, (stored, *_) in indexed.items()}
