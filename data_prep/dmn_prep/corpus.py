"""Pages and questions as text: what every file format is read into."""

import dataclasses
import random
import re
import string

from dmn_prep.errors import InputError
from dmn_prep.files import digest

MAX_QUESTION_CHARACTERS = 1_000
VERDICTS = ("yes", "no")
HASHED = ("text", "id", "page", "answers", "answer_starts", "support", "page_end", "split")


@dataclasses.dataclass(frozen=True)
class Question:
    """All positions are character offsets into the page."""

    text: str
    id: str = ""
    page: int = 0
    answers: tuple[str, ...] = ()  # training uses the first; none if the page does not say
    answer_starts: tuple[int, ...] = ()  # one for each answer, where the data gives them
    support: tuple[int, ...] = ()  # a position in each supporting fact, in reasoning order
    page_end: int | None = None  # a story's question sees only what came before it
    split: str | None = None
    evidence: tuple[tuple[int, int], ...] = ()  # the stretches that the data says bear on it
    hidden: tuple[tuple[int, int], ...] = ()  # stretches taken out, to leave it with no answer

    @property
    def wants_span(self) -> bool:
        """Whether its answer should stand in the page, as a yes, a no or no answer need not."""
        is_verdict = not self.answer_starts and {a.lower() for a in self.answers} <= set(VERDICTS)
        return not is_verdict

    @property
    def task(self) -> int | None:
        """Which of the built-in bAbI tasks it is from."""
        match = re.fullmatch(r"task(\d+)-(?:train|test)-\d+", self.id)
        return int(match[1]) if match else None


@dataclasses.dataclass(frozen=True)
class Corpus:
    pages: list[str]
    questions: list[Question]

    def __add__(self, other: "Corpus") -> "Corpus":
        numbers = {page: number for number, page in enumerate(self.pages)}
        pages = list(self.pages)
        for page in other.pages:
            if numbers.setdefault(page, len(pages)) == len(pages):
                pages.append(page)
        moved = [dataclasses.replace(q, page=numbers[other.pages[q.page]]) for q in other.questions]
        return Corpus(pages, self.questions + moved)

    def page_of(self, question: Question) -> str:
        """As much of its page as the question may see."""
        page = self.pages[question.page]
        return page if question.page_end is None else page[: question.page_end]

    def hash(self) -> str:
        """Identifies the data in a run's manifest, so what goes into it can never change."""
        return digest(self.pages, [{n: getattr(q, n) for n in HASHED} for q in self.questions])

    def sample(self, count: int, seed: int) -> "Corpus":
        count = min(count, len(self.questions))
        return Corpus(self.pages, random.Random(seed).sample(self.questions, count))

    def as_split(self, split: str) -> "Corpus":
        return Corpus(self.pages, [dataclasses.replace(q, split=split) for q in self.questions])


def tidy_question(text: str, place: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{place}: a question must be a string, not {type(text).__name__}")
    text = " ".join(text.split())
    if not any(character.isalnum() for character in text):
        raise InputError(f"{place}: the question is empty")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"{place}: the question is over {MAX_QUESTION_CHARACTERS:,} characters")
    return text


def answer_class(answer: str, cased: bool = False) -> str:
    """The vocabulary entry that stands for an answer."""
    return " ".join((answer if cased else answer.lower()).split()).strip(string.punctuation + " ")


def find_answer(answer: str, page: str) -> list[tuple[int, int]]:
    """Every place where the answer stands as whole words, whatever its case and line breaks."""
    pattern = r"\s+".join(map(re.escape, answer.split()))
    return [m.span() for m in re.finditer(rf"(?<!\w){pattern}(?!\w)", page, re.IGNORECASE)]
