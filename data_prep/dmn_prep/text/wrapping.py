"""Tells lines that only wrap a paragraph from lines that each say something of their own."""

import itertools
import re
from collections.abc import Iterator, Sequence

BULLET = re.compile(r"\s*(?:[-*+•◦▪‣●○■□☐☑☒·]|\d{1,2}[.)]|\[[ xX]\])\s")
LABELLED = re.compile(r"\s*\w[^:.,]{0,40}(?::\s| = )|\[\d\d?:\d\d|\s*\S.{0,60}?(?:\t| {4}| \| )")
WRAP_WIDTHS = range(20, 133)

_FULL_STOPS = tuple(".!?।。！？")
_CLOSERS = "\"'”’)]*_"
_INNER_STOP = re.compile(r"(?:[a-z]{3}|\d{4}|\))[.!?][\"”)]? +[\"“]?[A-Z]")
_LATER_NUMBER = re.compile(r"\s*(?:[2-9]|\d\d)[.)]")
_CITATIONS = re.compile(r"(?:\[[\w ]+\])+$")
_NEVER_LAST = frozenset(
    "a an the of and or but to with for from by at in into as is are was were has have had that "
    "which who whose its their his than between".split()
)
_USUALLY_FIRST = frozenset("The A An It This These There We He She They You In Our".split())
_NARROW, _WRAPPED_ITEM, _WIDE = 30, 45, 55


def ends_sentence(line: str) -> bool:
    if line.endswith("]"):
        line = _CITATIONS.sub("", line[-60:])
    return line.rstrip(_CLOSERS).endswith(_FULL_STOPS)


def dangles(line: str) -> bool:
    """Whether a line stops where no sentence or list item could."""
    return line.rpartition(" ")[2] in _NEVER_LAST or (
        line[-1] in "-‐\xad" and line[-2:-1].isalpha()
    )


def continues(line: str, following: str) -> bool:
    """Whether a line break that was put in on purpose, as <br> is, falls inside a sentence."""
    if BULLET.match(following) or (LABELLED.match(line) and LABELLED.match(following)):
        return False
    is_cut_off = len(line) > _WIDE and not ends_sentence(line)
    return is_cut_off or dangles(line) or line.endswith(",") or following[0].islower()


def full_lines(lines: Sequence[str]) -> list[bool]:
    """For each line but the last, whether it has next to no room for the word that follows."""
    width = sorted(map(len, lines))[len(lines) * 9 // 10]  # a stray long line sets no width
    if width not in WRAP_WIDTHS or (width < _NARROW and len(lines) < 4):
        return [False] * (len(lines) - 1)
    return [
        len(line) + 1 + len(following.split(maxsplit=1)[0]) > 0.85 * width
        for line, following in itertools.pairwise(lines)
    ]


def unwrap(lines: Sequence[str], full: Sequence[bool], spaced: bool = False) -> Iterator[range]:
    """The lines of each paragraph or item. No line is blank or ends in a space.

    Lines that are `spaced` have blank ones between them, so it takes more to join them.
    """
    first, in_list = 0, False
    for last, line in enumerate(lines):
        if first == last:
            in_list = in_list or bool(BULLET.match(line))
        if last < len(full) and _may_run_on(line, lines[last + 1], full[last], spaced, in_list):
            continue
        if first == last or _is_prose(lines[first : last + 1], all(full[first:last])):
            yield range(first, last + 1)
        else:
            yield from _items(lines, first, last + 1)
        first = last + 1


def _may_run_on(line: str, following: str, is_full: bool, spaced: bool, in_list: bool) -> bool:
    if BULLET.match(following):
        # In "… until May\n12. Then …" the number ends a sentence; it begins no list.
        is_cut_off = is_full and line[-1].isalpha()
        return is_cut_off and not in_list and bool(_LATER_NUMBER.match(following))
    if dangles(line):
        return is_full or not spaced or line[-1] == "-"
    if LABELLED.match(following) and LABELLED.match(line):
        return False
    next_word = following.split(maxsplit=1)[0]
    if ends_sentence(line):
        return is_full
    if next_word in _USUALLY_FIRST and line[-1] not in ",;:":
        return False
    return is_full or (not spaced and (next_word[0].islower() or _hangs(line, following)))


def _is_prose(lines: Sequence[str], all_full: bool) -> bool:
    """A list's lines may be equally long, but they do not break and stop as prose does."""
    breaks = [(a, b.lstrip()) for a, b in itertools.pairwise(lines) if not ends_sentence(a)]
    if not breaks:
        return False
    is_closed = ends_sentence(lines[-1]) or lines[-1].endswith(":")
    dangling = sum(dangles(line) or line.endswith(",") for line, _ in breaks)
    runs_on = dangling or any(following[0].islower() for _, following in breaks)
    if all_full and len(lines[0]) >= _WIDE:
        has_clauses = len(breaks) > 1 and any(", " in line for line in lines)
        if (runs_on and (is_closed or has_clauses)) or (is_closed and len(breaks) <= 2):
            return True
    inner_stops = sum(bool(_INNER_STOP.search(line)) for line in lines)
    if not runs_on:
        return len(breaks) <= 2 and is_closed and (inner_stops > 0 or len(lines) == 2)
    return 4 * (dangling + inner_stops) + 2 * is_closed >= len(breaks)


def _items(lines: Sequence[str], start: int, stop: int) -> Iterator[range]:
    first = start
    are_capitalised = 2 * sum(line[0].islower() for line in lines[start:stop]) <= stop - start
    for number in range(start + 1, stop):
        above, line = lines[number - 1], lines[number]
        wraps = are_capitalised and line[0].islower() and len(above) > _WRAPPED_ITEM
        if not (wraps or dangles(above) or _hangs(lines[first], line)):
            yield range(first, number)
            first = number
    yield range(first, stop)


def _hangs(item: str, line: str) -> bool:
    """Whether `line` is indented to start under the text of a bulleted `item`."""
    bullet = line[0] == " " and BULLET.match(item)
    return bool(bullet and len(line) - len(line.lstrip()) == bullet.end())
