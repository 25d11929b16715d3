"""A page as every loader returns it: plain text that knows its own structure."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

Kind = Literal["paragraph", "heading", "item", "row"]


class Block(NamedTuple):
    """A stretch of a document's text. No sentence runs from one block into the next."""

    kind: Kind
    start: int
    end: int
    headings: tuple[str, ...] = ()  # those above it, outermost first
    key: str = ""  # the cell that names a row
    page_number: int | None = None  # from 1, if the file has pages


class Document(str):
    """It is its text, so offsets index it directly. Blocks are in order, and do not overlap."""

    page_title: str  # `title` is a method of every string
    blocks: tuple[Block, ...]

    def __new__(cls, text: str, blocks: Iterable[Block] = (), page_title: str = "") -> Self:
        document = super().__new__(cls, text)
        document.blocks, document.page_title = tuple(blocks), page_title
        return document
