"""Tables and infoboxes rewritten as people keep notes, so that only a heading says whose it is."""

import random
from collections.abc import Iterator

from dmn_prep.document import Block, Document, Kind
from dmn_prep.sources.templated.asked import Asked, some
from dmn_prep.sources.templated.labelled import Cell, Row, infobox
from dmn_prep.sources.templated.wordings import wording

LINES = ("{}: ", "{}: ", "{} - ", "{} ", "The {} is ")


class Writer:
    def __init__(self, rng: random.Random) -> None:
        self.text, self.line, self.is_lower = "", rng.choice(LINES), rng.random() < 0.3
        self.blocks: list[Block] = []

    def add(self, kind: Kind, text: str, headings: tuple[str, ...] = ()) -> tuple[int, int]:
        self.blocks.append(Block(kind, len(self.text), len(self.text) + len(text), headings))
        self.text += text + "\n"
        return self.blocks[-1][1:3]

    def add_cell(self, cell: Cell, headings: tuple[str, ...] = ()) -> tuple[int, int]:
        """Returns the place of its value."""
        is_prose = self.line.startswith("The")
        label = cell.label.lower() if self.is_lower or is_prose else cell.label
        text = self.line.format(label) + cell.value
        _, end = self.add("paragraph" if is_prose else "item", text + "." * is_prose, headings)
        return end - is_prose - len(cell.value), end - is_prose

    def document(self) -> Document:
        return Document(self.text, self.blocks)


def rewritten(
    document: Document, tables: list[list[Row]], rng: random.Random
) -> Iterator[tuple[Document, list[Asked]]]:
    for rows in some(tables, 1, rng):
        yield _sections(rows, rng)
        if rng.random() < 0.4:
            yield _lists(rows, rng)
    if len(cells := infobox(document)) > 4 and rng.random() < 0.6:
        yield _lines(cells, rng)


def _sections(rows: list[Row], rng: random.Random) -> tuple[Document, list[Asked]]:
    """A section a row. One row is left out, and asked about all the same."""
    writer, made = Writer(rng), []
    missing, *written = some(rows, rng.randint(3, 6), rng)
    for row in written:
        heading = rng.choice([row.key, row.key, f"{row.key_cell.label} {row.key}"])
        writer.add("heading", heading)
        for cell in row.cells[:4]:
            place = writer.add_cell(cell, (heading,))
            made.append(Asked(wording(cell.label, cell.value, row.key, rng), place))
    cell = missing.cells[0]
    is_unknown = missing.key not in writer.text and rng.random() < 0.5
    unknown = [Asked(wording(cell.label, cell.value, missing.key, rng))] * is_unknown
    return writer.document(), some(made, 3, rng) + unknown


def _lists(rows: list[Row], rng: random.Random) -> tuple[Document, list[Asked]]:
    """A list a column. The first item stands for its list, which decoding then gives whole."""
    writer, made, rows = Writer(rng), [], some(rows, rng.randint(3, 5), rng)
    for label in dict.fromkeys(cell.label for cell in [rows[0].key_cell, *rows[0].cells[:2]]):
        heading = label.removesuffix("s") + "s"
        writer.add("heading", heading)
        cells = (cell for row in rows for cell in [row.key_cell, *row.cells] if cell.label == label)
        places = [writer.add("item", v, (heading,)) for v in dict.fromkeys(c.value for c in cells)]
        way = rng.choice(["what are the {}", "list the {}", "{}", "which {} are there"])
        made.append(Asked(way.format(heading.lower()), places[0]))
    return writer.document(), some(made, 2, rng)


def _lines(cells: list[Cell], rng: random.Random) -> tuple[Document, list[Asked]]:
    """A line a value, with no title."""
    writer = Writer(rng)
    missing, *written = some(cells, rng.randint(4, 10), rng)
    made = [Asked(wording(c.label, c.value, "", rng), writer.add_cell(c)) for c in written]
    is_unknown = missing.label.lower()[:4] not in writer.text.lower() and rng.random() < 0.5
    unknown = [Asked(wording(missing.label, missing.value, "", rng))] * is_unknown
    return writer.document(), some(made, 2, rng) + unknown
