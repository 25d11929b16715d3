"""The structure of plain text: its paragraphs, headings and list items."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from dmn_prep.document import Block, Document, Kind
from dmn_prep.text import headings, wrapping
from dmn_prep.text.headings import RULE


class Line(NamedTuple):
    text: str  # with no space at its end
    start: int
    blanks_above: int


class Piece(NamedTuple):
    """A block that does not yet know the headings above it."""

    kind: Kind
    start: int
    end: int
    stands_apart: bool  # from what is above it
    level: int = 0


def as_document(text: str, page_title: str = "") -> Document:
    """A document is returned as it is. Plain text is never changed, since offsets point into it."""
    if isinstance(text, Document):
        return text
    pieces = list(_pieces(_lines(text)))
    outline = headings.Outline()
    blocks: list[Block] = []
    for number, (kind, start, end, stands_apart, level) in enumerate(pieces):
        is_first = bool(blocks) and blocks[-1].kind == "heading"  # under its heading
        if stands_apart and not is_first:
            outline = outline.above(headings.LEAD_IN)
        if stands_apart or (is_first and outline.levels[-1] == headings.CAPITALS):
            level = level or _bare_level(text, pieces, number)
        if level:
            blocks.append(Block("heading", start, end, outline.above(level).headings))
            outline = outline.under(level, heading_name(text[start:end]))
        else:
            blocks.append(Block(kind, start, end, outline.headings))
    return Document(text, blocks, page_title)


def _lines(text: str) -> list[Line]:
    lines, start, blanks = [], 0, 1
    for line in text.splitlines(keepends=True):
        if stripped := line.rstrip():
            lines.append(Line(stripped, start, blanks))
        blanks = 0 if stripped else blanks + 1
        start += len(line)
    return lines


def _pieces(lines: list[Line]) -> Iterator[Piece]:
    """Marked headings and the text between them. Rules and headings' marks are in no piece."""
    underlines: dict[str, int] = {}  # each style ranks below those that came before it
    body: list[Line] = []
    for line in lines:
        text, start, _ = line
        if rule := RULE.match(text):
            title = body.pop() if _is_underline(line, body) else None
            yield from _body(body)
            body = []
            if title:
                level = underlines.setdefault(rule[1], len(underlines) + 1)
                indent = len(title.text) - len(title.text.lstrip())
                end = title.start + len(title.text)
                yield Piece("heading", title.start + indent, end, True, level)
        elif heading := headings.marked_heading(text):
            yield from _body(body)
            body = []
            yield Piece("heading", start + heading.start, start + heading.end, True, heading.level)
        else:
            body.append(line)
    yield from _body(body)


def _is_underline(rule: Line, above: list[Line]) -> bool:
    if not above:
        return False
    title = above[-1]
    if rule.blanks_above:  # as in double-spaced text
        return rule.blanks_above == 1 and len(rule.text) == len(title.text) > 3
    return headings.is_underlined(title.text, rule.text, len(above) == 1 or title.blanks_above > 0)


def _body(lines: list[Line]) -> Iterator[Piece]:
    for group, spaced in _groups(lines):
        texts = [line.text for line in group]
        full = wrapping.full_lines(texts)
        if spaced and not _is_double_spaced(texts, full):
            spans = [range(number, number + 1) for number in range(len(group))]
        else:
            spans = list(wrapping.unwrap(texts, full, spaced))
        in_list = not spaced and len(spans) > 1
        for span in spans:
            first, last = group[span[0]], group[span[-1]]
            is_item = wrapping.BULLET.match(first.text) or (
                in_list and len(span) == 1 and not wrapping.ends_sentence(last.text)
            )
            kind: Kind = "item" if is_item else "paragraph"
            yield Piece(kind, first.start, last.start + len(last.text), first.blanks_above > 0)


def _groups(lines: list[Line]) -> Iterator[tuple[list[Line], bool]]:
    """Runs of adjacent lines, and runs of lone lines, which may be double-spaced prose."""
    starts = [number for number, line in enumerate(lines) if line.blanks_above or not number]
    groups = (lines[start:stop] for start, stop in itertools.pairwise([*starts, len(lines)]))
    for are_lone, run in itertools.groupby(groups, lambda group: len(group) == 1):
        if not are_lone:
            yield from ((group, False) for group in run)
            continue
        lone = [line for (line,) in run]
        spacing = min((line.blanks_above for line in lone[1:]), default=0)
        cuts = [n for n, line in enumerate(lone) if line.blanks_above > spacing or not n]
        yield from ((lone[a:b], True) for a, b in itertools.pairwise([*cuts, len(lone)]))


def _is_double_spaced(lines: list[str], full: list[bool]) -> bool:
    running_on = sum(
        is_full
        and not wrapping.ends_sentence(line)
        and (following.lstrip()[0].islower() or wrapping.dangles(line))
        for line, following, is_full in zip(lines, lines[1:], full, strict=False)
    )
    return 8 * running_on >= len(lines)


def _bare_level(text: str, pieces: list[Piece], number: int) -> int:
    """A short line is a heading only if what follows is plainly not more of its own kind."""
    piece, *below = pieces[number : number + 3]
    line = text[piece.start : piece.end]
    level = headings.bare_level(line)
    if not level or not below or len(line.splitlines()) > 1:
        return 0
    following = text[below[0].start : below[0].end]
    if level == headings.LEAD_IN:
        return level if below[0].kind == "item" or not below[0].stands_apart else 0
    if level == headings.CAPITALS:
        return 0 if following.isupper() else level
    if wrapping.ends_sentence(following) and not wrapping.BULLET.match(following):
        return 0 if _ends_a_list(text, pieces, number) else level
    if below[0].stands_apart:
        heads_a_list = len(below) == 2 and not below[1].stands_apart
        return level if heads_a_list else 0
    is_entry = wrapping.BULLET.match(following) or wrapping.LABELLED.match(following)
    if not is_entry and all(one.kind == "item" and text[one.start].islower() for one in below):
        return headings.LEAD_IN  # it may be only the first entry, so it reaches no further
    return level if is_entry and not wrapping.BULLET.match(line) else 0


def _ends_a_list(text: str, pieces: list[Piece], number: int) -> bool:
    """Whether the two pieces above are short lines too. One may be the document's title."""
    above = pieces[max(number - 2, 0) : number]
    return len(above) == 2 and all(
        piece.stands_apart
        and not piece.level
        and headings.bare_level(text[piece.start : piece.end])
        for piece in above
    )


def heading_name(line: str) -> str:
    """As it stands among a block's `headings`."""
    return " ".join(line.rstrip(":").split())
