"""A page as every loader returns it: plain text that knows its own structure."""

import bisect
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self

Kind = Literal["paragraph", "heading", "item", "row"]


class Block(NamedTuple):
    """A stretch of a document's text. No sentence runs from one block into the next."""

    kind: Kind
    start: int
    end: int
    headings: tuple[str, ...] = ()  # those above it, outermost first
    key: str = ""  # the cell that names a row
    page_number: int | None = None  # from 1, if the file has pages


class Context(NamedTuple):
    """What a fact needs in order to stand alone. Offsets never point into it."""

    title: str = ""
    headings: tuple[str, ...] = ()
    key: str = ""
    page_number: int | None = None


class Document(str):
    """It is its text, so offsets index it directly. Blocks are in order, and do not overlap."""

    page_title: str  # `title` is a method of every string
    blocks: tuple[Block, ...]
    source: str | None = None  # the file that it was loaded from

    def __new__(cls, text: str, blocks: Iterable[Block] = (), page_title: str = "") -> Self:
        document = super().__new__(cls, text)
        document.blocks, document.page_title = tuple(blocks), page_title
        return document

    def block_at(self, position: int) -> int:
        """The number of the block which holds this character; -1 before the first."""
        return bisect.bisect_right(self.blocks, position, key=lambda block: block.start) - 1

    def context_at(self, position: int) -> Context:
        """That of the block which holds this character."""
        if (number := self.block_at(position)) < 0:
            return Context(self.page_title)
        block = self.blocks[number]
        return Context(self.page_title, block.headings, block.key, block.page_number)


def title_of(page: str) -> str:
    return page.page_title if isinstance(page, Document) else ""


def outline_of(page: str) -> list[Any] | None:
    """All of a document but its text, as JSON can hold it; None for a plain string."""
    return [page.page_title, page.blocks] if isinstance(page, Document) else None


def with_outline(text: str, outline: list[Any] | None) -> str:
    if outline is None:
        return text
    title, blocks = outline
    stored = (Block(*block) for block in blocks)
    return Document(text, (b._replace(headings=tuple(b.headings)) for b in stored), title)
