"""A row's labelled values as facts that are short enough to read, and each name the row."""

import re
from collections.abc import Iterator

from dmn_prep.pages.dom.blocks import LINE_BREAK, Passage

Field = tuple[str, str]  # a label, or "", and a cell's text

_MAX_PIECES = 48  # readers cut a fact at 64 word pieces, and the count here is an estimate
_SHORT_ROW_CHARACTERS = 90  # not worth counting
_PIECE = re.compile(r"[A-Za-z]{1,7}|\d{1,2}|\S")
_MAX_REPEATED_CHARACTERS = 100
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{3}[.!?]) (?=[A-Z])")
_NEEDS_NO_COMMA = re.compile(
    rf"(?:(?<=[,;:])|(?<=[a-z\d]{{2}}[.!?])){LINE_BREAK}|{LINE_BREAK}(?=\()"
)


def row_passages(fields: list[Field], key: str, naming: int = 1) -> Iterator[Passage]:
    """The first `naming` fields say which row this is, and start each of its parts."""
    key = shortened(one_line(key))
    whole = "; ".join([f"{label}: {value}" if label else value for label, value in fields])
    if (len(whole) <= _SHORT_ROW_CHARACTERS and whole.isascii()) or _pieces(whole) <= _MAX_PIECES:
        yield _fact(whole, key)
        return
    lead, fields = fields[:naming], fields[naming:]
    if any(value != shortened(value) for _, value in lead):  # too long to repeat: said once in full
        yield from row_passages(lead, key, naming=0)
        if not fields:
            return
        lead = [(label, shortened(value, _MAX_REPEATED_CHARACTERS // 3)) for label, value in lead]
    names = "".join(f"{_labelled(label, value)}; " for label, value in lead)
    room = max(_MAX_PIECES - _pieces(names), _MAX_PIECES // 3)
    parts = [part for label, value in fields for part in _sized_parts(label, value, room)]
    for text in _packed(parts, "; ", room):
        yield _fact(names + text if text else names[:-2], key)


def one_line(text: str) -> str:
    """A cell's lines and list items, with commas between them."""
    if LINE_BREAK not in text:
        return text
    return _NEEDS_NO_COMMA.sub(" ", text).replace(LINE_BREAK, ", ")


def shortened(text: str, limit: int = _MAX_REPEATED_CHARACTERS) -> str:
    if len(text) <= limit:
        return text
    return text[:limit].rsplit(" ", 1)[0].rstrip(LINE_BREAK) + "…"


def _sized_parts(label: str, value: str, room: int) -> list[tuple[str, int]]:
    """A long value is parted between its lines, sentences or listed names; each has the label."""
    text = _labelled(label, value)
    if (size := _pieces(text)) <= room:
        return [(text, size)]
    units = []
    for sentence in _SENTENCE_END.sub(LINE_BREAK, value).split(LINE_BREAK):
        is_list = sentence.count(", ") > max(7, len(sentence) // 30)
        units += sentence.split(", ") if is_list else [sentence]
    runs = _packed([(unit, _pieces(unit)) for unit in units], LINE_BREAK, room - _pieces(label) - 1)
    return [(text := _labelled(label, run), _pieces(text)) for run in runs]


def _packed(parts: list[tuple[str, int]], separator: str, room: int) -> Iterator[str]:
    run: list[str] = []
    used = 0
    for text, size in parts:
        if run and used + size > room:
            yield separator.join(run)
            run, used = [], 0
        run.append(text)
        used += size + 1
    yield separator.join(run)


def _pieces(text: str) -> int:
    return len(_PIECE.findall(text))


def _labelled(label: str, value: str) -> str:
    return f"{label}: {value}" if label else value


def _fact(text: str, key: str) -> Passage:
    text = one_line(text)
    return Passage("tr", text if text.endswith((".", "!", "?")) else f"{text}.", 0, key)
