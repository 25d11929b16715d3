"""An infobox's rows, whose labels stand beside them or in a header row above."""

from dataclasses import replace
from itertools import pairwise

from dmn_prep.pages.dom.blocks import Passage
from dmn_prep.pages.tables.facts import Parts, data_row, headerless_row, nested
from dmn_prep.pages.tables.grid import Cell, Row, distinct
from dmn_prep.pages.tables.headers import label_of
from dmn_prep.pages.tables.rows import row_passages, shortened

_BULLETS = ("•", "- ", "– ")


def infobox_parts(grid: list[Row]) -> Parts:
    rows = [
        (index, row, distinct(row))
        for index, row in enumerate(grid)
        if any(cell.text or cell.tables for cell in row.values())
    ]
    header = ""  # "Influenced by" above a cell of its own
    topic = ""  # "Area" above "• Total"
    columns: list[str] = []  # "Years", "Team", "Apps"
    for (index, row, cells), (_, _, below) in pairwise([*rows, (0, {}, [])]):
        first = cells[0]
        if not any(cell.text for cell in cells):
            pass
        elif len(cells) == 1 and first.is_header:
            header = topic = shortened(label_of(first))
            yield Passage(
                "context" if _is_written_below(first, below) else "group", label_of(first)
            )
        elif len(cells) == 1:
            yield from row_passages([(header, first.text)], header, naming=0)
        elif _labels_columns(cells, below):
            header, columns = "", [label_of(cell) for cell in cells]
        elif len(cells) == len(columns):
            fields = zip(columns, (cell.text for cell in cells), strict=True)
            header, columns = "", columns if len(columns) > 2 else []
            yield from data_row([field for field in fields if field[1]])
        else:
            header, label = "", label_of(first)
            if label.startswith(_BULLETS):
                label = ", ".join(filter(None, [topic, label.lstrip("•-– ")]))
            else:
                topic = shortened(label)
            if any(cell.text for cell in cells[1:]):
                cells = [replace(first, text=label, is_header=True), *cells[1:]]
                yield from headerless_row(dict(enumerate(cells)), index, is_plain=True)
            elif _is_written_below(first, below):
                header = label
            else:
                yield Passage("p", label)
        yield from nested(row, index, {})


def _is_written_below(header: Cell, below: list[Cell]) -> bool:
    """Whether the next row will have this as its label."""
    if not below or not header.is_header or header.text != shortened(header.text):
        return False
    if len(below) == 1:
        return bool(below[0].text) and not below[0].is_header
    return below[0].text.startswith(_BULLETS)


def _labels_columns(cells: list[Cell], below: list[Cell]) -> bool:
    if len(below) != len(cells) or not all(cell.text for cell in below):
        return False
    if len(cells) == 2:  # "Preceded by" and "Succeeded by", unless it is a label and its value
        is_pair = all(cell.is_header for cell in cells) and not cells[1].text.isupper()
        if not is_pair or below[0].is_header or below[0].is_bold:
            return False
    return all(
        (cell.is_header or cell.is_bold)
        and not cell.text[:1].isdigit()
        and cell.text == shortened(cell.text)
        for cell in cells
    )
