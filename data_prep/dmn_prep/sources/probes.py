"""Validation questions asked as users ask them, on short pages and wrong ones, to calibrate on."""

import dataclasses
import random
from collections.abc import Iterable

from dmn_prep.config import PROBES
from dmn_prep.corpus import Corpus, Question

EXCERPT_PARAGRAPHS = (1, 2, 4, 8)
MIN_UNANSWERABLE = 50  # fewer cannot teach when to abstain


def teaches_abstention(questions: Iterable[Question]) -> bool:
    return sum(q.split == "valid" and not q.answers for q in questions) >= MIN_UNANSWERABLE


def with_probes(corpus: Corpus) -> Corpus:
    """Adds each validation question on its own page and on another; half of them on excerpts."""
    valid = [question for question in corpus.questions if question.split == "valid"]
    if len({question.page for question in valid}) < 2:
        return corpus
    rng = random.Random(0)
    excerpts: dict[str, int] = {}
    probes = []
    for number, question in enumerate(valid + mismatch(valid)):
        if number % 2 and (excerpt := _excerpt(corpus.pages[question.page], question, rng)):
            page = len(corpus.pages) + excerpts.setdefault(excerpt, len(excerpts))
            question = dataclasses.replace(question, page=page, answer_starts=())
        probes.append(dataclasses.replace(question, split=PROBES))
    return Corpus([*corpus.pages, *excerpts], corpus.questions + probes)


def mismatch(questions: list[Question]) -> list[Question]:
    """Each question, with no answer, put to another of the questions' pages."""
    pages = sorted({question.page for question in questions})
    position, rng = {page: n for n, page in enumerate(pages)}, random.Random(0)
    return [
        Question(q.text, q.id, pages[position[q.page] - rng.randrange(1, len(pages))])
        for q in questions
    ]


def _excerpt(page: str, question: Question, rng: random.Random) -> str | None:
    """A few paragraphs, the answer's among them; None if its place is not known."""
    if question.support or (question.answers and not question.answer_starts):
        return None
    paragraphs = page.split("\n\n")
    if question.answers:
        inside = page.count("\n\n", 0, question.answer_starts[0])
    else:
        inside = rng.randrange(len(paragraphs))
    count = rng.choice(EXCERPT_PARAGRAPHS)
    first = inside - inside % count
    excerpt = "\n\n".join(paragraphs[first : first + count])
    return excerpt if any(map(str.isalnum, excerpt)) else None
