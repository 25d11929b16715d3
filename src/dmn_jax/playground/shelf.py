"""The pages that the server has read, of which it keeps the latest used."""

import threading

import cachetools

from dmn_jax.answering.reader import Collection, Page, Reader
from dmn_prep.collection.index import Held
from dmn_prep.document import Document, outline_of
from dmn_prep.errors import InputError
from dmn_prep.files import digest
from dmn_prep.pages import MAX_PAGE_CHARACTERS

MAX_PAGES, MAX_CHARACTERS = 256, 2 * MAX_PAGE_CHARACTERS


class Shelf:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._lock = reader, threading.Lock()
        self._held = cachetools.LRUCache[str, tuple[Page | Collection, int]](
            MAX_CHARACTERS, getsizeof=lambda held: max(held[1], MAX_CHARACTERS // MAX_PAGES)
        )

    def add(self, text: str) -> tuple[str, Page | Collection]:
        """A page's id is a hash of its content, so it can never come to mean another page."""
        key = _id(text)
        return self._keep(key, self.get(key) or self._reader.read(text), len(text))

    def join(self, documents: list[Document]) -> tuple[str, Page | Collection]:
        if (size := sum(map(len, documents))) > MAX_PAGE_CHARACTERS:
            raise InputError(f"the files are over {MAX_PAGE_CHARACTERS:,} characters together")
        key = digest([_id(document) for document in documents])
        return self._keep(key, self.get(key) or self._reader.search(Held(documents)), size)

    def get(self, key: str) -> Page | Collection | None:
        with self._lock:
            return self._held[key][0] if key in self._held else None

    def _keep(self, key: str, read: Page | Collection, size: int) -> tuple[str, Page | Collection]:
        with self._lock:
            self._held[key] = read, size
        return key, read


def _id(text: str) -> str:
    return digest(text, outline_of(text), getattr(text, "source", None))
