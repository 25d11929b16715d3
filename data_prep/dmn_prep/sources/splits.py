"""Dividing questions into training, validation and test."""

import collections
import dataclasses
import random
from collections.abc import Callable, Hashable

from dmn_prep.corpus import Question, answer_class

EIGHTY_TEN_TEN = {"train": 0.8, "valid": 0.1, "test": 0.1}


def divide(
    questions: list[Question],
    shares: dict[str, float],
    group: Callable[[Question], Hashable],
    seed: int,
) -> list[Question]:
    """Gives each group of questions, whole, to one split; every split gets at least one group."""
    sizes = collections.Counter(map(group, questions))
    waiting = list(sizes)
    random.Random(seed).shuffle(waiting)
    first, *held_out = shares
    split_of = {}
    for number, split in enumerate(held_out):
        taken, reserved = 0, len(held_out) - number
        while taken < shares[split] * len(questions) and len(waiting) > reserved:
            key = waiting.pop()
            split_of[key] = split
            taken += sizes[key]
    return [dataclasses.replace(q, split=split_of.get(group(q), first)) for q in questions]


def by_page(question: Question) -> Hashable:
    return question.page


def by_question(question: Question) -> Hashable:
    return question.id


def by_wording(question: Question) -> Hashable:
    return answer_class(question.text)
