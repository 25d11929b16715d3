"""Questions about labelled values: an infobox's rows, and a table's cells."""

import collections
import random
import re
from typing import NamedTuple

from dmn_prep.document import Block, Document
from dmn_prep.sources.templated.asked import DATE, Asked, some, subject_of
from dmn_prep.sources.templated.wordings import wording

CELL = re.compile(r"(?:^|; )([^\W\d][^:;]{2,28}): ([^;]+?)(?=;|\.?$)")
MAX_LABEL_WORDS, MAX_VALUE_WORDS = 3, 10


class Cell(NamedTuple):
    label: str
    value: str
    start: int

    @property
    def place(self) -> tuple[int, int]:
        return self.start, self.start + len(self.value)


class Row(NamedTuple):
    key: str
    cells: list[Cell]  # without the key's own
    key_cell: Cell


def cells_of(document: Document, block: Block) -> list[Cell]:
    """Each value without the remark in brackets that may follow it."""
    cells = []
    for match in CELL.finditer(document[block.start : block.end]) if block.kind == "row" else ():
        label = re.sub(r" ?\(.*?\)|[†*]|, Total", "", match[1]).strip()
        value = match[2].partition(" (")[0]
        is_plain = value[0] != "(" and ": " not in value and any(map(str.isalnum, value))
        is_short = len(label.split()) <= MAX_LABEL_WORDS and len(value.split()) <= MAX_VALUE_WORDS
        if len(label) > 3 and is_plain and is_short:
            cells.append(Cell(label, value, block.start + match.start(2)))
    return cells


def infobox(document: Document) -> list[Cell]:
    """The rows of one value whose label the page has only once."""
    rows = (b for b in document.blocks if b.key and document.startswith(f"{b.key}: ", b.start))
    cells = [found[0] for block in rows if len(found := cells_of(document, block)) == 1]
    counts = collections.Counter(cell.label for cell in cells)
    return [c for c in cells if counts[c.label] == 1 and c.label not in document.page_title]


def tables(document: Document) -> list[list[Row]]:
    """The rows whose key the page has only once, grouped by their columns."""
    counts = collections.Counter(block.key for block in document.blocks)
    grouped = collections.defaultdict(list)
    for block in (block for block in document.blocks if block.key and counts[block.key] == 1):
        cells, key = cells_of(document, block), block.key.partition(" (")[0]
        own = [cell for cell in cells if cell.value == key]
        if len(cells) > 1 and len(own) == 1 and len(key) > 2:
            row = Row(key, [cell for cell in cells if cell.value != key], own[0])
            grouped[block.headings, own[0].label].append(row)
    return [rows for rows in grouped.values() if len(rows) > 2]


class Infoboxes:
    """Knows every page's, so that it can ask a page what only its like would answer."""

    def __init__(self, documents: list[Document]) -> None:
        self.by_label = collections.defaultdict(list)
        for document in documents:
            cells = infobox(document)
            for cell in cells:
                self.by_label[cell.label].append((subject_of(document), cell, cells))

    def questions(self, document: Document, rng: random.Random) -> list[Asked]:
        subject, made, text = subject_of(document), [], document.lower()
        for cell in some(infobox(document), 5, rng):
            date = re.search(DATE, cell.value)
            if date and cell.label in ("Born", "Died"):
                cell = Cell(cell.label, date[0], cell.start + date.start())
            named = subject if rng.random() < 0.8 else ""
            made.append(Asked(wording(cell.label, cell.value, named, rng), cell.place))
            other, theirs, all_theirs = rng.choice(self.by_label[cell.label])
            lacking, chance = rng.choice(all_theirs), rng.random()
            if chance < 0.15 and other != subject and theirs.value not in document:
                made.append(Asked(wording(cell.label, cell.value, other, rng)))
            elif chance < 0.3 and lacking.label.lower()[:5] not in text:
                made.append(Asked(wording(lacking.label, lacking.value, subject, rng)))
            elif chance > 0.8 and theirs.value not in document and not cell.label.endswith("ed"):
                value, verdict = rng.choice([(cell.value, "yes"), (theirs.value, "no")])
                made.append(Asked(f"is the {cell.label} of {subject} {value}", cell.place, verdict))
        return made


def table_questions(tables: list[list[Row]], rng: random.Random) -> list[Asked]:
    made = []
    for rows in some(tables, 2, rng):
        values = collections.Counter(cell[:2] for row in rows for cell in row.cells)
        for row in some(rows, 2, rng):
            cell = rng.choice(row.cells)
            if rng.random() < 0.2 and values[cell[:2]] == 1:
                asked = f"which {row.key_cell.label} has {cell.label} {cell.value}"
                made.append(Asked(asked, row.key_cell.place))
            else:
                made.append(Asked(wording(cell.label, cell.value, row.key, rng), cell.place))
    return made
