"""bAbI text. A page is one story's statements; each question sees those before it."""

import io
import re
from pathlib import Path

from dmn_prep.corpus import Corpus, Question, tidy_question
from dmn_prep.errors import InputError

# The first statement, perhaps below a title. A table's header would have separators.
OPENING = re.compile(r"\s*+(?:[^\t,;|\r\n]+[\r\n]+){0,3}?1[ \xa0]")


def parse(text: str, path: Path) -> Corpus:
    stories: list[io.StringIO] = []
    questions: list[Question] = []
    statement_starts: dict[str, int] = {}
    for line_number, line in enumerate(io.StringIO(text.replace("\xa0", " "), newline=None), 1):
        number, _, content = line.strip().partition(" ")
        if not number or (not stories and number != "1"):
            continue
        place = f"{path}, line {line_number}"
        if not number.isdigit():
            raise InputError(f"{place}: a bAbI line starts with its number")
        if number == "1":
            stories.append(io.StringIO())
            statement_starts = {}
        if "\t" not in content:
            if content.endswith("?") or "? " in content:
                raise InputError(f"{place}: a question needs a tab before its answer")
            statement_starts[number] = stories[-1].tell()
            stories[-1].write(content.strip() + "\n")
            continue
        question, answer, support, *_ = *content.split("\t"), ""
        if not stories[-1].tell() or not answer.strip():
            raise InputError(f"{place}: a question needs statements before it, and an answer")
        if unknown := [n for n in support.split() if n not in statement_starts]:
            raise InputError(f"{place}: supporting fact {unknown[0]} is not an earlier statement")
        questions.append(
            Question(
                tidy_question(question, place),
                id=str(len(questions) + 1),
                page=len(stories) - 1,
                answers=(answer.strip(),),
                support=tuple(statement_starts[n] for n in support.split()),
                page_end=stories[-1].tell(),
            )
        )
    return Corpus([story.getvalue() for story in stories], questions)
