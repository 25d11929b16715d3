"""SQuAD JSON. A page is a whole article, its paragraphs joined by a blank line."""

from pathlib import Path
from typing import Any

from dmn_prep.corpus import Corpus, Question, tidy_question
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page
from dmn_prep.sources.formats.values import answer_start, load_json

SEPARATOR = "\n\n"


def parse(text: str, path: Path) -> Corpus:
    pages: list[str] = []
    questions: list[Question] = []
    for article in _field(load_json(text, path), "data", list, str(path)):
        place, contexts, offset = f"{path}, article {len(pages) + 1}", [], 0
        for paragraph in _field(article, "paragraphs", list, place):
            contexts.append(_field(paragraph, "context", str, place))
            for item in _field(paragraph, "qas", list, place):
                asked = _field(item, "question", str, place)
                name = str(item.get("id", len(questions) + 1))
                where = f"{path}, question {name}"
                answers, starts = _answers(_field(item, "answers", list, where), offset, where)
                asked = tidy_question(asked, where)
                questions.append(Question(asked, name, len(pages), answers, starts))
            offset += len(contexts[-1]) + len(SEPARATOR)
        pages.append(SEPARATOR.join(contexts))
        if contexts:
            check_page(pages[-1], place)
    return Corpus(pages, questions)


def _answers(items: list[Any], offset: int, place: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    texts = tuple(_field(item, "text", str, place) for item in items)
    if not texts or not all(map(str.strip, texts)):
        raise InputError(f"{place}: has no answer (SQuAD 2.0's unanswerable ones are not read)")
    given = (answer_start(item.get("answer_start"), place) for item in items)
    starts = tuple(offset + start for start in given if start is not None)
    return texts, starts if len(starts) == len(texts) else ()


def _field(parent: Any, name: str, kind: type, place: str) -> Any:
    if not isinstance(parent, dict) or not isinstance(parent.get(name), kind):
        expected = "text" if kind is str else "a list"
        raise InputError(f"{place}: {name!r} is missing, or is not {expected}")
    return parent[name]
