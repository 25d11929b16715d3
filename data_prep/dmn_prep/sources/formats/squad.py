"""SQuAD JSON, 1.1 or 2.0. A page is a whole article, its paragraphs joined by a blank line."""

from pathlib import Path
from typing import Any

from dmn_prep.corpus import Corpus, Question, tidy_question
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page
from dmn_prep.sources.formats.answers import category_verdict
from dmn_prep.sources.formats.values import Row, answer_start, load_json, page_title
from dmn_prep.text.layout import as_document

SEPARATOR = "\n\n"


def parse(text: str, path: Path) -> Corpus:
    pages: list[str] = []
    page_numbers: dict[str, int] = {}  # an article given twice must not land in two splits
    questions: list[Question] = []
    for number, article in enumerate(_field(load_json(text, path), "data", list, str(path)), 1):
        place = f"{path}, article {number}"
        paragraphs = _field(article, "paragraphs", list, place)
        contexts = [_field(paragraph, "context", str, place) for paragraph in paragraphs]
        page, offset = SEPARATOR.join(contexts), 0
        if contexts:
            check_page(page, place)
        if page not in page_numbers:
            page_numbers[page] = len(pages)
            pages.append(as_document(page, page_title=page_title(article.get("title"))))
        page_number = page_numbers[page]
        for paragraph, context in zip(paragraphs, contexts, strict=True):
            for item in _field(paragraph, "qas", list, place):
                asked = _field(item, "question", str, place)
                name = str(item.get("id", len(questions) + 1))
                where = f"{path}, question {name}"
                answers, starts = _answers(item, offset, where)
                asked = tidy_question(asked, where)
                questions.append(Question(asked, name, page_number, answers, starts))
            offset += len(context) + len(SEPARATOR)
    return Corpus(pages, questions)


def _answers(asked: Row, offset: int, place: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    if asked.get("is_impossible") is True and not asked.get("answers"):
        return (), ()
    listed = _field(asked, "answers", list, place)
    items = [item for item in listed if _field(item, "text", str, place).strip()]
    if not items:
        return tuple(dict.fromkeys(filter(None, map(category_verdict, listed)))), ()
    given = (answer_start(item.get("answer_start"), place) for item in items)
    starts = tuple(offset + start for start in given if start is not None)
    return tuple(item["text"] for item in items), starts if len(starts) == len(items) else ()


def _field(parent: Any, name: str, kind: type, place: str) -> Any:
    if not isinstance(parent, dict) or not isinstance(parent.get(name), kind):
        expected = "text" if kind is str else "a list"
        raise InputError(f"{place}: {name!r} is missing, or is not {expected}")
    return parent[name]
