"""A templated question, before it has a place in a corpus."""

import random
import re
from typing import NamedTuple

from dmn_prep.corpus import Question
from dmn_prep.document import Document

MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
DATE = rf"(?:\d{{1,2}} {MONTH} \d{{4}}|{MONTH} \d{{1,2}}, \d{{4}})"


class Asked(NamedTuple):
    text: str
    place: tuple[int, int] | None = None  # the answer, or what decides the verdict; else none
    verdict: str = ""
    lead: tuple[int, int] | None = None  # the first step, if it takes two

    def as_question(self, page: str, number: int, name: str) -> Question:
        text = " ".join(self.text.split())
        if not self.place:
            return Question(text, name, number)
        if self.verdict:
            return Question(text, name, number, (self.verdict,), evidence=(self.place,))
        answer, evidence = page[slice(*self.place)], (self.lead, self.place) if self.lead else ()
        return Question(text, name, number, (answer,), self.place[:1], evidence=evidence)


def subject_of(document: Document) -> str:
    """The title as a question would have it: "Mercury", for "Mercury (planet)"."""
    return re.sub(r" \(.*", "", document.page_title)


def some[T](items: list[T], count: int, rng: random.Random) -> list[T]:
    return rng.sample(items, min(count, len(items)))
