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
from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.tables.plain import could_be_header, table_html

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
    stated = re.match(r'"?sep=(.)"?\n', text)  # Excel's own way to say it
    text = text[stated.end() :] if stated else text
    rows = _rows(text, stated[1] if stated else _separator(text), name)
    width = max((sum(map(bool, row)) for row in rows), default=0)
    if width < 2:
        return read_html(_paragraphs(rows), name)
    first = next(n for n in range(len(rows)) if not _is_preamble(rows, n, width))
    title = [row for row in rows[:first][:1] if row[0][:1].isalnum() and not any(row[1:])]
    above = _paragraphs(title, "h1") + _paragraphs(rows[len(title) : first])
    header, *body = rows[first:]
    if not (body and (could_be_header(header) or _names_its_numbers(header, body))):
        header, body = [], rows[first:]
    body = [row for row in body if row != header]
    if first > len(title) and len(set(filter(None, header))) < sum(map(bool, header)):
        # Names repeat, so the row above tells them apart: 1990 over min and max, then 2000.
        groups: Iterator[str] = itertools.accumulate(rows[first - 1], lambda a, b: b or a)
        pairs = itertools.zip_longest(groups, header, fillvalue="")
        header = [f"{group} {label}".strip() for group, label in pairs]
    return read_html(above + table_html(header, body), name)


def _sample(text: str, separator: str) -> list[list[str]]:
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


def _rows(text: str, separator: str, name: str) -> list[list[str]]:
    # Many programs write TSV with no quoting, so there a quotation mark may be only text.
    is_unquoted = separator == "\t" and re.search(r'(?m)(?:^|\t)"[^"\t\n]*"[^"\t\n]', text)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = [], 1
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: check the quotation marks ({error})") from None
    return list(filter(any, rows))


def _is_preamble(rows: list[list[str]], number: int, width: int) -> bool:
    """A title, a comment, or a line such as "Exported,3 May", above the header."""
    row, following = rows[number], rows[number + 1 : number + 2]
    cells = sum(map(bool, row))
    if cells >= width or (not row[0] and all(row[1:width])):  # the corner may be empty
        return False
    if not all(row[:cells]) and any(all(r) and could_be_header(r) for r in following):
        return True  # names for groups of columns
    return cells == 1 or (cells == 2 and any(sum(map(bool, r)) != 2 for r in following))


def _names_its_numbers(header: list[str], body: list[list[str]]) -> bool:
    """Numbers may name columns, if one column has a word above numbers or the corner is empty."""
    pairs = zip(header, body[0], strict=False)
    return not header[0] or any(top[:1].isalpha() and cell[:1].isdigit() for top, cell in pairs)


def _paragraphs(rows: list[list[str]], tag: str = "p") -> str:
    return "".join(f"<{tag}>{html.escape(', '.join(filter(None, row)))}</{tag}>" for row in rows)
