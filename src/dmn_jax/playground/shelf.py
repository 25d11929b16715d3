"""The pages that the server has read, of which it keeps the latest used."""

import collections
import threading

from dmn_jax.answering.reader import Page, Reader
from dmn_prep.document import outline_of
from dmn_prep.files import digest
from dmn_prep.pages import MAX_PAGE_CHARACTERS

MAX_PAGES, MAX_CHARACTERS = 128, MAX_PAGE_CHARACTERS


class Shelf:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._lock = reader, threading.Lock()
        self._pages: collections.OrderedDict[str, Page] = collections.OrderedDict()

    def add(self, text: str) -> tuple[str, Page]:
        """A page's id is a hash of its content, so it can never come to mean another page."""
        key = digest(text, outline_of(text))
        page = self.get(key) or self._reader.read(text)
        with self._lock:
            pages = self._pages
            pages[key] = page
            while (
                len(pages) > MAX_PAGES or sum(len(p.text) for p in pages.values()) > MAX_CHARACTERS
            ):
                pages.popitem(last=False)
        return key, page

    def get(self, key: str) -> Page | None:
        with self._lock:
            if key in self._pages:
                self._pages.move_to_end(key)
            return self._pages.get(key)
