"""Several sources of questions as one corpus, in set proportions."""

import dataclasses
import functools
import operator
import random

from dmn_prep.corpus import Corpus, Question
from dmn_prep.document import title_of
from dmn_prep.errors import InputError

VALID_A_SOURCE = 250
WHOLE_PAGE_CHARACTERS = 3_000  # a shorter page is an excerpt, which its title does not identify


def mix(parts: list[tuple[Corpus, float]], size: int, seed: int) -> Corpus:
    """Draws `size` training questions, repeating a source only once all of it has been drawn.

    No page that one source holds out is trained on in another. There is no test split: a score
    means most on each source's own.
    """
    rng, total = random.Random(seed), sum(weight for _, weight in parts)
    held_out = [_held_out(corpus) for corpus, _ in parts]
    drawn = []
    for number, (corpus, weight) in enumerate(parts):
        barred = set().union(*held_out[:number], *held_out[number + 1 :])
        train = [
            question
            for question in corpus.questions
            if question.split == "train" and barred.isdisjoint(_names(corpus.pages[question.page]))
        ]
        if not train:
            raise InputError(f"--mixture: source {number + 1} has no page that may be trained on")
        rounds, rest = divmod(round(size * weight / total), len(train))
        questions = train * rounds + rng.sample(train, rest) + _validation(corpus, rng)
        drawn.append(_only(corpus, questions))
    return functools.reduce(operator.add, drawn)


def _validation(corpus: Corpus, rng: random.Random) -> list[Question]:
    valid = [question for question in corpus.questions if question.split == "valid"]
    is_labelled = any(question.answers for question in valid)
    return rng.sample(valid, min(VALID_A_SOURCE, len(valid))) if is_labelled else []


def _held_out(corpus: Corpus) -> set[str]:
    pages = (corpus.pages[n] for n in {q.page for q in corpus.questions if q.split != "train"})
    return {n for p in pages for n in (_names(p) if len(p) > WHOLE_PAGE_CHARACTERS else [p])}


def _names(page: str) -> list[str]:
    title = title_of(page).casefold()
    return [page, title] if title else [page]


def _only(corpus: Corpus, questions: list[Question]) -> Corpus:
    numbers = {page: n for n, page in enumerate(sorted({q.page for q in questions}))}
    moved = [dataclasses.replace(q, page=numbers[q.page]) for q in questions]
    return Corpus([corpus.pages[page] for page in numbers], moved)
