"""A table's rows as facts that make sense without the rest of the table."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom.blocks import CLOSE, LINE_BREAK, OPEN, Passage
from dmn_prep.pages.tables.grid import Cell, Row, distinct
from dmn_prep.pages.tables.headers import header_rows, is_across, label_of, texts_of
from dmn_prep.pages.tables.plain import ROWS_SAMPLED, is_form
from dmn_prep.pages.tables.rows import Field, one_line, row_passages, shortened

Parts = Iterator[Passage | LexborNode]

_MAX_GROUP_CHARACTERS = 80
_MAX_REPEATED_VALUE = 40
_RANK = re.compile(r"(#|№|no|nr|rank|pos|position|place|pick)?[ .#]*", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d]{2}")


def data_parts(grid: list[Row]) -> Parts:
    headers = header_rows(grid)
    is_plain = not any(cell.is_header and cell.text for row in grid for cell in row.values())
    sample = [texts_of(row) for row in grid[:ROWS_SAMPLED] if not is_across(row)]
    if is_plain and not headers and sample and is_form(sample):
        for row in grid:
            for column, cell in row.items():
                cell.is_header = column % 2 == 0 and cell.columns == 1
    first_cells = Counter(row[0].text for row in grid if 0 in row)
    above: dict[int, list[Cell]] = {}  # each column's header cells, from the top
    labels: dict[int, str] = {}
    filled: set[int] = set()  # the columns whose label has been written
    title = ""  # a header across the table, until a row of cells follows it
    has_data = False
    for index, row in enumerate(grid):
        if index in headers:
            if filled:
                yield from _unwritten(above, filled)
                above, filled = {}, set()
            labels = _add_labels(above, row)
        elif is_across(row):
            yield from _across(row[0], index, "" if labels else title)
            title = label_of(row[0]) if row[0].is_header else title
        elif fields := _column_fields(row, index, labels, filled):
            title, has_data = "", True
            if labels:
                yield from data_row(fields, is_shared=first_cells[fields[0][1]] > 1)
            else:
                yield from headerless_row(row, index, is_plain)
        yield from nested(row, index, labels)
    if filled or not has_data:  # or else the foot only repeats the head
        yield from _unwritten(above, filled)


def _add_labels(above: dict[int, list[Cell]], row: Row) -> dict[int, str]:
    """Stacked headers read downwards: "Height" over "metres" is "Height metres"."""
    for column, cell in row.items():
        stack = above.setdefault(column, [])
        if cell.text and (not stack or stack[-1].text != cell.text):
            stack.append(cell)
    return {column: shortened(_stacked(stack)) for column, stack in above.items()}


def _stacked(cells: list[Cell]) -> str:
    return " ".join(filter(None, map(label_of, cells)))


def _unwritten(above: dict[int, list[Cell]], filled: set[int]) -> Parts:
    """Headers that no row has said in full. A word or two over an empty column is no loss."""
    written = {
        cell
        for column in filled & above.keys()
        if (label := _stacked(above[column])) == shortened(label)
        for cell in above[column]
    }
    cells = dict.fromkeys(cell for stack in above.values() for cell in stack if cell not in written)
    texts = [label_of(cell) for cell in cells if not filled or len(cell.text.split()) > 2]
    if fields := [("", text) for text in texts if text]:
        yield from row_passages(fields, "", naming=0)


def _column_fields(row: Row, index: int, labels: dict[int, str], filled: set[int]) -> list[Field]:
    """A cell over several columns is given under each of their labels, or once if it is long."""
    fields: list[Field] = []
    previous = None
    for column, cell in row.items():
        if cell.text:
            label = labels.get(column, "")
            if cell is not previous:
                text = cell.text if cell.first_row == index else shortened(cell.text)
                fields.append((label, text))
            elif label == labels.get(column - 1, ""):
                pass
            elif len(text) <= _MAX_REPEATED_VALUE:
                fields.append((label, text))
            else:
                fields[-1] = (shortened(", ".join(filter(None, [fields[-1][0], label]))), text)
            filled.add(column)
            previous = cell
    return fields


def data_row(fields: list[Field], is_shared: bool = False) -> Parts:
    """A number, or a first cell that rows share, does not name a row alone: a name joins it."""
    label, first = fields[0]
    is_number = not _LETTERS.search(first)
    if is_number or is_shared:
        for position, (_, value) in enumerate(fields[1:3], start=1):
            if _LETTERS.search(value) and value == shortened(value):
                is_rank = is_number and len(first) < 4 and _RANK.fullmatch(label)
                return row_passages(fields, value if is_rank else first, position + 1)
    return row_passages(fields, first)


def headerless_row(row: Row, index: int, is_plain: bool) -> Parts:
    """With no labels above, a header, a bold cell or one with a colon labels those after it."""
    cells = [cell for cell in distinct(row) if cell.text]
    fields: list[Field] = []
    label = ""
    for cell in cells:
        text = cell.text if cell.first_row == index else shortened(cell.text)
        is_label = cell.is_header or text.endswith(":") or (is_plain and len(cells) == 2)
        is_label |= cell.is_bold and cells[0].is_bold and (cell is cells[0] or not cells[1].is_bold)
        if is_label and not label and cell is not cells[-1] and text == shortened(text):
            label = label_of(cell)
        elif label or not fields or not fields[-1][0]:
            fields.append((label, text))
            label = ""
        else:
            fields[-1] = (fields[-1][0], fields[-1][1] + LINE_BREAK + text)
    return row_passages(fields, fields[0][0] or fields[0][1], naming=0 if fields[0][0] else 1)


def _across(cell: Cell, index: int, label: str) -> Parts:
    """The name of the rows below, or else a note, or the value that `label` above it announced."""
    if not cell.text or cell.first_row != index:
        return
    is_name = len(cell.text) <= _MAX_GROUP_CHARACTERS and not cell.text.endswith(".")
    if cell.is_header or (is_name and not label):
        yield Passage("group", label_of(cell))
    else:
        yield from row_passages([(shortened(label), cell.text)], label, naming=0)


def nested(row: Row, index: int, labels: dict[int, str]) -> Parts:
    """A table in a cell follows the cell's row, under the row's name and the column's label."""
    for column, cell in row.items():
        if cell.tables and cell.first_row == index and row.get(column - 1) is not cell:
            key = one_line(shortened(row[0].text)) if 0 in row else ""
            context = ", ".join(filter(None, [key, labels.get(column)]))
            yield from (OPEN, Passage("context", context))
            yield from cell.tables
            yield CLOSE
