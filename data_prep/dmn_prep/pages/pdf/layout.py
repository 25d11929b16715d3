"""A PDF page's runs of text as boxes: stacks of lines, which are prose or a table's cells."""

import dataclasses
import itertools
import math
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dmn_prep.pages.dom.formulas import superscript
from dmn_prep.text import wrapping

_PAGE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?\W*", re.I)
_FOOTNOTE_MARK = re.compile(r"(?:(?<=[A-Za-z]{4})|(?<=[.,;:”])|(?<=[a-z]) )[⁰¹²³⁴-⁹]++(?!\w)")
_MOST_LINES_IN_A_CELL = 14


class Run(NamedTuple):
    """A line, or the part of one between wide gaps. Lengths are in points."""

    text: str
    left: float
    right: float
    baseline: float  # grows down the page
    size: float
    is_bold: bool


@dataclasses.dataclass
class Box:
    runs: list[Run]
    left: float
    right: float

    @property
    def text(self) -> str:
        return "\n".join(run.text for run in self.runs)

    @property
    def top(self) -> float:
        return self.runs[0].baseline - 0.8 * self.runs[0].size

    @property
    def bottom(self) -> float:
        return self.runs[-1].baseline + 0.2 * self.runs[-1].size

    def paragraphs(self, column_width: float) -> Iterator[list[Run]]:
        is_wide = self.right - self.left > 0.6 * column_width or len(self.runs) > 3
        full = [is_wide and self._is_full(*pair) for pair in itertools.pairwise(self.runs)]
        lines = [run.text for run in self.runs]
        starts = [
            first
            for first, *_ in wrapping.unwrap(lines, full)
            if not (first and full[first - 1] and _runs_on(lines[first - 1], lines[first]))
        ]
        return (self.runs[a:b] for a, b in itertools.pairwise([*starts, len(lines)]))

    def _is_full(self, run: Run, following: Run) -> bool:
        if wrapping.ends_sentence(run.text) and following.left > run.left + run.size / 2:
            return False  # the next paragraph is indented
        letter = (following.right - following.left) / len(following.text)
        word = letter * (len(following.text.split()[0]) + 1)
        return run.right + word > self.right - 0.08 * (self.right - self.left)


def _runs_on(full_line: str, following: str) -> bool:
    """That a line is full is surer here than in plain text, where the margin is only guessed."""
    is_entry = wrapping.BULLET.match(following) or wrapping.LABELLED.match(following)
    return len(full_line) > 50 and following[0].islower() and not is_entry


def whole_lines(runs: list[Run]) -> list[Run]:
    """Joins the runs that only a raised or lowered character parts, and drops footnotes' marks."""
    lines: list[Run] = []
    for run in runs:
        last = lines[-1] if lines else run._replace(right=-math.inf)
        size = max(last.size, run.size)
        gap, rise = (run.left - last.right) / size, (last.baseline - run.baseline) / size
        if not (-0.3 < gap < 0.45 and abs(rise) < 0.6):
            lines.append(run)
            continue
        is_raised = rise > 0.2 and run.text.isdecimal()
        text = last.text + " " * (gap > 0.15) + (superscript(run.text) if is_raised else run.text)
        main = last if last.size >= run.size else run
        lines[-1] = main._replace(text=text, left=last.left, right=run.right)
    return [line._replace(text=_FOOTNOTE_MARK.sub("", line.text)) for line in lines]


def line_spacing(pages: list[list[Run]]) -> float:
    """The usual step from a line to the next of its paragraph, in ems."""
    steps = [
        (below.baseline - above.baseline) / above.size
        for runs in pages
        for above, below in itertools.pairwise(runs)
        if below.text[0].islower() and len(above.text) > 40 and below.baseline > above.baseline
    ]
    return min(statistics.median(steps), 2.6) if steps else 1.2


def split_margins(pages: list[list[Run]]) -> list[tuple[list[Run], list[Run]]]:
    """Each page's running header and footer, less its number, and then the rest of it."""

    def outermost(runs: list[Run]) -> list[Run]:
        levels = sorted({round(run.baseline) for run in runs})
        apart = [pair for pair in (levels[:2], levels[:-3:-1]) if len(pair) == 2]
        return [
            run
            for run in runs
            for edge, inner in apart
            if round(run.baseline) == edge and abs(edge - inner) > 2 * run.size
        ]

    def pattern(run: Run) -> tuple[str, int]:
        return re.sub(r"\d+", "0", run.text), round(run.baseline)

    edges = [outermost(runs) for runs in pages]
    seen = Counter(key for runs in edges for key in set(map(pattern, runs)))
    offsets = Counter(key for n, runs in enumerate(edges) for key in _page_offsets(runs, n))
    usual_size = body_size(pages)
    parts = []
    for number, (runs, edge) in enumerate(zip(pages, edges, strict=True)):
        numbers = [r for r in edge if any(offsets[k] > 1 for k in _page_offsets([r], number))]
        levels = {round(run.baseline) for run in numbers}
        margin = [
            run
            for run in edge
            if round(run.baseline) in levels
            or (seen[pattern(run)] > (3 if run.is_bold else 1) and run.size <= 1.12 * usual_size)
        ]
        parts.append(
            ([r for r in margin if r not in numbers], [r for r in runs if r not in margin])
        )
    return parts


def _page_offsets(runs: list[Run], index: int) -> set[int]:
    """Page numbers are told from other numbers by keeping step with the pages."""
    numbers = (re.search(r"\d+", run.text) for run in runs if _PAGE_NUMBER.fullmatch(run.text))
    return {int(number[0]) - index for number in numbers if number}


def body_size(pages: list[list[Run]]) -> float:
    sizes: Counter[float] = Counter()
    for run in itertools.chain(*pages):
        sizes[run.size] += len(run.text)
    return max(sizes, key=sizes.__getitem__, default=10.0)


def rows_of_boxes(runs: list[Run], spacing: float) -> list[list[Box]]:
    """Boxes that stand side by side share a row. The order is the file's, column after column."""
    rows: list[list[Box]] = []
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        row = rows[-1] if rows else []
        if row and _goes_under(run, following, row, spacing):
            box = row[-1]
            box.runs.append(run)
            box.left, box.right = min(box.left, run.left), max(box.right, run.right)
        elif row and _goes_beside(run, row):
            row.append(Box([run], run.left, run.right))
        else:
            rows.append([Box([run], run.left, run.right)])
    return rows


def _goes_under(run: Run, following: Run | None, row: list[Box], spacing: float) -> bool:
    box, above = row[-1], row[-1].runs[-1]
    step = (run.baseline - above.baseline) / above.size
    if not 0.5 < step <= 1.15 * max(spacing, 1.2) or abs(run.size - above.size) > 0.12 * run.size:
        return False
    if run.left >= box.right or run.right <= box.left or (row[:-1] and run.left < row[-2].right):
        return False
    if run.is_bold != above.is_bold and not run.text[0].islower():
        return False
    # A table's first cell is not the last line of the paragraph above it.
    is_cell = following and abs(following.baseline - run.baseline) < run.size / 2
    return not (following and is_cell and run.right < following.left < box.right)


def _goes_beside(run: Run, row: list[Box]) -> bool:
    last = row[-1]
    if run.left < last.right or len(last.runs) > _MOST_LINES_IN_A_CELL:
        return False
    top, bottom = min(box.top for box in row[-8:]), max(box.bottom for box in row[-8:])
    # A taller cell may begin above its neighbours, if they are centred or sit on the row's foot.
    return top - 5 * run.size < run.baseline < bottom + run.size
