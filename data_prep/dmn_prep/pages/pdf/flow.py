"""A PDF's pages as headings, paragraphs, items and rows, in reading order."""

import dataclasses
import re
from collections.abc import Iterator

from dmn_prep.document import Kind
from dmn_prep.pages.pdf import layout
from dmn_prep.pages.pdf.layout import Box, Run
from dmn_prep.pages.pdf.tables import Table, with_tables
from dmn_prep.text import wrapping
from dmn_prep.text.sentences import split_sentences

_SECTION_NUMBER = re.compile(r"(?:[A-Z]|\d{1,2})((?:\.\d{1,2})*)\.? ")
_ASIDES = frozenset("note tip warning caution important".split())  # these begin no section
_LONGEST_HEADING, _LONGEST_BOLD_HEADING = 160, 80


@dataclasses.dataclass
class Piece:
    kind: Kind
    text: str  # with its line breaks
    page_number: int
    size: float = 0  # of its type; 0 for what is outside the flow of the text
    level: float = 0  # of a heading; only the order counts
    key: str = ""
    baseline: float = 0  # of its last line


class Flow:
    """Takes the pages in order, and mends the sentences that a page or column cuts."""

    def __init__(self, pages: list[list[Run]], outline: list[tuple[int, str, int]]) -> None:
        self.pieces: list[Piece] = []
        self._size, self._spacing = layout.body_size(pages), layout.line_spacing(pages)
        self._outline = {(page, _letters(title)): depth for page, title, depth in outline}
        self._is_all_bold = all(run.is_bold for runs in pages for run in runs)
        self._margins: set[str] = set()
        self._table: Table | None = None  # that ended the last page

    def add_page(self, number: int, margins: list[Run], runs: list[Run], typed: list[str]) -> None:
        lengths = sorted(run.right - run.left for run in runs)
        column_width = lengths[len(lengths) * 9 // 10] if runs else 0
        carried, self._table = self._table, None
        for part in with_tables(layout.rows_of_boxes(runs, self._spacing)):
            if isinstance(part, Table) and (
                len(part.rows) > 1 or (carried and carried.fits(part.rows[0]))
            ):
                self.pieces += [Piece("row", t, number, key=key) for t, key in part.facts(carried)]
                self._table = part
            else:
                for box in _as_lines(part.rows[0]) if isinstance(part, Table) else part:
                    for piece in self._pieces(box, number, column_width):
                        self._add(piece)
                self._table = None
            carried = None
        fresh = [run.text for run in margins if run.text not in self._margins]
        self._margins.update(fresh)
        self.pieces += [Piece("item", text, number) for text in (*typed, *fresh)]

    def _pieces(self, box: Box, number: int, column_width: float) -> Iterator[Piece]:
        if level := self._level(box.runs, number, is_alone=True):
            yield Piece("heading", box.text, number, level=level)
            return
        for runs in box.paragraphs(column_width):
            text = "\n".join(run.text for run in runs)
            if level := self._level(runs, number, is_alone=False):
                yield Piece("heading", text, number, level=level)
            else:
                kind: Kind = "item" if wrapping.BULLET.match(text) else "paragraph"
                yield Piece(kind, text, number, runs[-1].size, baseline=runs[-1].baseline)

    def _level(self, runs: list[Run], number: int, is_alone: bool) -> float:
        """Larger type ranks higher; then the section's number or the outline decides."""
        text, size = " ".join(run.text for run in runs[:4]), runs[0].size
        if len(runs) > 3 or len(text) > _LONGEST_HEADING or not re.search(r"[^\W\d]{2}", text):
            return 0
        section = _SECTION_NUMBER.match(text)
        titles = (text, text[section.end() :]) if section else (text,)
        depths = [self._outline.get((number - 1, _letters(title))) for title in titles]
        depth = next((depth for depth in depths if depth is not None), None)
        is_phrase = not (text[-1] in ".,;" or text[0].islower() or text.lower() in _ASIDES)
        is_bold = all(run.is_bold for run in runs) and not self._is_all_bold
        is_title = len(text) <= _LONGEST_BOLD_HEADING and not wrapping.LABELLED.match(text)
        stands_out = size > 1.12 * self._size or (is_bold and is_title and size > 0.9 * self._size)
        if depth is None and not (is_alone and is_phrase and stands_out):
            return 0
        depth = section[1].count(".") if section else 9 if depth is None else depth
        return 1000 / (round(2 * size) + 1) + min(depth, 9) / 1000

    def _add(self, piece: Piece) -> None:
        if (cut_off := self._cut_off_by(piece)) is not None:
            # On a new page only the rest of the sentence moves, so the others keep their number.
            end = len(piece.text)
            if cut_off.page_number != piece.page_number:
                end = split_sentences(piece.text.replace("\n", " "))[0][1]
            cut_off.text += "\n" + piece.text[:end].rstrip()
            piece.text, cut_off.baseline = piece.text[end:], piece.baseline
        if piece.text:
            self.pieces.append(piece)

    def _cut_off_by(self, piece: Piece) -> Piece | None:
        """The paragraph that `piece` goes on with, looking past footnotes and margins."""
        if piece.kind != "paragraph":
            return None
        for above in reversed(self.pieces[-12:]):
            if above.kind in ("heading", "row") or above.size > piece.size + 0.3:
                return None
            if above.size < piece.size - 0.3:
                continue
            line, first = above.text.rpartition("\n")[2], piece.text.partition("\n")[0]
            if wrapping.ends_sentence(line) or line.endswith(":") or len(above.text) < 30:
                return None
            is_prose = wrapping.ends_sentence(piece.text) or "\n" in piece.text
            turns = above.page_number != piece.page_number or piece.baseline < above.baseline
            was_prose = len(line) > 35 and (". " in above.text or "\n" in above.text)
            runs_on = is_prose and (first[0].islower() or (turns and was_prose))
            return above if runs_on or wrapping.dangles(line) else None
        return None


def _as_lines(row: list[Box]) -> list[Box]:
    """A row that lines up with no other is a line with gaps in it, or text in columns."""
    *before, last = row
    if any(len(box.runs) > 1 for box in before):
        return row
    text = " ".join(box.runs[0].text for box in row)
    first = last.runs[0]._replace(text=text, left=row[0].left)
    return [Box([first, *last.runs[1:]], first.left, last.right)]


def _letters(title: str) -> str:
    return re.sub(r"\W", "", title).lower()
