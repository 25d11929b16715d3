"""Compares answers as SQuAD's scorer does: as strings, without case, punctuation or articles."""

import collections
import random
import re
import string
from collections.abc import Sequence

from dmn_prep.corpus import Question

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


def shuffled_exact_match(guesses: Sequence[str], questions: Sequence[Question]) -> float | None:
    """Exact match, in percent, when each question is swapped for another about the same page.

    A model that gives one answer a page, whatever is asked, scores as well as it does unshuffled.
    Pages with a single question are left out.
    """
    by_page = collections.defaultdict(list)
    for number, question in enumerate(questions):
        by_page[question.page].append(number)
    rng = random.Random(0)
    matches: list[bool] = []
    for numbers in by_page.values():
        if len(numbers) > 1:
            rng.shuffle(numbers)
            pairs = zip(numbers, numbers[1:] + numbers[:1], strict=True)
            matches += [exact_match(guesses[other], questions[own].answers) for own, other in pairs]
    return percent(matches) if matches else None


def has_loss(loss: float, is_right: bool) -> bool:
    """A loss of 0 means that the model could not have given the answer, unless it did."""
    return loss > 0 or is_right


def merit(metrics: dict[str, float]) -> tuple[float, float]:
    """Orders epochs, seeds and trials, by validation alone."""
    return metrics["valid_exact_match"], -metrics["valid_loss"]


def percent(values: Sequence[float]) -> float:
    return round(100 * sum(map(float, values)) / len(values), 2)
