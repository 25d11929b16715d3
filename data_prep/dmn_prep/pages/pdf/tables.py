"""Finds a PDF's tables: rows of boxes that line up in columns."""

import dataclasses
import itertools
from collections.abc import Iterator

from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.pdf.layout import Box
from dmn_prep.pages.tables.plain import has_header, table_html

Row = list[Box]
_MOST_COLUMNS, _MOST_LINES = 60, 14


@dataclasses.dataclass
class Table:
    rows: list[Row]
    header: list[str] = dataclasses.field(default_factory=list)
    columns: list[tuple[float, float]] = dataclasses.field(default_factory=list)

    def facts(self, previous: "Table | None") -> Iterator[tuple[str, str]]:
        """Each row's text and key. `previous` ended the page before, and may have the header."""
        widest = max(map(len, self.rows))
        complete = [row for row in self.rows if len(row) == widest]
        self.columns = [
            (min(box.left for box in boxes), max(box.right for box in boxes))
            for boxes in zip(*complete, strict=True)
        ]
        stands_out = _is_bold(self.rows[0]) and not all(map(_is_bold, self.rows))
        if previous and not stands_out and all(previous.fits(row) for row in complete):
            self.header, self.columns = previous.header, previous.columns
            cells = [row for row in map(self._cells, self.rows) if row != self.header]
        else:
            cells = self._without_header(stands_out)
        document = read_html(table_html(self.header, cells), "a PDF's table")
        return ((document[block.start : block.end], block.key) for block in document.blocks)

    def fits(self, row: Row) -> bool:
        """Whether each box is under a column of its own."""
        places = [self._column(box) for box in row]
        overlaps = (_overlap(box, self.columns[at]) for box, at in zip(row, places, strict=True))
        return len(set(places)) == len(row) and min(overlaps) > -row[0].runs[0].size

    def _without_header(self, stands_out: bool) -> list[list[str]]:
        cells = [self._cells(row) for row in self.rows]
        is_grouped = len(cells) > 2 and len(self.rows[0]) < len(self.rows[1]) == len(self.columns)
        if is_grouped and _is_bold(self.rows[1]) and not _is_bold(self.rows[2]):
            self.header = cells[1]
            return [cells[0], *cells[2:]]
        # A name that stands over several columns would be given to one of them alone.
        names_all = all(cells[0][1:])
        if names_all and (stands_out or has_header(cells)):
            self.header = cells.pop(0)
        return cells

    def _cells(self, row: Row) -> list[str]:
        cells = [""] * len(self.columns)
        for box in row:
            column = self._column(box)
            cells[column] = f"{cells[column]} {box.text}".strip()
        return [cell.replace("-\n", "-").replace("\n", " ") for cell in cells]

    def _column(self, box: Box) -> int:
        return max(range(len(self.columns)), key=lambda at: _overlap(box, self.columns[at]))


def with_tables(rows: list[Row]) -> Iterator[Table | Row]:
    """The page's rows, with those that line up gathered into tables."""
    start = 0
    while start < len(rows):
        stop = start + 1
        is_table = _has_cells(rows[start]) and not _is_sentence(rows[start])
        while is_table and stop < len(rows) and _continues(rows, start, stop):
            stop += 1
        yield Table(rows[start:stop]) if _has_cells(rows[start]) else rows[start]
        start = stop


def _has_cells(row: Row) -> bool:
    return 1 < len(row) <= _MOST_COLUMNS and all(len(box.runs) <= _MOST_LINES for box in row)


def _is_sentence(row: Row) -> bool:
    """A formula or a small picture leaves a gap in a line of prose."""
    return row[-1].text.endswith(".") and all(box.text[0].islower() for box in row[1:])


def _continues(rows: list[Row], start: int, number: int) -> bool:
    above, row = rows[number - 1], rows[number]
    size = row[0].runs[0].size
    if not -size < min(box.top for box in row) - max(box.bottom for box in above) < 2.5 * size:
        return False
    if len(row) == 1:  # a row with one cell filled, if the table goes on below it
        below = rows[number + 1] if number + 1 < len(rows) else []
        goes_on = _has_cells(below) and _line_up(rows[start], below) and not _is_bold(below)
        return goes_on and len(row[0].runs) <= 2 and not row[0].text.endswith((".", ":"))
    return _has_cells(row) and (_line_up(above, row) or _line_up(rows[start], row))


def _line_up(first: Row, second: Row) -> bool:
    fewer, more = sorted((first, second), key=len)
    slack = -2 * fewer[0].runs[0].size  # a name may be set left, and its numbers right
    under = sum(any(_overlap(box, (b.left, b.right)) > slack for b in more) for box in fewer)
    if len(fewer) < len(more):
        return under == len(fewer) > 1
    pairs = itertools.pairwise(zip(first, second, strict=True))
    return all(max(a.right, b.right) < min(c.left, d.left) for (a, b), (c, d) in pairs)


def _overlap(box: Box, column: tuple[float, float]) -> float:
    return min(box.right, column[1]) - max(box.left, column[0])


def _is_bold(row: Row) -> bool:
    return all(box.runs[0].is_bold for box in row)
