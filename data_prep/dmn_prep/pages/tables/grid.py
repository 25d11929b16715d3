"""A table's cells, each in the rows and columns that it covers."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom.blocks import BOLD, LINE_BREAK, Passage, tidy, walk

# Spans may cover this many places for each cell of the table, which keeps the work linear.
_PLACES_PER_CELL = 20
_MAX_PICTURE_NAME = 30


@dataclass(slots=True, eq=False)
class Cell:
    text: str  # LINE_BREAK stands between its lines and list items
    is_header: bool = False
    is_bold: bool = False
    is_hidden: bool = False
    columns: int = 1
    rows: int = 1
    first_row: int = 0
    tables: tuple[LexborNode, ...] = ()  # those nested in it, which `text` leaves out


Row = dict[int, Cell]  # by column, in order; a spanning cell is at each place that it covers


def row_groups(table: LexborNode) -> list[tuple[str | None, list[LexborNode]]]:
    """The head comes first and the foot last, wherever they were written."""
    groups = [
        (group.tag, [row for row in group.iter() if row.tag == "tr"]) for group in table.iter()
    ]
    return sorted(groups, key=lambda group: (group[0] == "tfoot") - (group[0] == "thead"))


def read_grid(table: LexborNode) -> list[Row]:
    rows = [
        _cells(row, tag == "thead", len(group) - index)
        for tag, group in row_groups(table)
        for index, row in enumerate(group)
    ]
    if not any(cell.is_hidden for cells in rows for cell in cells):
        return _placed(rows)
    # A browser closes the gap that a hidden cell leaves. Where only that makes the rows ragged,
    # the cell was holding a place under its label.
    shown = [[cell for cell in cells if not cell.is_hidden] for cells in rows]
    return min(_placed(shown), _placed(rows), key=_raggedness)


def _raggedness(grid: list[Row]) -> int:
    return len({len(row) for row in grid if row})


def distinct(row: Row) -> list[Cell]:
    return list(dict.fromkeys(row.values()))


def _cells(row: LexborNode, in_head: bool, rows_left: int) -> list[Cell]:
    cells = []
    for node in row.iter():
        tag = node.tag
        if tag != "td" and tag != "th":
            continue
        cell = read_cell(node)
        cell.is_header = in_head or tag == "th"
        if attributes := node.attributes:
            cell.columns = _span(attributes.get("colspan")) or 1
            cell.rows = min(_span(attributes.get("rowspan")) or rows_left, rows_left)
            cell.is_bold |= "bold" in (attributes.get("style") or "")
            if attributes.get("scope") == "col" or attributes.get("role") == "columnheader":
                cell.is_header = True
            elif attributes.get("scope") == "row" and cell.columns == 1 and not in_head:
                cell.is_header, cell.is_bold = False, True  # it names a row, and no column
            if attributes.get("hidden") == "cell":
                cell.text, cell.tables, cell.is_hidden = "", (), True
        cells.append(cell)
    return cells


def _span(digits: str | None) -> int:
    digits = (digits or "").strip()[:6]
    return int(digits) if digits.isdecimal() else 1


def read_cell(node: LexborNode) -> Cell:
    child = node.first_child
    if child is None:
        return Cell("")
    if child.next is None and child.is_text_node:  # as most are
        return Cell(tidy(child.text_content or ""))
    tables = []

    def set_aside(table: LexborNode) -> list[Passage]:
        tables.append(table)
        return []

    lines, style = [], BOLD
    for passage in walk(node, set_aside):
        for line in passage.text.split(LINE_BREAK):
            if line := tidy(line):
                lines.append(line)
                style &= passage.style
    if not lines and not tables and "colspan" not in node.attrs:
        return Cell(_picture_name(node))
    return Cell(LINE_BREAK.join(lines), is_bold=bool(style), tables=tuple(tables))


def _picture_name(node: LexborNode) -> str:
    """A tick, a medal or a flag may be all that a cell says."""
    picture = node.css_first("img[alt], [aria-label]:is(svg, x-i, span)")
    name = (
        tidy(picture.attrs.get("alt") or picture.attrs.get("aria-label") or "") if picture else ""
    )
    return name if len(name) <= _MAX_PICTURE_NAME and "." not in name else ""


def _placed(rows: list[list[Cell]]) -> list[Row]:
    grid: list[Row] = [{} for _ in rows]
    spare_places = _PLACES_PER_CELL * (sum(map(len, rows)) + 5)
    for index, (row, cells) in enumerate(zip(grid, rows, strict=True)):
        column, is_reached = 0, bool(row)
        if len(cells) == 1 and not is_reached and cells[0].rows == 1:
            cells[0].columns = min(cells[0].columns, _PLACES_PER_CELL)  # people write colspan=100
        for cell in cells:
            while column in row:
                column += 1
            cell.first_row = index
            row[column] = cell
            if 1 < cell.columns * cell.rows <= spare_places:
                spare_places -= cell.columns * cell.rows
                for covered in grid[index : index + cell.rows]:
                    for place in range(column, column + cell.columns):
                        covered.setdefault(place, cell)
            column += 1
        if is_reached:
            grid[index] = dict(sorted(row.items()))
    return grid
