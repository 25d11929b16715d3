"""A CSV or TSV file as a table."""

import csv
import html
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages.limits import MAX_PAGE_CHARACTERS
from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.tables.plain import (
    NUMBER,
    ROWS_SAMPLED,
    Texts,
    could_be_header,
    has_header,
    is_form,
    table_html,
)

_SEPARATORS = "\t;,|"  # in a tie, the first is the least likely to be part of a value
_SAMPLED_CHARACTERS, _SAMPLED_ROWS = 20_000, 50


def looks_delimited(start: str) -> bool:
    """Whether text of no stated form is three or more equally wide rows, under short names."""
    separator = _separator(start)
    rows = _sample(start, separator)
    if len(rows) < 3 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows[:-1]):
        return False
    return all(re.fullmatch(r"\w[^.!?]{0,40}", cell) for cell in rows[0])


def read_delimited(text: str, name: str) -> Document:
    stated = re.match(r'"?sep=([^\w"\n])"?\n', text)  # Excel's own way to say it
    text = text[stated.end() :] if stated else text
    rows = _rows(text, stated[1] if stated else _separator(text), name)
    return read_html("".join(map(_table, _stacked_tables(rows))), name)


def _stacked_tables(rows: list[Texts]) -> Iterator[list[Texts]]:
    """After an empty row, names under a column of numbers begin another table."""
    table: list[Texts] = []
    for is_filled, group in itertools.groupby(rows, any):
        if not is_filled:
            continue
        run = list(group)
        top = next((row for row in run[:-1] if sum(map(bool, row)) > 1), [])
        pairs = zip(table[-1][1:] if table else [], top[1:], strict=False)
        is_renamed = any(NUMBER.match(above) and name[:1].isalpha() for above, name in pairs)
        if len(table) > 1 and is_renamed and has_header(run[run.index(top) :]):
            yield table
            table = []
        table += run
    yield table


def _table(rows: list[Texts]) -> str:
    width = max((sum(map(bool, row)) for row in rows), default=0)
    if width < 2:
        return _paragraphs(rows)
    first = next(n for n in range(len(rows)) if not _is_preamble(rows, n, width))
    title = [row for row in rows[:first][:1] if row[0][:1].isalnum() and not any(row[1:])]
    above = _paragraphs(title, "h1") + _paragraphs(rows[len(title) : first])
    header, *body = rows[first:]
    # Numbers may name columns, if the corner is empty or a word stands above a number.
    under = zip(header, body[0] if body else [], strict=False)
    is_named = not header[0] or any(top[:1].isalpha() and cell[:1].isdigit() for top, cell in under)
    if not (body and (is_named or _are_names(header))) or is_form(rows[first:]):
        return above + table_html([], rows[first:])
    # An unquoted separator shifts the cells after it, so such a row is given no labels.
    shifted = [row for row in body if any(row[len(header) :])]
    body = [row for row in body if row != header and not any(row[len(header) :])]
    if first > len(title) and len(set(filter(None, header))) < sum(map(bool, header)):
        # Names repeat, so the row above tells them apart: 1990 over min and max, then 2000.
        groups: Iterator[str] = itertools.accumulate(rows[first - 1], lambda a, b: b or a)
        pairs = itertools.zip_longest(groups, header, fillvalue="")
        header = [f"{group} {label}".strip() for group, label in pairs]
    return above + table_html(header, body) + _paragraphs(shifted)


def _sample(text: str, separator: str) -> list[Texts]:
    lines = io.StringIO(text[:_SAMPLED_CHARACTERS], newline=None)
    return list(
        itertools.islice(filter(any, csv.reader(lines, delimiter=separator)), _SAMPLED_ROWS)
    )


def _separator(text: str) -> str:
    """The one that gives most rows the same width. `csv.Sniffer` is misled by a title."""

    def agreement(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in _sample(text, separator) if len(row) > 1)
        return max(((rows, min(width, 3)) for width, rows in widths.items()), default=(0, 0))

    return max(_SEPARATORS, key=agreement)


def _rows(text: str, separator: str, name: str) -> list[Texts]:
    # Many programs write TSV with no quoting, so there a quotation mark may be only text.
    is_unquoted = separator == "\t" and re.search(r'(?m)(?:^|\t)"[^"\t\n]*"[^"\t\n]', text)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_PAGE_CHARACTERS))
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[Texts] = []
    line = 1
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: check the quotation marks ({error})") from None
    return rows


def _is_preamble(rows: list[Texts], number: int, width: int) -> bool:
    """A title, a comment, or a line such as "Exported,3 May", above the header."""
    row, following = rows[number], rows[number + 1 : number + 2]
    cells = sum(map(bool, row))
    if cells >= width or (not row[0] and all(row[1:width])):  # the corner may be empty
        return False
    if not all(row[:cells]) and any(all(r) and _are_names(r) for r in following):
        return True  # names for groups of columns
    pairs = itertools.pairwise(rows[number : number + ROWS_SAMPLED])
    wider = next((r for r, below in pairs if sum(map(bool, r)) > 2 and len(below) > 2), None)
    if cells == 2 and wider:
        return _are_names(wider) or not could_be_header(row)
    return cells == 1


def _are_names(row: Texts) -> bool:
    """Most of these files have a header, so a name may be long, as a survey's question is."""
    return could_be_header(["" if re.search(r"[^\W\d]{4}", cell) else cell for cell in row])


def _paragraphs(rows: list[Texts], tag: str = "p") -> str:
    return "".join(f"<{tag}>{html.escape(', '.join(filter(None, row)))}</{tag}>" for row in rows)
