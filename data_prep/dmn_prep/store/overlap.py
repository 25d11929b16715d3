"""Tells which questions and pages a model has met in training, from hashes of them alone."""

import hashlib
from typing import NamedTuple

import numpy as np

from dmn_prep.corpus import Corpus, Question, answer_class

Fingerprints = np.ndarray  # distinct 64-bit hashes

MIN_PARAGRAPH_CHARACTERS = 200  # a shorter one, such as a heading, may recur by chance


class Overlap(NamedTuple):
    questions: int
    pages: int


def fingerprints(corpus: Corpus) -> Fingerprints:
    hashes = {_of_question(corpus, question) for question in corpus.questions}
    for number in {question.page for question in corpus.questions}:
        hashes.update(_of_paragraphs(corpus.pages[number]))
    return np.array(sorted(hashes), np.uint64)


def overlap(corpus: Corpus, trained_on: Fingerprints) -> Overlap:
    """A page counts if half its paragraphs do, so an excerpt or a light revision is noticed."""
    if not (known := set(trained_on.tolist())):
        return Overlap(0, 0)
    pages = (_of_paragraphs(corpus.pages[n]) for n in {q.page for q in corpus.questions})
    return Overlap(
        sum(_of_question(corpus, question) in known for question in corpus.questions),
        sum(2 * len(paragraphs & known) >= len(paragraphs) for paragraphs in pages),
    )


def describe_overlap(corpus: Corpus, trained_on: Fingerprints) -> str:
    """Empty if there is none."""
    if not any(shared := overlap(corpus, trained_on)):
        return ""
    pages = len({question.page for question in corpus.questions})
    questions = f"{shared.questions:,} of these {len(corpus.questions):,} questions"
    return f"{questions} and {shared.pages:,} of their {pages:,} pages"


def _of_question(corpus: Corpus, question: Question) -> int:
    """Its words and its answer. "Where is Mary?" is the same question only in the same story."""
    story = corpus.page_of(question) if question.support or question.page_end else ""
    return _hash("\n".join([story, *map(answer_class, (question.text, *question.answers[:1]))]))


def _of_paragraphs(page: str) -> set[int]:
    long = [line for line in page.splitlines() if len(line) >= MIN_PARAGRAPH_CHARACTERS]
    return set(map(_hash, long or [page]))


def _hash(text: str) -> int:
    encoded = " ".join(text.split()).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest())
