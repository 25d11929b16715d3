"""Scores over many questions."""

import collections
import itertools
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from dmn_prep.corpus import VERDICTS, Question
from dmn_prep.text.answers import exact_match, f1, normalise

SURE, WRONG_BELOW_F1 = 0.7, 0.5


def prediction(
    question: Question,
    text: str,
    start: int | None,
    end: int | None,
    confidence: float,
    abstains: bool,
) -> dict[str, Any]:
    """The line that `evaluate --predictions` writes, and that the scores below are made from."""
    return {
        "id": question.id,
        "question": question.text,
        "answer": text,
        "start": start,
        "end": end,
        "confidence": confidence,
        "abstains": abstains,
        "expected": question.answers,
        "exact_match": exact_match(text, question.answers),
        "f1": f1(text, question.answers),
    }


def shuffled_exact_match(guesses: Sequence[str], questions: Sequence[Question]) -> float | None:
    """Exact match, in percent, when each question is swapped for another about the same page.

    A model that gives one answer a page, whatever is asked, scores as well as it does unshuffled.
    Pages with a single question are left out.
    """
    by_page = collections.defaultdict(list)
    for number, question in enumerate(questions):
        if question.answers:
            by_page[question.page].append(number)
    rng = random.Random(0)
    matches: list[bool] = []
    for numbers in by_page.values():
        if len(numbers) > 1:
            rng.shuffle(numbers)
            pairs = zip(numbers, numbers[1:] + numbers[:1], strict=True)
            matches += [exact_match(guesses[other], questions[own].answers) for own, other in pairs]
    return percent(matches)


def calibration_error(confidences: list[float], right: list[bool], bins: int = 10) -> float:
    """The gap between confidence and accuracy, averaged over bins of equal width."""
    confidence = np.array(confidences)
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, confidence - np.array(right))).sum() / len(right))


def abstention_scores(lines: list[dict[str, Any]]) -> dict[str, float | None]:
    """What a user sees under the default threshold."""
    unanswerable = [line for line in lines if not line["expected"]]
    sure = [line for line in lines if line["confidence"] >= SURE and not line["abstains"]]
    scores = {
        "declines_unanswerable": percent([line["abstains"] for line in unanswerable]),
        "withholds_right": percent([line["abstains"] for line in lines if line["exact_match"]]),
        "sure_answers": len(sure),
        "sure_but_wrong": percent([line["f1"] < WRONG_BELOW_F1 for line in sure]),
    }
    if unanswerable:
        matches, overlaps = zip(*map(_squad2, lines), strict=True)
        scores |= {"squad2_exact_match": percent(matches), "squad2_f1": percent(overlaps)}
    return scores


def verdict_scores(lines: list[dict[str, Any]]) -> dict[str, float | None]:
    """Of the yes/no questions, how many get a yes or a no, and how many of those are right."""
    asked = [
        line for line in lines if line["expected"] and normalise(line["expected"][0]) in VERDICTS
    ]
    is_decided = [line["answer"] in VERDICTS and not line["abstains"] for line in asked]
    right = [line["exact_match"] for line in itertools.compress(asked, is_decided)]
    return {"yes_no_decided": percent(is_decided), "yes_no_right": percent(right)} if asked else {}


def _squad2(line: dict[str, Any]) -> tuple[bool, float]:
    """SQuAD 2.0's scorer: to abstain is to answer with nothing, which only nothing matches."""
    says_nothing = line["abstains"] or not normalise(line["answer"])
    expects_nothing = not any(map(normalise, line["expected"]))
    if says_nothing or expects_nothing:
        return (agrees := says_nothing == expects_nothing), agrees
    return line["exact_match"], line["f1"]


def percent(values: Sequence[float]) -> float | None:
    return round(100 * sum(map(float, values)) / len(values), 2) if values else None
