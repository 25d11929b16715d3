"""Compares answers as SQuAD's scorer does: as strings, without case, punctuation or articles."""

import collections
import re
import string
from collections.abc import Sequence

PUNCTUATION = str.maketrans("", "", string.punctuation)
ARTICLES = re.compile(r"\b(a|an|the)\b")


def normalise(answer: str) -> str:
    return " ".join(ARTICLES.sub(" ", answer.lower().translate(PUNCTUATION)).split())


def exact_match(guess: str, answers: Sequence[str]) -> bool:
    return normalise(guess) in map(normalise, answers)


def f1(guess: str, answers: Sequence[str]) -> float:
    """The best overlap in words with any of the answers."""
    guessed = collections.Counter(normalise(guess).split())
    best = 0.0
    for answer in answers:
        expected = collections.Counter(normalise(answer).split())
        if shared := (guessed & expected).total():
            best = max(best, 2 * shared / (guessed.total() + expected.total()))
    return best
