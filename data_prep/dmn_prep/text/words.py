"""Splits text into words, remembering where each one stands."""

import dataclasses

import numpy as np
import regex

from dmn_prep.shapes import Int
from dmn_prep.text.sentences import split_sentences

# `regex`, unlike `re`, counts Devanagari vowel signs as letters. 1,000 and 3.5 are one word.
WORD = r"(?:[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,63})(?:(?<=\d)[.,]\d[\p{L}\p{N}]{0,15}){0,6}"
PATTERNS = {False: regex.compile(WORD), True: regex.compile(WORD + r"|[\p{P}\p{S}]")}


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
    return PATTERNS[punctuation].findall(text)


def question_words(text: str, punctuation: bool, verbatim: bool = False) -> list[str]:
    """Capitals and the closing mark are dropped, so a question typed without them is the same."""
    return words_of(text if verbatim else text.lower().rstrip("?!. "), punctuation)


def split_words(text: str, punctuation: bool) -> Words:
    numbers: dict[str, int] = {}
    found = [
        (numbers.setdefault(match[0], len(numbers)), *match.span())
        for match in PATTERNS[punctuation].finditer(text)
    ]
    form, start, end = np.array(found, np.int32).reshape(-1, 3).T
    sentence_starts, _, paragraphs = np.array(split_sentences(text), np.int32).reshape(-1, 3).T
    sentence = np.searchsorted(sentence_starts, start, side="right") - 1
    return Words(list(numbers), form, start, end, sentence, paragraphs[sentence])
