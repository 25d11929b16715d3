"""The lines of plain text that are clearly headings, and the headings above each block."""

import bisect
import re
from typing import NamedTuple

from dmn_prep.text.wrapping import BULLET, LABELLED, dangles, ends_sentence

RULE = re.compile(r"\s*([-=~^*_+#─═])\1{2,}$")
# Headings that only look the part rank below all that are marked.
CAPITALS, NUMBERED, BARE, LEAD_IN = 20, 30, 40, 50

_MARKED = re.compile(r"(#{1,6}) +(?=\S)|(={2,6}) *(?=[^=\s].*=$)")
_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? +(?=[A-Z])")
_LONGEST_MARKED, _LONGEST_BARE, _MOST_WORDS = 120, 60, 8


class Heading(NamedTuple):
    level: int
    start: int  # of its words in the line
    end: int


class Outline(NamedTuple):
    """The headings that are in force at a place in a document, outermost first."""

    levels: tuple[float, ...] = ()
    headings: tuple[str, ...] = ()

    def above(self, level: float) -> "Outline":
        """With the sections at this level and deeper ended."""
        kept = bisect.bisect_left(self.levels, level)
        if kept == len(self.levels):
            return self
        return Outline(self.levels[:kept], self.headings[:kept])

    def under(self, level: float, heading: str) -> "Outline":
        levels, headings = self.above(level)
        return Outline((*levels, level), (*headings, heading))


def marked_heading(line: str) -> Heading | None:
    """A line such as "## History" or "== History =="."""
    if line[0] not in "#=" or len(line) > _LONGEST_MARKED or not (mark := _MARKED.match(line)):
        return None
    end = len(re.sub(r" #+$|=+$", "", line).rstrip())
    if end <= mark.end() or line.endswith((".", ",")) or dangles(line):  # a script's comment
        return None
    return Heading(len(mark[1] or mark[2]), mark.end(), end)


def is_underlined(line: str, rule: str, opens_group: bool) -> bool:
    fits = abs(len(line) - len(rule)) <= 2
    is_title = len(line) <= _LONGEST_MARKED and any(map(str.isalnum, line))
    return is_title and (fits or (opens_group and not line.endswith((".", ","))))


def bare_level(line: str) -> int | None:
    """The level that an unmarked line would have as a heading, if it could be one."""
    line = line.strip()
    if len(line) > _LONGEST_BARE or line.count(" ") >= _MOST_WORDS or LABELLED.match(line):
        return None
    if ends_sentence(line) or line[-1] in ",;" or dangles(line):
        return None
    if line.endswith(":"):
        return None if BULLET.match(line) else LEAD_IN
    if (number := _SECTION_NUMBER.match(line)) and "." in number[0]:
        return NUMBERED + min(number[1].count("."), 5)
    if not line[0].isupper():
        return None
    return CAPITALS if line.isupper() and sum(map(str.isalpha, line)) > 3 else BARE
