"""Tables that mark no header: whether the first row names the columns, by the cells' text."""

import html
import re
from collections.abc import Sequence

Texts = Sequence[str]

NUMBER = re.compile(r"\W*\d")
YEAR = re.compile(r"(1[5-9]|20)\d\d([–/-]\d{2,4})?")
ROWS_SAMPLED = 10

# What people call a column, or a line of a form.
_FIELD_NAME = re.compile(
    r"([a-z]+ )?(value|description|definition|meaning|details?|notes?|answer|price|cost|amount"
    r"|quantity|date|due|year|time|age|role|owner|status|name|title|type|model|size|weight|colou?r"
    r"|location|address|town|city|office|hours|phone|number|e-?mail|population|budget)( ?\(.*)?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"(mon|tues|wednes|thurs|fri|satur|sun)day", re.IGNORECASE)
_MAX_LABEL_CHARACTERS = 60


def could_be_header(cells: Texts) -> bool:
    """Labels are short, and are no numbers, unless years over several columns."""
    return all(
        len(cell) <= _MAX_LABEL_CHARACTERS
        and not cell.endswith(":")
        and (not NUMBER.match(cell) or (column > 0 and len(cells) > 2 and YEAR.fullmatch(cell)))
        for column, cell in enumerate(cells)
    )


def is_form(rows: Sequence[Texts]) -> bool:
    """Whether labels stand beside their values, one or two pairs to a row."""
    top, *below = rows[:ROWS_SAMPLED]
    if len(top) not in (2, 4) or any(map(_FIELD_NAME.fullmatch, top[1::2])):
        return False
    if len(top) == 4 and not any(map(_FIELD_NAME.fullmatch, _column([top, *below], 2))):
        return False
    is_week = _WEEKDAY.fullmatch(top[0])
    return bool(top[0] and (is_week or any(map(_FIELD_NAME.fullmatch, _column(below, 0)))))


def has_header(rows: Sequence[Texts]) -> bool:
    """Two columns are more often a form, unless the second has a field's name or holds numbers."""
    top, *below = rows[:ROWS_SAMPLED]
    if not below or len(top) < 2 or not could_be_header(top) or is_form(rows):
        return False
    for column, cell in enumerate(top):
        under = _column(below, column)
        if (cell and cell in under) or (YEAR.fullmatch(cell) and all(map(YEAR.fullmatch, under))):
            return False
    if len(top) > 2:
        return sum(map(bool, top)) > 1
    shapes = {re.sub(r"\d[\d,.]*", "0", cell) for cell in _column(below, 1)}
    is_over_numbers = len(below) > 1 and len(shapes) == 1 and "0" in shapes.pop()
    return is_over_numbers or bool(_FIELD_NAME.fullmatch(top[1]))


def _column(rows: Sequence[Texts], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row)]


def table_html(header: Texts, rows: Sequence[Texts]) -> str:
    """With no header, each row's first cell is the label of the rest."""
    head = "".join(f"<th>{html.escape(cell, False)}" for cell in header)
    first = "<tr><td>" if header or is_form(rows) else "<tr><th>"
    body = "".join(first + "<td>".join(html.escape(cell, False) for cell in row) for row in rows)
    return f"<table><thead><tr>{head}<tbody>{body}</table>" if header else f"<table>{body}</table>"
