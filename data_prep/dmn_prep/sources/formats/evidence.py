"""Finding where in a page the passages stand that a row quotes as its evidence."""

import array
import bisect
import functools
import re
import unicodedata
from typing import Any, NamedTuple

from dmn_prep.sources.formats.printed import unpack

WORD = re.compile(r"[^\W_]+")
CLOSING_MARKS = re.compile(r"[^\w\s]{0,3}")


class Letters(NamedTuple):
    """A text's words run together in plain lower case, and the way back from there."""

    text: str
    word_ends: "array.array[int]"  # in `text`
    page_starts: "array.array[int]"
    page_ends: "array.array[int]"


def quotations(cell: Any) -> list[str]:
    """Files use this column for other things too, such as numbers, and those are passed over."""
    value = unpack(cell)
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and any(map(str.isalpha, item))]


class EvidenceFinder:
    def __init__(self, page: str) -> None:
        self.page = page

    def find(self, quotation: str) -> tuple[int, int] | None:
        """Its first place as written, or else that of its bare letters and digits."""
        if (start := self.page.find(quotation)) >= 0:
            return start, start + len(quotation)
        wanted, letters = _letters(quotation).text, self.letters
        if not wanted or (found := letters.text.find(wanted)) < 0:
            return None
        first = bisect.bisect_right(letters.word_ends, found)
        last = bisect.bisect_left(letters.word_ends, found + len(wanted))
        marks = CLOSING_MARKS.match(self.page, letters.page_ends[last])
        assert marks
        return letters.page_starts[first], marks.end()

    @functools.cached_property
    def letters(self) -> Letters:
        return _letters(self.page)


def _letters(text: str) -> Letters:
    words, length = [], 0
    word_ends, page_starts, page_ends = array.array("i"), array.array("i"), array.array("i")
    for word in WORD.finditer(text):
        words.append("".join(WORD.findall(unicodedata.normalize("NFKD", word[0]))).casefold())
        length += len(words[-1])
        word_ends.append(length)
        page_starts.append(word.start())
        page_ends.append(word.end())
    return Letters("".join(words), word_ends, page_starts, page_ends)
