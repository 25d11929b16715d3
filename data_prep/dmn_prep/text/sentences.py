"""Finds a page's sentences as character spans, leaving the text untouched."""

import re

import sentencex

from dmn_prep.text.layout import as_document

# sentencex panics on unusual whitespace and refuses lone surrogates.
UNSAFE = re.compile(r"[^\S ]|[\ud800-\udfff]")


def split_sentences(text: str) -> list[tuple[int, int, int]]:
    """The start, end and block number of each sentence."""
    clean = UNSAFE.sub(" ", text)
    return [
        (start + found["start_index"], start + found["end_index"], number)
        for number, (_, start, end, *_) in enumerate(as_document(text).blocks)
        for found in sentencex.get_sentence_boundaries("en", clean[start:end])
    ]
