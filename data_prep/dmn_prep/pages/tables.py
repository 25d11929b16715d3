"""Table and infobox rows as facts that make sense without the rest of the table."""

from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from dmn_prep.pages.blocks import LINE_BREAK, tidy, walk

# Headers and spanning cells are repeated, so these bounds keep the text linear in the table.
_MAX_SPANNED_COLUMNS = 50
_MAX_REPEATED_CHARACTERS = 200


class Cell(NamedTuple):
    text: str
    is_header: bool
    columns: int
    rows: int


def read_table(table: LexborNode) -> list[str] | None:
    """A fact for each row, or None if the table only lays the page out."""
    is_infobox = "infobox" in (table.attributes.get("class") or "")
    if not is_infobox and _is_layout(table):
        return None
    rows = [cells for row in _rows(table) if (cells := _cells(row))]
    if is_infobox:
        return list(_infobox_facts(rows))
    captions = [_text(child) for child in table.iter() if child.tag == "caption"]
    return [*captions, *_data_facts(rows)]


def _is_layout(table: LexborNode) -> bool:
    if table.attributes.get("role") == "presentation":
        return True
    has_headers = any(cell.tag == "th" for row in _rows(table) for cell in row.iter())
    return not has_headers and bool(table.css_first("h1, h2, h3, p + p, br + br, ul, td table"))


def _rows(table: LexborNode) -> Iterator[LexborNode]:
    return (row for group in table.iter() for row in group.iter() if row.tag == "tr")


def _cells(row: LexborNode) -> list[Cell]:
    in_head = row.parent is not None and row.parent.tag == "thead"
    return [
        Cell(_text(cell), in_head or cell.tag == "th", _span(cell, "col"), _span(cell, "row"))
        for cell in row.iter()
        if cell.tag in ("td", "th")
    ]


def _span(cell: LexborNode, axis: str) -> int:
    digits = (cell.attributes.get(f"{axis}span") or "").strip()[:6]
    return max(int(digits), 1) if digits.isdecimal() else 1


def _text(cell: LexborNode) -> str:
    """The cell's lines and list items, with commas between them."""
    pieces: list[str] = []
    for block in walk(cell):
        for line in filter(None, map(tidy, block.text.split(LINE_BREAK))):
            if pieces:
                runs_on = cell.tag == "th" or pieces[-1][-1] in ",;:" or line[0] == "("
                pieces.append(" " if runs_on else ", ")
            pieces.append(line)
    return "".join(pieces)


def _infobox_facts(rows: list[list[Cell]]) -> Iterator[str]:
    topic = ""  # "Area" above "• Total"
    for first, *rest in rows:
        label = first.text.lstrip("•-– ")
        value = ", ".join(cell.text for cell in rest if cell.text)
        if label != first.text:
            label = f"{topic}, {label}" if topic else label
        elif rest or first.is_header:
            topic = label[:_MAX_REPEATED_CHARACTERS]
        if value:
            yield _sentence(_labelled(label, value))
        elif label and not rest and not first.is_header:
            yield _sentence(label)


def _data_facts(rows: list[list[Cell]]) -> Iterator[str]:
    headers: dict[int, str] = {}
    in_header = False
    for row in _fill_spans(rows):
        cells = {column: cell for column, cell in row.items() if cell.text}
        if not cells:
            continue
        if len(row) == 1 and 0 in row and row[0].columns > 1:  # a title across the table
            yield row[0].text
        elif _is_header_row(row) and (in_header or not headers or not _has_numbers(cells)):
            headers = _add_headers(headers if in_header else {}, cells)
            in_header = True
        else:
            in_header = False
            yield _sentence(_row_text(cells, headers))


def _is_header_row(row: dict[int, Cell]) -> bool:
    """All headers, but for an empty corner."""
    return all(cell.is_header or not (column or cell.text) for column, cell in row.items())


def _has_numbers(cells: dict[int, Cell]) -> bool:
    """A row of totals is often set in header cells."""
    return any(cell.text[0].isdigit() for cell in cells.values())


def _fill_spans(rows: list[list[Cell]]) -> Iterator[dict[int, Cell]]:
    """Each row's cells by their first column, with those that reach down from rows above."""
    above: dict[int, Cell] = {}
    for cells in rows:
        row, column = dict(above), 0
        for cell in cells:
            while column in row:
                column += row[column].columns
            row[column] = cell
        yield dict(sorted(row.items()))
        above = {
            column: cell._replace(text=cell.text[:_MAX_REPEATED_CHARACTERS], rows=cell.rows - 1)
            for column, cell in row.items()
            if cell.rows > 1 and column < _MAX_SPANNED_COLUMNS
        }


def _add_headers(headers: dict[int, str], cells: dict[int, Cell]) -> dict[int, str]:
    """Stacked headers read downwards: "Height" over "metres" is "Height metres"."""
    for first, cell in cells.items():
        for column in range(first, first + min(cell.columns, _MAX_SPANNED_COLUMNS)):
            upper = headers.get(column, "")
            if upper != cell.text:
                headers[column] = f"{upper} {cell.text}".strip()[:_MAX_REPEATED_CHARACTERS]
    return headers


def _row_text(cells: dict[int, Cell], headers: dict[int, str]) -> str:
    first, *rest = cells.values()
    if not headers and rest and (first.is_header or first.text.endswith(":")):
        return _labelled(first.text, ", ".join(cell.text for cell in rest))
    return "; ".join(
        _labelled(headers.get(column, ""), cell.text) for column, cell in cells.items()
    )


def _labelled(label: str, value: str) -> str:
    return f"{label.rstrip(':')}: {value}" if label else value


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
