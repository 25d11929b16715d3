"""Which rows of a table label its columns."""

import re

from dmn_prep.pages.dom.blocks import LINE_BREAK
from dmn_prep.pages.tables.grid import Cell, Row, distinct
from dmn_prep.pages.tables.plain import NUMBER, ROWS_SAMPLED, YEAR, has_header

_TOTAL = re.compile(r"(grand |sub-?)?totals?\b|all\b|sum\b|average\b", re.IGNORECASE)
_MAX_STACKED_ROWS = 5


def header_rows(grid: list[Row]) -> set[int]:
    """The indices of the rows that label those below them."""
    indices = [
        index
        for index, row in enumerate(grid)
        if any(cell.text for cell in row.values()) and not is_across(row)
    ]
    rows = [grid[index] for index in indices]
    if not rows:
        return set()
    last_data = next((n for n in range(len(rows) - 1, 0, -1) if not _all_headers(rows[n])), 0)
    found: set[int] = set()
    top: Row = {}  # the first row of the latest header
    stacked = 0  # the header rows just above
    for position, (index, row) in enumerate(zip(indices, rows, strict=True)):
        if position == 0:
            is_header = _is_marked(row) or _reads_as_labels(row, rows[1 : 1 + ROWS_SAMPLED])
        elif stacked == _MAX_STACKED_ROWS:
            is_header = False
        elif top and _repeats_corner(row, top) and row[0].first_row == index:
            is_header = position < last_data or texts_of(row) == texts_of(top)
        elif position >= last_data:
            is_header = False
        elif stacked:
            is_header = _all_headers(row) or _divides(row, grid[indices[position - 1]], index)
        else:
            is_header = _all_headers(row) and _starts_again(row, top)
        if is_header:
            found.add(index)
            top = top if stacked else row
        stacked = stacked + 1 if is_header else 0
    return found


def is_across(row: Row) -> bool:
    """One cell over several columns: a title, a group's name or a note."""
    return 0 in row and row.get(1) is row[0] and len(distinct(row)) == 1


def label_of(cell: Cell) -> str:
    return cell.text.replace(LINE_BREAK, " ").strip("▲▼↑↓↕⇅▴▾: ")


def texts_of(row: Row) -> list[str]:
    return [cell.text for cell in row.values()]


def _all_headers(row: Row) -> bool:
    for cell in row.values():
        if cell.text and not cell.is_header:
            return False
    # A row's own header, with nothing beside it, labels no column.
    return len(row) == 1 or any(cell.is_header for column, cell in row.items() if column)


def _is_marked(row: Row) -> bool:
    """Mostly set as headers or in bold; over two or more headers, the corner may be anything."""
    cells = [cell for cell in distinct(row) if cell.text]
    if _all_headers(row) or (len(cells) > 2 and all(cell.is_header for cell in cells[1:])):
        return True
    if cells == [row.get(0)] or (cells[0].text.endswith(":") and not cells[-1].text.endswith(":")):
        return False  # a line of a form
    marked = sum(cell.is_bold or cell.is_header for cell in cells)
    return marked == len(cells) or marked > max(2, 0.7 * len(cells))


def _reads_as_labels(row: Row, below: list[Row]) -> bool:
    """For a table that marks nothing, as Word's do not."""
    if any(cell.text and (cell.is_header or cell.is_bold) for cell in row.values()):
        return False
    # A cell that reaches down from the row is no repetition of its label.
    under = [
        ["" if cell is row.get(column) else cell.text for column, cell in other.items()]
        for other in below
        if not _repeats_corner(other, row)
    ]
    return has_header([texts_of(row), *under])


def _repeats_corner(row: Row, top: Row) -> bool:
    """Town, 2010, 2020 after Town, 1990, 2000."""
    if 0 not in row or 0 not in top or row[0].text != top[0].text or not top[0].text:
        return False
    return (
        _is_marked(row)
        or texts_of(row) == texts_of(top)
        or (len(row) > 1 and all(map(YEAR.fullmatch, texts_of(row)[1:])))
    )


def _divides(row: Row, above: Row, index: int) -> bool:
    """A second line of unmarked labels, under one that spans them."""
    own = [cell for cell in distinct(row) if cell.first_row == index and cell.text]
    return (
        any(cell.columns > 1 for cell in above.values())
        and not any(cell.is_header for cell in above.values() if cell.rows == 1 and cell.text)
        and (row.get(0) not in own or (0 in above and not above[0].text))
        and all(YEAR.fullmatch(cell.text) or not NUMBER.match(cell.text) for cell in own)
    )


def _starts_again(row: Row, top: Row) -> bool:
    """A row of totals is often set in header cells too."""
    texts = [text for text in texts_of(row) if text]
    if _TOTAL.match(texts[0]):
        return False
    numbers = [text for text in texts if NUMBER.match(text)]
    return not top or all(map(YEAR.fullmatch, numbers))
