"""Finds the hyphens that only break a word at the end of a line."""

import re
from collections import Counter

_BREAK = re.compile(r"[-‐][ \t]{0,9}[\r\n]\s{0,40}(?=[^\W\d_])|\xad\s{0,40}(?=[^\W\d_])")
_LETTERS = re.compile(r"[^\W\d_]{0,40}")
_WORD_OR_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_INNER_HYPHEN = re.compile(r"-\w")
_OPEN_COMPOUNDS = frozenset(
    "all best better double eighty fifty first forty full half high ill ninety non second self "
    "seventy single sixty third thirty three twenty two well year".split()
)
_CLOSE_COMPOUNDS = frozenset(
    "and based born called class century free known level like made old owned range related "
    "scale speaking specific style term".split()
)
_ENDINGS = frozenset("er est ly ing ness ish ow owed ows way".split())  # "high-er", "all-ow"


def word_breaks(text: str) -> list[tuple[int, int]]:
    """The spans, each a hyphen and the line break after it, without which words are whole."""
    breaks = list(_BREAK.finditer(text))
    if not breaks:
        return []
    parts = [(_letters_before(text, b.start()), _letters_from(text, b.end())) for b in breaks]
    elsewhere = Counter(_WORD_OR_COMPOUND.findall(text.lower()))
    elsewhere.subtract(part.lower() for pair in parts for part in pair)
    spelt = [_spelt_whole(head, tail, elsewhere) for head, tail in parts]
    # Many programs break lines only at the hyphens that words have anyway.
    breaks_words = spelt.count(False) < 3 * spelt.count(True) + 3
    return [
        found.span()
        for found, (head, tail), is_whole in zip(breaks, parts, spelt, strict=True)
        if (head and found[0][0] == "\xad")
        or is_whole
        or (is_whole is None and breaks_words and _seems_whole(found, head, tail, elsewhere))
    ]


def without(text: str, spans: list[tuple[int, int]]) -> str:
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _letters_from(text: str, start: int) -> str:
    letters = _LETTERS.match(text, start)
    return letters[0] if letters else ""


def _letters_before(text: str, end: int) -> str:
    return _letters_from(text[max(end - 40, 0) : end][::-1], 0)[::-1]


def _spelt_whole(head: str, tail: str, elsewhere: Counter[str]) -> bool | None:
    """Whether the page writes the two parts as one word, if it has them together at all."""
    whole, compound = elsewhere[f"{head}{tail}".lower()], elsewhere[f"{head}-{tail}".lower()]
    return whole >= compound if head and max(whole, compound) > 0 else None


def _seems_whole(found: re.Match[str], head: str, tail: str, elsewhere: Counter[str]) -> bool:
    if len(head) < 2 or (tail[:1].isupper() and not (head + tail).isupper()):
        return False  # "x-ray", "Anglo-Saxon"
    before, after = found.start() - len(head), found.end() + len(tail)
    if found.string[before - 1 : before] == "-" or _INNER_HYPHEN.match(found.string, after):
        return False  # "state-of-the-art"
    head, tail = head.lower(), tail.lower()
    if tail in _CLOSE_COMPOUNDS or (head in _OPEN_COMPOUNDS and tail not in _ENDINGS):
        return False
    return not all(len(part) > 3 and elsewhere[part] > 0 for part in (head, tail))
