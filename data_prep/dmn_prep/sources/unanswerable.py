"""Questions that a page does not answer, made from those that it does."""

import collections
import dataclasses
import math
import random

from dmn_prep.corpus import Corpus, Question, find_answer
from dmn_prep.document import title_of
from dmn_prep.retrieval.ranking import is_content
from dmn_prep.text.words import words_of

OPENING_CHARACTERS = 1_000  # what a page is about, for finding related ones
MAX_PAGES_A_WORD = 300
# Taking an answer out of a shorter page would leave next to nothing to read.
MIN_PAGE_CHARACTERS = 400


def with_unanswerable(corpus: Corpus, share: float, seed: int) -> Corpus:
    """Adds about `share` of the training and validation questions again, with no answer."""
    rng, added = random.Random(seed), []
    for split in ("train", "valid") if share else ():
        members = [q for q in corpus.questions if q.split == split and q.wants_span]
        related = Related(corpus, {question.page for question in members})
        for question in rng.sample(members, round(share * len(members))):
            ways = [_taken_out(corpus, question), related.moved(question)]
            if possible := [way for way in ways if way]:
                blank = {"answers": (), "answer_starts": (), "support": (), "evidence": ()}
                name = f"{question.id}-unanswerable"
                added.append(dataclasses.replace(rng.choice(possible), id=name, **blank))  # type: ignore[arg-type]
    return Corpus(corpus.pages, corpus.questions + added)


def _taken_out(corpus: Corpus, question: Question) -> Question | None:
    page = corpus.pages[question.page]
    if len(page) < MIN_PAGE_CHARACTERS:
        return None
    places = tuple(place for answer in question.answers for place in find_answer(answer, page))
    return dataclasses.replace(question, hidden=places) if places else None


class Related:
    """Finds the page whose opening has most of a question's rare words, but not its answer."""

    def __init__(self, corpus: Corpus, pages: set[int]) -> None:
        self.corpus, self.having = corpus, collections.defaultdict(list)
        for page in sorted(pages):
            for word in _content(corpus.pages[page][:OPENING_CHARACTERS]):
                self.having[word].append(page)

    def moved(self, question: Question) -> Question | None:
        scores: dict[int, float] = collections.defaultdict(float)
        for word in _content(question.text):
            if len(pages := self.having[word]) <= MAX_PAGES_A_WORD:
                for page in pages:
                    scores[page] += 1 / math.log(1 + len(pages))
        for page in sorted(scores, key=lambda page: -scores[page])[:5]:
            text, own = self.corpus.pages[page], self.corpus.pages[question.page]
            is_other = page != question.page and title_of(text) != (title_of(own) or None)
            if is_other and not any(find_answer(answer, text) for answer in question.answers):
                return dataclasses.replace(question, page=page, page_end=None)
        return None


def _content(text: str) -> list[str]:
    return [word for word in dict.fromkeys(words_of(text.lower(), False)) if is_content(word)]
