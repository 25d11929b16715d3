"""A run of passages as a `Document`, in which each block knows the headings above it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dmn_prep.document import Block, Document, Kind
from dmn_prep.pages.dom.blocks import (
    BOLD,
    CLOSE,
    HEADING_LEVELS,
    LINE_BREAK,
    OPEN,
    WORD,
    Passage,
    tidy,
)
from dmn_prep.pages.limits import MAX_PAGE_CHARACTERS, too_long

# Below <h6> come the passages that name what follows them in their own list, table or section.
# A "group" is a row across a table; a "context" is one whose words the text holds elsewhere.
_LABEL_RANKS = {"summary": 0, "legend": 0, "caption": 0, "dt": 0, "li": 0, "group": 1, "context": 1}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys([*HEADING_LEVELS, "summary", "legend", "caption", "group"], "heading"),
    "li": "item",
    "dt": "item",
    "tr": "row",
}
_MAX_HEADINGS = 8
_MAX_HEADING_CHARACTERS = 200
_MAX_LABEL_CHARACTERS = 80

_BLANK_LINE = re.compile(rf"{LINE_BREAK}\s*{LINE_BREAK}")
_LISTED_LINE = re.compile(rf"(?:^|{LINE_BREAK})(?=\s*+(?:[•*–-]\s|[A-Z][\w '’/-]{{0,30}}:\s))")
_WRAPPED_LINE = re.compile(r"(?<=[^\n]{49}[\w,])\n(?= *[^\W\d_]+[ ,.])")


class Entry(NamedTuple):
    passage: Passage
    headings: tuple[str, ...]


def paragraphs(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Tidied, and split where line breaks do the work of paragraphs or of a list."""
    for passage in passages:
        tag, text, style, key = passage
        if tag in ("tr", "open", "close"):
            yield passage
        else:
            for part in _parts(tag, text):
                if WORD.search(part):
                    yield Passage(tag, tidy(part), style, key)


def _parts(tag: str, text: str) -> list[str]:
    if tag == "pre":
        return _WRAPPED_LINE.sub(" ", text.replace(LINE_BREAK, "\n")).split("\n")
    if LINE_BREAK not in text or tag in HEADING_LEVELS:
        return [text]
    parts = []
    for paragraph in _BLANK_LINE.split(text):
        lines = _LISTED_LINE.split(paragraph)
        parts += lines if len(lines) > 2 else [paragraph]
    return parts


def under_headings(passages: Iterable[Passage]) -> Iterator[Entry]:
    levels: tuple[int, ...] = ()
    headings: tuple[str, ...] = ()
    outer = []
    for passage in passages:
        if passage is OPEN:
            outer.append((levels, headings))
        elif passage is CLOSE:
            levels, headings = outer.pop()
        elif level := _level(passage, len(outer)):
            while levels and levels[-1] >= level:
                levels, headings = levels[:-1], headings[:-1]
            if passage.tag in ("caption", "group", "context") and passage.text in headings:
                continue  # an infobox repeats the page's title
            if passage.tag != "context":
                yield Entry(passage, headings)
            is_prose = passage.tag == "li" and len(passage.text) > _MAX_LABEL_CHARACTERS
            if len(levels) < _MAX_HEADINGS and not is_prose:
                levels += (level,)
                headings += (passage.text[:_MAX_HEADING_CHARACTERS],)
        else:
            yield Entry(passage, headings)


def _level(passage: Passage, depth: int) -> int:
    """From 1 for a passage that heads others, or else 0."""
    tag, text, style, _ = passage
    if tag == "p":
        # People make headings by setting a line in bold.
        if not style & BOLD or len(text) > _MAX_LABEL_CHARACTERS or text.endswith((".", "!")):
            return 0
        tag = "group"
    if tag in _LABEL_RANKS:
        return len(HEADING_LEVELS) + 1 + 2 * depth + _LABEL_RANKS[tag]
    return HEADING_LEVELS.get(tag, 0)


def document_of(entries: Iterable[Entry], name: str, declared_title: str) -> Document:
    """A page's only <h1> is its title. Where there are several they are chapters."""
    texts, blocks, titles, start = [], [], [], 0
    for (tag, text, _, key), headings in entries:
        end = start + len(text)
        if end > MAX_PAGE_CHARACTERS:  # a table's repeated labels can outgrow the file
            raise too_long(name)
        texts.append(text)
        blocks.append(Block(_KINDS.get(tag, "paragraph"), start, end, headings, key))
        start = end + 2
        if tag == "h1":
            titles.append(text)
    title = titles[0] if len(titles) == 1 else declared_title
    return Document("\n\n".join(texts), blocks, title[:_MAX_HEADING_CHARACTERS])
