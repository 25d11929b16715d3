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
from dmn_prep.text.headings import Outline
from dmn_prep.text.wrapping import continues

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
_NAME = re.compile(rf"[A-Za-z' \n-]{{1,30}}{LINE_BREAK}[A-Za-z' \n]{{1,30}}")  # set on two lines
_LEAD_IN = re.compile(r".{1,60}:|[A-Z][^\s:]*(?: [^\s:]+){0,3}(?<![.!,;])")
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
    if LINE_BREAK not in text or tag in HEADING_LEVELS or tag == "address" or _NAME.fullmatch(text):
        return [text]
    parts = []
    for paragraph in _BLANK_LINE.split(text):
        above = ""
        for line in filter(None, map(tidy, paragraph.split(LINE_BREAK))):
            parts.append(f" {line}" if above and continues(above, line) else f"\n{line}")
            above = line
    return "".join(parts).split("\n")


def under_headings(passages: Iterable[Passage]) -> Iterator[Entry]:
    outline = Outline()
    outer: list[Outline] = []
    before = last = CLOSE
    for passage in passages:
        if last is OPEN and _leads_in(before, passage):
            outline = outline.under(_label_level(len(outer) - 1, 2), before.text.rstrip(":"))
        before, last = last, passage
        if passage is OPEN:
            outer.append(outline)
        elif passage is CLOSE:
            outline = outer.pop()
        elif level := _level(passage, len(outer)):
            outline = outline.above(level)
            if passage.tag in ("caption", "group", "context") and passage.text in outline.headings:
                continue  # an infobox repeats the page's title
            if passage.tag != "context":
                named = passage._replace(tag="group") if passage.tag == "p" else passage
                yield Entry(named, outline.headings)
            is_prose = passage.tag == "li" and len(passage.text) > _MAX_LABEL_CHARACTERS
            if len(outline.levels) < _MAX_HEADINGS and not is_prose:
                outline = outline.under(level, passage.text[:_MAX_HEADING_CHARACTERS])
        else:
            yield Entry(passage, outline.headings)


def _leads_in(line: Passage, first: Passage) -> bool:
    """A short line names the list that follows it; with a colon, a table too."""
    is_list = first.tag == "li" or (first.tag == "tr" and line.text.endswith(":"))
    is_short = line.tag == "p" and len(line.text) <= _MAX_LABEL_CHARACTERS
    return is_list and is_short and not line.style & BOLD and bool(_LEAD_IN.fullmatch(line.text))


def _label_level(depth: int, rank: int) -> int:
    return len(HEADING_LEVELS) + 1 + 3 * depth + rank


def _level(passage: Passage, depth: int) -> int:
    """From 1 for a passage that heads others, or else 0."""
    tag, text, style, _ = passage
    if tag == "p":
        # People make headings by setting a line in bold.
        if not style & BOLD or len(text) > _MAX_LABEL_CHARACTERS or text[-1:] in ".!,;":
            return 0
        tag = "group"
    if tag in _LABEL_RANKS:
        return _label_level(depth, _LABEL_RANKS[tag])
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
