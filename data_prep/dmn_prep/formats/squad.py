"""SQuAD JSON. A page is a whole article, its paragraphs joined by a blank line."""

import json
from pathlib import Path
from typing import Any

from dmn_prep.corpus import Corpus, Question, tidy_question
from dmn_prep.errors import InputError

SEPARATOR = "\n\n"


def load_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg})") from None


def parse(text: str, path: Path) -> Corpus:
    document = load_json(text, path)
    pages: list[str] = []
    questions: list[Question] = []
    try:
        for article in document["data"]:
            offset = 0
            for paragraph in article["paragraphs"]:
                for item in paragraph["qas"]:
                    name = str(item.get("id", len(questions) + 1))
                    questions.append(_question(item, name, len(pages), offset, path))
                offset += len(paragraph["context"]) + len(SEPARATOR)
            pages.append(SEPARATOR.join(p["context"] for p in article["paragraphs"]))
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}, article {len(pages) + 1}: not SQuAD's layout: {cause}") from None
    return Corpus(pages, questions)


def _question(item: dict[str, Any], name: str, page: int, offset: int, path: Path) -> Question:
    place, answers = f"{path}, question {name}", item["answers"]
    if not answers or not all(answer["text"].strip() for answer in answers):
        raise InputError(f"{place}: has no answer (SQuAD 2.0's unanswerable ones are not read)")
    located = all("answer_start" in answer for answer in answers)
    return Question(
        tidy_question(item["question"], place),
        id=name,
        page=page,
        answers=tuple(answer["text"] for answer in answers),
        answer_starts=tuple(offset + answer["answer_start"] for answer in answers if located),
    )
