"""A Word table as an HTML one, with its merged cells and the header that Word seldom marks."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dmn_prep.pages.tables.plain import could_be_header, has_header
from dmn_prep.pages.word.xml import Element, W, is_bold, is_on, value, within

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
    header = _header_rows(rows, grid, heights)
    is_labelled = not header and all(len(cells) <= 2 for cells in grid)
    pieces = []
    for number, cells in enumerate(grid):
        pieces.append("<tr>" + "<td></td>" * (cells[0].column if cells else 0))
        for column, width, _, element in cells:
            if height := heights.get((number, column)):
                content = re.sub(r"<(/?)h6>", r"<\1p>", content_of(element))  # only bold, here
                is_label = is_labelled and len(cells) == 2 and not column and len(content) < 80
                tag = "th" if number in header or is_label else "td"
                pieces.append(f"<{tag} colspan={width} rowspan={height}>{content}</{tag}>")
    return f"<table>{''.join(pieces)}</table>"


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


def _header_rows(
    rows: list[Element], grid: list[list[Cell]], heights: dict[tuple[int, int], int]
) -> range:
    first = next((number for number, cells in enumerate(grid) if len(cells) > 1), len(grid))
    if first >= len(grid) - 1:  # above it are titles across the table
        return range(0)
    marked = list(itertools.takewhile(_repeats_on_each_page, rows[first:-1]))
    if marked:
        return range(first, first + len(marked))
    texts = [[_text(cell.element) for cell in cells] for cells in grid[first : first + 20]]
    stands_out = is_bold(rows[first]) and not is_bold(rows[first + 1])
    is_grouped = len(grid[first + 1]) > len(grid[first]) and could_be_header(texts[1])
    if not (stands_out or has_header(texts) or (is_grouped and could_be_header(texts[0]))):
        return range(0)
    depth = max(heights.get((first, cell.column), 1) for cell in grid[first])
    return range(first, min(first + max(depth, 1 + is_grouped), len(grid) - 1))


def _repeats_on_each_page(row: Element) -> bool:
    return is_on(row.find(W + "trPr"), "tblHeader")


def _text(cell: Element) -> str:
    return "".join(text.text or "" for text in cell.iter(W + "t")).strip()
