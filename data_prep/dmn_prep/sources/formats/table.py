"""A user's own table of questions: JSON Lines, a JSON list, CSV or TSV."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dmn_prep.corpus import Corpus, Question, tidy_question
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page, load_page
from dmn_prep.sources.formats.values import answer_start, load_json

ROWS_ABOVE_HEADER = 20
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def parse_json(text: str, path: Path) -> Corpus:
    if text.lstrip().startswith("["):
        return _corpus(((f"item {n}", r) for n, r in enumerate(load_json(text, path), 1)), path)
    lines = ((n, line) for n, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip())
    return _corpus(((f"line {n}", load_json(line.rstrip(), path, n)) for n, line in lines), path)


def parse_delimited(text: str, path: Path) -> Corpus:
    csv.field_size_limit(2**31 - 1)  # a cell holds a whole page
    return _corpus(_delimited_rows(text, path), path)


def _delimited_rows(text: str, path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    separator, header_row, header = _find_header(text, path)
    number = 0
    try:
        # Strictly, or a stray quote would swallow the rows after it in silence.
        for number, cells in enumerate(_rows(text, separator, strict=True), 1):
            if number <= header_row or cells == header or not any(map(str.strip, cells)):
                continue
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(f"{path}, row {number}: more cells than the header; check quotes")
            yield f"row {number}", dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}; check its quotes") from None


def _rows(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The separator is whichever one yields a row that names our columns."""
    for separator in ",\t;|":
        rows = itertools.islice(_rows(text, separator, strict=False), ROWS_ABOVE_HEADER)
        for number, cells in enumerate(rows, 1):
            names = [_column(cell) for cell in cells]
            if {"question", "answer"} <= set(names):
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{path}: two columns are named {twice[0]}")
                return separator, number, cells
    raise InputError(f"{path}: found no header row with the columns question, answer and page")


def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _corpus(rows: Iterable[tuple[str, Any]], path: Path) -> Corpus:
    page_numbers: dict[str, int] = {}
    questions: list[Question] = []
    load = functools.cache(load_page)
    for where, row in rows:
        place = f"{path}, {where}"
        cells = _cells(row, place)
        if not cells.get("page", "").strip() and not cells.get("page_file"):
            raise InputError(f"{place}: page or page_file is missing")
        if not cells.get("answer", "").strip():
            raise InputError(f"{place}: answer is missing")
        page = cells.get("page", "")
        page = page if page.strip() else load(path.parent / cells["page_file"].strip())
        if page not in page_numbers:
            check_page(page, place)
        start = answer_start(cells.get("answer_start"), place)
        questions.append(
            Question(
                tidy_question(cells.get("question", ""), place),
                id=cells.get("id", "").strip() or str(len(questions) + 1),
                page=page_numbers.setdefault(page, len(page_numbers)),
                answers=(cells["answer"].strip(),),
                answer_starts=() if start is None else (start,),
                split=_split(cells.get("split", "").strip(), place),
            )
        )
    return Corpus(list(page_numbers), questions)


def _cells(row: Any, place: str) -> dict[str, str]:
    if not isinstance(row, dict):
        raise InputError(f"{place}: expected an object with question, answer and page")
    cells = {_column(name): value for name, value in row.items() if value is not None}
    for name in ("question", "answer", "page"):
        if isinstance(cells.get(name), list | dict):
            raise InputError(f"{place}: {name} must be text")
    return {name: str(value) for name, value in cells.items()}


def _split(cell: str, place: str) -> str | None:
    if cell and cell.lower() not in SPLIT_NAMES:
        raise InputError(f"{place}: split is {cell!r}, not train, valid or test")
    return SPLIT_NAMES.get(cell.lower())
