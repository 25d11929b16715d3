"""What lets a fact be read out of its place: the page's title, and the headings above it."""

import numpy as np

from dmn_prep.arrays import ABSENT
from dmn_prep.document import Document
from dmn_prep.shapes import Int
from dmn_prep.text.layout import heading_name
from dmn_prep.text.words import Words, words_of

NO_BLOCK = -1  # the `paragraph` of a title that the text itself lacks
MAX_TITLE_WORDS = 16
CLOSING_MARKS = frozenset(".:;!?…\"”'’")


def with_context(words: Words, document: Document) -> Words:
    """Adds words that cover no characters: the title, and a mark to close each bare line."""
    if not len(words.form):
        return words
    numbers = {form: number for number, form in enumerate(words.forms)}
    last = np.flatnonzero(np.diff(words.paragraph, append=ABSENT))
    bare = np.array([n for n in last if words.forms[words.form[n]] not in CLOSING_MARKS], int)
    marks = [":" if document.blocks[n].kind == "heading" else "." for n in words.paragraph[bare]]
    title = words_of(_unwritten_title(document), True)[:MAX_TITLE_WORDS]
    title += [":"] * bool(title)

    def insert(array: np.ndarray, in_title: int, at_marks: np.ndarray) -> np.ndarray:
        return np.insert(np.insert(array, bare + 1, at_marks), 0, [in_title] * len(title))

    form = insert(words.form, 0, np.array([numbers.setdefault(m, len(numbers)) for m in marks]))
    form[: len(title)] = [numbers.setdefault(word, len(numbers)) for word in title]
    sentence = words.sentence + bool(title)
    return Words(
        list(numbers),
        form,
        insert(words.start, 0, words.end[bare]),
        insert(words.end, 0, words.end[bare]),
        insert(sentence, 0, sentence[bare]),
        insert(words.paragraph, NO_BLOCK, words.paragraph[bare]),
    )


def parents(document: Document, block: Int[np.ndarray, " F"]) -> Int[np.ndarray, " F"]:
    """For each fact, the fact that is the nearest heading above it, or the title, or ABSENT."""
    root = 0 if block[0] == NO_BLOCK else ABSENT
    latest: dict[str, int] = {}
    found = np.full(len(block), ABSENT)
    for fact, number in enumerate(block.tolist()):
        if number != NO_BLOCK:
            kind, start, end, headings, *_ = document.blocks[number]
            found[fact] = next((latest[h] for h in reversed(headings) if h in latest), root)
            if kind == "heading":
                latest[heading_name(document[start:end])] = fact
    return found


def _unwritten_title(document: Document) -> str:
    headings = (
        heading_name(document[b.start : b.end]) for b in document.blocks if b.kind == "heading"
    )
    return "" if document.page_title in headings else document.page_title
