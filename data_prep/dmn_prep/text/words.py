"""Splits text into words, remembering where each one stands."""

import dataclasses
import itertools

import numpy as np
import regex

from dmn_prep.shapes import Int
from dmn_prep.text.hyphens import without, word_breaks
from dmn_prep.text.layout import as_document
from dmn_prep.text.sentences import split_sentences

# `regex`, unlike `re`, counts Devanagari vowel signs as letters. 1,000 and 3.5 are one word.
WORD = r"(?:[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,63})(?:(?<=\d)[.,]\d[\p{L}\p{N}]{0,15}){0,6}"
PATTERNS = {False: regex.compile(WORD), True: regex.compile(WORD + r"|[\p{P}\p{S}]")}
APOSTROPHES, CONTRACTIONS = ("'", "’"), ("s", "t", "re", "ve", "m", "ll", "d")


@dataclasses.dataclass(frozen=True)
class Words:
    """A page's words. Work on spellings is done once for each distinct one, its form."""

    forms: list[str]
    form: Int[np.ndarray, " words"]
    start: Int[np.ndarray, " words"]
    end: Int[np.ndarray, " words"]
    sentence: Int[np.ndarray, " words"]
    paragraph: Int[np.ndarray, " words"]


def words_of(text: str, punctuation: bool) -> list[str]:
    return PATTERNS[punctuation].findall(without(text, word_breaks(text)))


def question_words(text: str, punctuation: bool, verbatim: bool = False) -> list[str]:
    """Capitals and the closing mark are dropped, so a question typed without them is the same."""
    return words_of(text if verbatim else _as_typed(text), punctuation)


def _as_typed(question: str) -> str:
    return question.lower().rstrip("?!. ")


def as_running_text(words: list[str], is_spaced: list[bool]) -> list[str]:
    """Each word as a tokenizer of byte pairs would meet it: after its space, and "'s" in one."""
    spelt = [" " * space + word for word, space in zip(words, is_spaced, strict=True)]
    for number, word in enumerate(spelt[:-1]):
        if word in APOSTROPHES and spelt[number + 1] in CONTRACTIONS:
            spelt[number : number + 2] = "", "'" + spelt[number + 1]
    return spelt


def spaces_before(text: str, punctuation: bool) -> list[bool]:
    """For each of `question_words`."""
    text = " " + _as_typed(text)
    text = without(text, word_breaks(text))
    return [text[match.start() - 1] == " " for match in PATTERNS[punctuation].finditer(text)]


def split_words(text: str, punctuation: bool) -> Words:
    """A word broken by a line-end hyphen has the whole word's form, and covers both its parts."""
    document = as_document(text)
    spans = np.array(split_sentences(document), np.int32).reshape(-1, 3)
    sentence_starts, sentence_ends, paragraphs = spans.T
    last_of_block = {block.end - 1 for block in document.blocks}
    breaks = [span for span in word_breaks(text) if span[0] not in last_of_block]
    joined = without(text, breaks)
    found = [match.span() for match in PATTERNS[punctuation].finditer(joined)]
    joined_spans = np.array(found, np.int32).reshape(-1, 2)
    start, last = _before_joining(joined_spans - np.array([[0, 1]], np.int32), breaks).T
    sentence = np.searchsorted(sentence_starts, start, side="right") - 1
    in_block = start < np.pad(sentence_ends, (0, 1))[sentence]  # rules and headings' marks are not
    numbers: dict[str, int] = {}
    form = [
        numbers.setdefault(joined[first:stop], len(numbers))
        for first, stop in itertools.compress(found, in_block.tolist())
    ]
    start, end, sentence = start[in_block], last[in_block] + 1, sentence[in_block]
    return Words(
        list(numbers), np.array(form, np.int32), start, end, sentence, paragraphs[sentence]
    )


def _before_joining(
    offsets: Int[np.ndarray, "words 2"], breaks: list[tuple[int, int]]
) -> Int[np.ndarray, "words 2"]:
    starts, ends = np.array([(0, 0), *breaks], np.int32).T
    removed = np.cumsum(ends - starts, dtype=np.int32)
    return offsets + removed[np.searchsorted(ends - removed, offsets, side="right") - 1]
