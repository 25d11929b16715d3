"""Telling a table of data from an infobox, and from a table that only lays a page out."""

from itertools import chain

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom.blocks import Passage
from dmn_prep.pages.tables.facts import Parts, data_parts
from dmn_prep.pages.tables.grid import read_cell, read_grid, row_groups
from dmn_prep.pages.tables.headers import label_of
from dmn_prep.pages.tables.infobox import infobox_parts

_MAX_DATA_CELL_CHARACTERS = 2000


def read_table(table: LexborNode) -> Parts | None:
    """None if the table only lays the page out."""
    is_infobox = "infobox" in (table.attrs.get("class") or "")
    if not is_infobox and _is_layout(table):
        return None
    return chain(_captions(table), (infobox_parts if is_infobox else data_parts)(read_grid(table)))


def _captions(table: LexborNode) -> Parts:
    for caption in (read_cell(child) for child in table.iter() if child.tag == "caption"):
        yield Passage("caption", label_of(caption))
        yield from caption.tables


def _is_layout(table: LexborNode) -> bool:
    if (role := table.attrs.get("role")) in ("presentation", "none", "table"):
        return role != "table"
    rows = [row for _, group in row_groups(table) for row in group]
    if any(cell.tag == "th" for row in rows for cell in row.iter()):
        return False
    if any(group.css_first("h1, table") for group in table.iter() if group.is_element_node):
        return True
    cells = [[cell for cell in row.iter() if cell.tag == "td"] for row in rows]
    wide_rows = sum(len(row) > 1 for row in cells)
    if not wide_rows or not table.css_first("h2, h3, h4, p + p, br + br, ul, ol, pre"):
        return not wide_rows
    return wide_rows < 2 or any(len(c.text()) > _MAX_DATA_CELL_CHARACTERS for c in chain(*cells))
