"""Finds the quotation marks and brackets that enclose nothing: 5", '90s, or one left unclosed."""

import re

LONGEST_QUOTATION = 1_000

_CLOSER_OF = dict(zip("\"'“‘([«「", "\"'”’)]»」", strict=True))
# An apostrophe inside a word is no mark at all.
_MARK = re.compile(r"[\"'“”‘’()\[\]«»「」](?<!\w['’](?=\w))")
_ELISION = re.compile(r"['‘](?:\d\d(?:s|\b(?!['’]))|(?:tis|twas|em|til|cause|n)\b)", re.IGNORECASE)


def unpaired_marks(text: str) -> set[int]:
    unpaired: set[int] = set()
    waiting: dict[str, list[int]] = {closer: [] for closer in _CLOSER_OF.values()}
    for found in _MARK.finditer(text):
        mark, at = found[0], found.start()
        if _ELISION.match(text, at):
            unpaired.add(at)
        elif mark in _CLOSER_OF and (mark not in waiting or _opens(text, at, bool(waiting[mark]))):
            waiting[_CLOSER_OF[mark]].append(at)
        elif waiting[mark] and at - waiting[mark][-1] <= LONGEST_QUOTATION:
            waiting[mark].pop()
        elif mark in "\"'":  # other closing marks cannot be mistaken for opening ones
            unpaired.add(at)
    return unpaired.union(*waiting.values())


def _opens(text: str, at: int, is_open: bool) -> bool:
    """A straight mark shows which way it faces only by what is on either side."""
    before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
    if before == " ":
        return after not in " .,;:)" or not is_open
    if is_open or before.isdigit():
        return False
    return after != " " and (after.isalnum() or before in "([—–-/:\"'")
