"""The arrays that stand for pages and for questions, in memory and on disk alike."""

import enum
from typing import NamedTuple

import numpy as np

from dmn_prep.shapes import Bool, Float, Int

ABSENT = -1  # pads every array of positions, and marks a missing target
LOST = -2  # a supporting fact that is not among those read


class Form(enum.IntEnum):
    """How a token's word is written: the capitals that lower-case tokens lose."""

    NONE = 0  # padding, and tokens that cover no characters
    LOWER = 1
    CAPITAL = 2
    UPPER = 3
    YEAR = 4
    NUMBER = 5
    MARK = 6
    CONTINUATION = 7  # a word's second or later piece


class Kind(enum.IntEnum):
    """The answers that are not spans."""

    NONE = 0  # the page does not say
    YES = 1
    NO = 2
    MORE = 3  # what was read leads to the answer, but does not hold it


class Tokens(NamedTuple):
    """The tokens of one page, or of many end to end, and the facts that they form."""

    token: Int[np.ndarray, " tokens"]
    stem: Int[np.ndarray, " tokens"]  # numbered within the page
    rarity: Float[np.ndarray, " tokens"]  # the stem's IDF in the page, from 0 to 1
    form: Int[np.ndarray, " tokens"]
    start: Int[np.ndarray, " tokens"]  # the word's characters in the page
    end: Int[np.ndarray, " tokens"]
    fact_start: Int[np.ndarray, " facts"]
    fact_length: Int[np.ndarray, " facts"]


class Examples(NamedTuple):
    """Questions, each pointing at the facts chosen for it."""

    facts: Int[np.ndarray, "N F"]  # in page order
    relevance: Float[np.ndarray, "N F R"]  # the ranking's signals; R is 0 without ranking
    question: Int[np.ndarray, "N Q"]
    question_stem: Int[np.ndarray, "N Q"]  # ABSENT if the page lacks it
    question_rarity: Float[np.ndarray, "N Q"]  # 0 for function words
    size: Int[np.ndarray, "N 3"]  # tokens, facts, question tokens
    answer: Int[np.ndarray, " N"]  # in a vocabulary of whole words; with pieces, a `Kind`
    span: Int[np.ndarray, "N 2"]  # first and last token, counted through the chosen facts
    support: Int[np.ndarray, "N S"]  # counted among the chosen facts
    answer_kept: Bool[np.ndarray, " N"]
    answer_found: Bool[np.ndarray, " N"]  # in the whole page


def stack(examples: list[Examples]) -> Examples:
    """Joins examples into one set of arrays, padded to the widest."""
    return Examples(*(_pad_and_join(column) for column in zip(*examples, strict=True)))


def _pad_and_join(arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    first = arrays[0]
    if first.ndim == 1:
        return np.concatenate(arrays)
    shape = (sum(map(len, arrays)), max(array.shape[1] for array in arrays), *first.shape[2:])
    joined = np.full(shape, 0 if first.dtype.kind == "f" else ABSENT, first.dtype)
    row = 0
    for array in arrays:
        joined[row : row + len(array), : array.shape[1]] = array
        row += len(array)
    return joined


def ranges(starts: np.ndarray, lengths: np.ndarray) -> Int[np.ndarray, " total"]:
    """The runs start, start + 1, ... of the given lengths, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
