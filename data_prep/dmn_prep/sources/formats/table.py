"""A table of questions, in our own columns or in those of another tool."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from pathlib import Path

from dmn_prep.corpus import Corpus, Question, tidy_question
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page, load_page
from dmn_prep.sources.formats import hotpot
from dmn_prep.sources.formats.answers import (
    Answer,
    answer_as_written,
    answer_columns,
    read_answers,
    texts_and_starts,
)
from dmn_prep.sources.formats.evidence import EvidenceFinder, quotations
from dmn_prep.sources.formats.values import Row, is_blank, page_title, text_of
from dmn_prep.text.layout import as_document

PAGE_COLUMNS = ("page", "page_file", "context", "passage")  # the first that is filled counts
NO_PAGE = "(none)"  # for questions that will be put to a collection
OTHER_ID_COLUMNS = ("qid", "_id", "question_id")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclasses.dataclass
class Entry:
    """A question whose answers may come in several rows."""

    question: Question
    answers: list[Answer] = dataclasses.field(default_factory=list)
    evidence: list[tuple[int, int]] = dataclasses.field(default_factory=list)

    def finished(self) -> Question:
        texts, starts = texts_and_starts(self.answers)
        evidence = tuple(dict.fromkeys(self.evidence))
        return dataclasses.replace(
            self.question, answers=texts, answer_starts=starts, evidence=evidence
        )


def parse(rows: Iterable[tuple[str, Row]], path: Path, needs_pages: bool = True) -> Corpus:
    pages: list[str] = []
    page_numbers: dict[str, int] = {}
    entries: dict[Question | int, Entry] = {}
    taken_ids: set[str] = set()
    has_answers = False
    load = functools.cache(lambda name: load_page(path.parent / name))
    finder = functools.cache(EvidenceFinder)
    for place, row in rows:
        asked = tidy_question(text_of(row, "question", place), place)
        page = _page(row if needs_pages else {"text": NO_PAGE} | row, place, load)
        if page not in page_numbers:
            check_page(page, place)
            page_numbers[page] = len(pages)
            pages.append(as_document(page, page_title=page_title(row.get("title"))))
        question = Question(asked, _id(row), page_numbers[page], split=_split(row, place))
        # An annotation tool writes a row for each answer.
        key = question if "answer_id" in row and not _is_ours(row) else len(entries)
        if key not in entries:
            name = question.id or str(len(entries) + 1)
            if name in taken_ids and not _is_ours(row):  # one question, put to several pages
                name = f"{name}-{len(entries) + 1}"
            taken_ids.add(name)
            entries[key] = Entry(dataclasses.replace(question, id=name))
        entry = entries[key]
        entry.answers += (
            answer_as_written(row, place) if _is_ours(row) else read_answers(row, page, place)
        )
        if quoted := quotations(row.get("evidence")) or hotpot.supporting_sentences(row):
            entry.evidence += filter(None, map(finder(page).find, quoted))
        has_answers = has_answers or bool(answer_columns(row))
    if entries and not has_answers:
        raise InputError(f"{path}: no row has an answer or answers")
    return Corpus(pages, [entry.finished() for entry in entries.values()])


def _is_ours(row: Row) -> bool:
    """Rows in our own columns are taken literally, since stored runs hold their hash."""
    answer = row.get("answer")
    has_page = not (is_blank(row.get("page")) and is_blank(row.get("page_file")))
    return has_page and not is_blank(answer) and not isinstance(answer, list | dict)


def _page(row: Row, place: str, load: Callable[[str], str]) -> str:
    columns = PAGE_COLUMNS if "text" in answer_columns(row) else (*PAGE_COLUMNS, "text")
    column = next((name for name in columns if not is_blank(row.get(name))), None)
    if column is None:
        raise InputError(f"{place}: page or page_file is missing, and so is context")
    if column == "context" and (sections := hotpot.sections(row[column])):
        return hotpot.page_of(sections)
    text = text_of(row, column, place)
    if column != "page_file":
        return text
    try:
        return load(text.strip())
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except (ValueError, OSError):
        raise InputError(f"{place}: page_file is {text[:20]!r}, not a file's name") from None


def _id(row: Row) -> str:
    columns = ("id",) if _is_ours(row) else ("id", *OTHER_ID_COLUMNS)
    return next((str(row[name]).strip() for name in columns if not is_blank(row.get(name))), "")


def _split(row: Row, place: str) -> str | None:
    cell = text_of(row, "split", place).strip()
    if cell and cell.lower() not in SPLIT_NAMES:
        raise InputError(f"{place}: split is {cell[:20]!r}, not train, valid or test")
    return SPLIT_NAMES.get(cell.lower())
