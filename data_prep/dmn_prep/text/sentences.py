"""Finds a page's sentences as character spans, leaving the text untouched."""

import itertools
import re
from collections.abc import Iterator

import sentencex

from dmn_prep.text.layout import as_document
from dmn_prep.text.quotes import LONGEST_QUOTATION, unpaired_marks
from dmn_prep.text.wrapping import WRAP_WIDTHS

# sentencex panics on unusual whitespace and refuses lone surrogates.
UNSAFE = re.compile(r"[^\S ]|[\ud800-\udfff]")
ITEM_NUMBER = re.compile(r" *\d{1,3}(?:\.\d{1,2})*\. +(?=\S)")
STRIDE = 2_000  # sentencex is quadratic in what it is given, so it is given this much at a time


def split_sentences(text: str) -> list[tuple[int, int, int]]:
    """The start, end and block number of each sentence."""
    clean = UNSAFE.sub(" ", text)
    sentences, is_cut_off = [], False
    for number, (kind, start, end, *_) in enumerate(as_document(text).blocks):
        # An item's number ends no sentence. After a long line's "… the formula O", "2." does.
        item = None if is_cut_off else ITEM_NUMBER.match(clean, start, end)
        found = [] if kind == "heading" else _cuts(clean[start:end], len(item[0]) if item else 0)
        edges = [start, *(start + cut for cut in found), end]
        sentences += [(a, b, number) for a, b in itertools.pairwise(edges)]
        is_cut_off = not item and end - start > WRAP_WIDTHS.stop and text[end - 1].isalpha()
    return sentences


def _cuts(block: str, skipped: int) -> Iterator[int]:
    """Where each sentence but the first begins."""
    # sentencex never cuts between two marks that it takes for a pair, however far apart.
    characters, blanked = block, unpaired_marks(block)
    if blanked:
        edges = itertools.pairwise([-1, *sorted(blanked), len(block)])
        characters = " ".join(block[after + 1 : before] for after, before in edges)
    for cut in _boundaries(characters, skipped):
        opens_with_mark = cut - 1 in blanked and block[cut - 2] == " "
        yield cut - opens_with_mark


def _boundaries(block: str, start: int) -> Iterator[int]:
    while start < len(block):
        window = block[start : start + STRIDE + LONGEST_QUOTATION]
        is_last = start + len(window) == len(block)
        found = sentencex.get_sentence_boundaries("en", window)[1:]
        cuts = [at for one in found if (at := one["start_index"]) <= STRIDE or is_last]
        yield from (start + cut for cut in cuts)
        if is_last:
            return
        # A sentence may be longer than any window; then the next begins between two words.
        in_reach = cuts and cuts[-1] > STRIDE // 2
        start += cuts[-1] if in_reach else window.rfind(" ", STRIDE - 50, STRIDE) + 1 or STRIDE
