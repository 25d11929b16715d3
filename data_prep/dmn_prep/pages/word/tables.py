"""A Word table as an HTML one, with its merged cells."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dmn_prep.pages.word.xml import Element, W, is_on, value, within

_MOST_COLUMNS = 63  # Word's own limit


class Cell(NamedTuple):
    column: int
    width: int
    continues: bool  # the cell above it
    element: Element


def table_html(table: Element, content_of: Callable[[Element], str]) -> str:
    rows = [row for row in within(table, "tr") if row.find(f"{W}trPr/{W}del") is None]
    grid = [list(_cells(row)) for row in rows]
    heights = _heights(grid)
    pieces = []
    for number, (row, cells) in enumerate(zip(rows, grid, strict=True)):
        # Some people mark every row to be repeated on each page.
        tag = "th" if _repeats(row) and not _repeats(rows[-1]) else "td"
        pieces.append("<tr>" + "<td>" * (cells[0].column if cells else 0))
        for column, width, _, element in cells:
            if height := heights.get((number, column)):
                pieces.append(f"<{tag} colspan={width} rowspan={height}>{content_of(element)}")
    body = "".join(pieces)
    is_data = sum(len(cells) > 1 for cells in grid) > 1 and not re.search("<h[1-6]>", body)
    return f"<table{' role=table' * is_data}>{body}</table>"


def _count(properties: Element, name: str) -> int:
    digits = (value(properties, name) or "")[:3]
    return min(int(digits), _MOST_COLUMNS) if digits.isdecimal() else 0


def _cells(row: Element) -> Iterator[Cell]:
    column = _count(row.find(W + "trPr"), "gridBefore")
    for element in within(row, "tc"):
        properties = element.find(W + "tcPr")
        width = max(_count(properties, "gridSpan"), 1)
        yield Cell(column, width, value(properties, "vMerge") not in (None, "restart"), element)
        column += width


def _heights(grid: list[list[Cell]]) -> dict[tuple[int, int], int]:
    """How many rows each cell spans, by its row and column."""
    heights: dict[tuple[int, int], int] = {}
    tops: dict[int, int] = {}
    for number, cells in enumerate(grid):
        tops = {c.column: tops.get(c.column, number) if c.continues else number for c in cells}
        heights |= {(top, column): number - top + 1 for column, top in tops.items()}
    return heights


def _repeats(row: Element) -> bool:
    return is_on(row.find(W + "trPr"), "tblHeader")
