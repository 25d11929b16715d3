"""Many documents, ready for questions: a search picks a few, and each is read as a page is."""

import dataclasses
import itertools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import cachetools
import numpy as np
from tqdm import tqdm

from dmn_jax.answering.answer import Answer, Step, Wanted, make_step
from dmn_jax.answering.decoding import Guess
from dmn_jax.answering.fetching import Fetcher
from dmn_jax.answering.page import Askable, Page
from dmn_prep.cli import note
from dmn_prep.collection.library import Hit, Library
from dmn_prep.corpus import Question
from dmn_prep.document import Block, Document
from dmn_prep.errors import InputError
from dmn_prep.pages import MAX_PAGE_CHARACTERS
from dmn_prep.retrieval.following import onward_words
from dmn_prep.text.answers import exact_match, f1
from dmn_prep.text.words import words_of

MAX_READ, MAX_FOLLOWED = 4, 2  # documents for a question, and for its second step
# A document's share of the best one's score scales its answer's confidence, to the first of these
# powers, and its claim to give the answer, to the second. Chosen on real validation queries.
TRUST_POWER, CLAIM_POWER = 2, 6
SURE_ENOUGH = 0.6  # of the highest claim that the next document could make


class Finding(NamedTuple):
    page: Page
    guess: Guess
    step: Step | None = None  # in another document


class Collection(Askable):
    note = ""

    def __init__(self, fetcher: Fetcher, library: Library) -> None:
        self._fetcher, self.library = fetcher, library
        held = cachetools.LRUCache[Any, Page](MAX_PAGE_CHARACTERS, lambda page: len(page.text))
        self._page = cachetools.cached(held, lock=threading.Lock())(self._open)

    def text_of(self, source: str) -> Document:
        """The text that the offsets of an answer with this `source` point into."""
        return self._page(source, self.library.version(source)).text

    def _open(self, source: str, version: str) -> Page:
        return Page(self._fetcher, self.library.load(source))

    def _answers(self, questions: list[Question], wanted: Wanted) -> list[Answer]:
        self.library.refresh()
        hidden = None if len(questions) > 1 else True
        asked = tqdm(questions, "Answering", leave=False, disable=hidden)
        return [self._answer(question, wanted) for question in asked]

    def _answer(self, question: Question, wanted: Wanted) -> Answer:
        words = words_of(question.text, punctuation=False)
        if not (hits := self.library.search(words, MAX_READ)):
            return _nothing_found(question)
        if not (findings := self._read_likeliest(question, hits)):
            raise InputError("none of the documents that the search found could be read")
        leading = max(findings, key=lambda found: found.guess.wants_more * found.guess.trust)
        if self._fetcher.wants_more(leading.guess):
            findings = [found for found in findings if found is not leading]
            findings += self._follow(question, words, leading)
            findings = [found for found in findings if not self._is_overruled(found, findings)]
        page, guess, step = max(findings, key=self._claim)
        answer = page.answer(question, self._among_rivals(guess, findings), wanted)
        return dataclasses.replace(answer, steps=(step,)) if step else answer

    def _claim(self, finding: Finding) -> float:
        """A reading that asked for more yields to one that got it."""
        guess = finding.guess
        further = guess.trust ** (CLAIM_POWER / TRUST_POWER - 1)
        return self._fetcher.confidence(guess) * further * (1 - guess.wants_more)

    def _is_overruled(self, finding: Finding, findings: list[Finding]) -> bool:
        """A later reading saw the very fact that holds this answer, and preferred another."""
        own = finding.page.text.source, finding.guess.facts[finding.guess.best.fact, 0]
        return any(
            step and (step.source, step.fact.start) == own and self._fetcher.confidence(guess) > 0.5
            for _, guess, step in findings
        )

    def _among_rivals(self, guess: Guess, findings: list[Finding]) -> Guess:
        """Answers that have no word in common cannot both be likely."""
        rivals = (f.guess for f in findings if not f1(f.guess.best.text, [guess.best.text]))
        confidence = self._fetcher.confidence
        total = confidence(guess) + max(map(confidence, rivals), default=0)
        return dataclasses.replace(guess, trust=guess.trust / max(total, 1))

    def _read_likeliest(self, question: Question, hits: list[Hit]) -> list[Finding]:
        """Stops once no later document is likely to do better.

        One that only asks the question too matches best of all, so it is no measure for the others.
        """
        findings: list[Finding] = []
        echoes: list[Finding] = []
        for hit in hits:
            if not findings:
                best = hit
            share = 1.0 if hit is best else hit.score / best.score
            if max(map(self._claim, findings), default=0) > SURE_ENOUGH * share**CLAIM_POWER:
                break
            for page in self._pages([hit]):
                (guess,) = self._fetcher.read(page.indexed, [question])
                found = Finding(page, dataclasses.replace(guess, trust=share**TRUST_POWER))
                (echoes if _only_repeats(found, question) else findings).append(found)
        return findings or echoes

    def _follow(self, question: Question, words: list[str], lead: Finding) -> Iterator[Finding]:
        """Looks for the second step in the same document, and in those that the first names."""
        fetcher, own = self._fetcher, lead.page.text
        yield Finding(lead.page, fetcher.follow(lead.page.indexed, question, lead.guess))
        step = make_step(own, *lead.guess.chosen(own)[0])
        onward = onward_words(words, own, step.fact.start, step.fact.end)
        hits = (h for h in self.library.search(onward, MAX_READ) if h.source != own.source)
        for page in itertools.islice(self._pages(list(hits)), MAX_FOLLOWED):
            joined = _followed_by(page.text, own, step)
            start = len(joined) - len(step.fact.text)
            guess = fetcher.read_again(fetcher.index(joined), question, lead.guess, (start,))
            if there := guess.within(0, len(page.text)):
                yield Finding(page, there, step)
            elif back := guess.within(start, len(joined), step.fact.start):
                yield Finding(lead.page, back)

    def _pages(self, hits: list[Hit]) -> Iterator[Page]:
        for source, _ in hits:
            try:
                yield self._page(source, self.library.version(source))
            except InputError as error:
                note(f"skipped {source}: {str(error).rpartition(f'{source}: ')[2]}")


def _only_repeats(finding: Finding, question: Question) -> bool:
    page, guess, _ = finding
    start, end = guess.facts[guess.best.fact]
    return exact_match(page.text[start:end], [question.text])


def _followed_by(page: Document, other: Document, step: Step) -> Document:
    """The step goes last, under its own heading, so that the page's offsets stay as they are."""
    context = other.context_at(step.fact.start)
    heading = " ".join(dict.fromkeys([context.title, *context.headings[-1:]])).strip()
    start = len(page) + len(heading) + 4
    blocks = [Block("heading", len(page) + 2, start - 2)] * bool(heading)
    blocks.append(Block("paragraph", start, start + len(step.fact.text), (heading,)))
    text = "\n\n".join([page, heading, step.fact.text])
    return Document(text, [*page.blocks, *blocks], page.page_title)


def _nothing_found(question: Question) -> Answer:
    return Answer(
        question.text, None, None, None, 0.0, "", np.zeros((0, 0)), [], [], [], None, "", None
    )
