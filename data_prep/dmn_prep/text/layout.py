"""The structure of plain text: its paragraphs, headings and list items."""

import itertools
import re
from collections.abc import Iterator

from dmn_prep.document import Block, Document

LINE = re.compile(r"[^\r\n]+")
BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]")
LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s")
FULL_STOPS = tuple(".!?।")
WRAP_WIDTHS = range(30, 133)


def as_document(text: str, page_title: str = "") -> Document:
    """A document is returned as it is. Plain text is never changed, since offsets point into it."""
    if isinstance(text, Document):
        return text
    return Document(text, (Block("paragraph", *span) for span in _paragraphs(text)), page_title)


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """A line break ends a paragraph, heading or item, unless it only wraps the text."""
    breaks = [0, *(match.end() for match in BLANK_LINE.finditer(text)), len(text)]
    for block_start, block_end in itertools.pairwise(breaks):
        lines = [m for m in LINE.finditer(text, block_start, block_end) if not m[0].isspace()]
        if not lines:
            continue
        width = max(len(line[0].rstrip()) for line in lines)
        sentence_a_line = all(line[0].rstrip().endswith(FULL_STOPS) for line in lines)
        start = lines[0].start()
        for line, following in itertools.pairwise(lines):
            if sentence_a_line or not _wraps(line[0].rstrip(), following[0], width):
                yield start, line.end()
                start = following.start()
        yield start, lines[-1].end()


def _wraps(line: str, following: str, width: int) -> bool:
    if LIST_ITEM.match(following):
        return False
    next_word = following.split(maxsplit=1)[0]
    line_is_full = width in WRAP_WIDTHS and len(line) + 1 + len(next_word) > 0.85 * width
    return line_is_full or (next_word[0].islower() and not line.endswith(FULL_STOPS))
