"""The rows of JSON Lines, a JSON list, CSV or TSV, each with its place in the file."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmn_prep.errors import InputError
from dmn_prep.sources.formats.answers import answer_columns
from dmn_prep.sources.formats.values import Row, load_json

ROWS_ABOVE_HEADER = 20
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
ONE_DOCUMENT = re.compile(r"\s*(?:\[|\{[ \t]*[\r\n])")  # a list, or an indented object


def json_rows(text: str, path: Path) -> Iterator[tuple[str, Row]]:
    for place, record in _records(text, path):
        row = _row(record, place)
        if "question" in row:
            yield place, row
        elif isinstance(row.get("qas"), list):  # MRQA: a page with all its questions
            shared = {name: row.get(name) for name in ("context", "title", "split")}
            for number, item in enumerate(row["qas"], 1):
                where = f"{place}, question {number}"
                yield where, shared | _row(item, where)
        elif isinstance(row.get("data"), list):
            for number, item in enumerate(row["data"], 1):
                where = f"{path}, item {number}"
                yield where, _row(item, where)
        elif list(row) != ["header"]:  # MRQA's first line
            raise InputError(f"{place}: question is missing")


def _records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    if ONE_DOCUMENT.match(text):
        whole = load_json(text, path)
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield f"{path}, item {number}", record
        return
    for number, line in enumerate(LINE.finditer(text), 1):
        if content := line[1].rstrip():
            yield f"{path}, line {number}", load_json(content, path, number)


def _row(record: Any, place: str) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with question, answer and page")
    row: Row = {}
    for name, value in record.items():
        if value is not None or _column(name) not in row:
            row[_column(name)] = value
    return row


def delimited_rows(text: str, path: Path) -> Iterator[tuple[str, Row]]:
    csv.field_size_limit(2**31 - 1)  # a cell holds a whole page
    separator, header_row, header = _find_header(text, path)
    names, number = list(map(_column, header)), 0
    try:
        # Strictly, or a stray quote would swallow the rows after it in silence.
        for number, cells in enumerate(_cells(text, separator, strict=True), 1):
            if number <= header_row or cells == header or not any(map(str.strip, cells)):
                continue
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(f"{path}, row {number}: more cells than the header; check quotes")
            row = dict(zip(names, cells, strict=False))
            if not answer_columns(row):  # an empty cell means no answer, but a lost one does not
                raise InputError(f"{path}, row {number}: ends before its answer's cell")
            yield f"{path}, row {number}", row
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}; check its quotes") from None


def _cells(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The separator is whichever one yields a row that names our columns."""
    for separator in ",\t;|":
        rows = itertools.islice(_cells(text, separator, strict=False), ROWS_ABOVE_HEADER)
        for number, cells in enumerate(rows, 1):
            names = collections.Counter(map(_column, cells))
            if "question" in names and answer_columns(names):
                if twice := [name for name, count in names.items() if name and count > 1]:
                    raise InputError(f"{path}: two columns are named {twice[0]}")
                return separator, number, cells
    raise InputError(f"{path}: found no header row with the columns question, answer and page")


def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())
