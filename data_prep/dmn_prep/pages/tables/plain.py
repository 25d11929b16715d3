"""Rows of plain cells as an HTML table, for forms that do not mark which row is the header."""

import html
import re
from collections.abc import Sequence

_NUMBER = re.compile(r"\W{0,3}\d[\d\s.,:/%-]*\W{0,2}")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d(?:[-/–]\d\d(?:\d\d)?)?")


def could_be_header(cells: Sequence[str]) -> bool:
    """Names have no numbers among them, unless those are a run of years."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if numbers and (len(numbers) < 2 or not all(map(_YEAR.fullmatch, numbers))):
        return False
    return sum(map(bool, cells)) >= min(2, len(cells) - 1) and not cells[0].endswith(":")


def has_header(rows: Sequence[Sequence[str]]) -> bool:
    """Two columns are as often labels and values, unless a word stands above numbers."""
    if len(rows) < 2 or not could_be_header(rows[0]):
        return False
    if len(rows[0]) > 2:
        return True
    columns = zip(*(row for row in rows[1:] if len(row) == 2), strict=True)
    return any(all(re.match(r"\W{0,3}\d", cell) for cell in column) for column in columns)


def table_html(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """With no header, each row's first cell is the label of the rest."""
    head = "".join(f"<th>{html.escape(cell, False)}" for cell in header)
    first = "<tr><td>" if header else "<tr><th>"
    body = "".join(first + "<td>".join(html.escape(cell, False) for cell in row) for row in rows)
    return f"<table><thead><tr>{head}<tbody>{body}</table>" if header else f"<table>{body}</table>"
