"""What the reader needs of a collection, wherever its documents are."""

import abc
from typing import NamedTuple

from dmn_prep.document import Document


class Hit(NamedTuple):
    source: str
    score: float  # above 0, and to be compared only within one search


class Library(abc.ABC):
    @abc.abstractmethod
    def search(self, words: list[str], count: int) -> list[Hit]:
        """Best first."""

    @abc.abstractmethod
    def load(self, source: str) -> Document:
        """As it is now. Raises InputError if it cannot be had."""

    def version(self, source: str) -> str:
        """Changes whenever the document may have, so that no stale copy is read."""
        return ""

    def refresh(self) -> None:  # noqa: B027
        """Takes in documents that have changed, appeared or gone."""
