"""An HTML tree as a run of passages: paragraphs, headings, list items and table rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom.formulas import superscript

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# A heading inside one of these says nothing about what follows it.
_SECTION_TAGS = set(
    "article aside blockquote details dialog dl fieldset footer menu nav ol section ul".split()
)
# The paragraphs inside one of these are of its kind.
_KIND_TAGS = {*HEADING_LEVELS, "address", "dt", "legend", "li", "pre", "summary"}
BLOCK_TAGS = {
    *_SECTION_TAGS, *_KIND_TAGS, "caption", "center", "dd", "div", "figcaption", "figure", "form",
    "header", "hgroup", "hr", "main", "p", "table", "td", "th", "tr",
}  # fmt: skip
_NEVER_BOXES = {"header", *HEADING_LEVELS}  # whatever their class, they head what follows them
_LEAF_TAGS = {"br", "sub", "sup"}
LINE_BREAK = "\0"  # HTML text cannot hold it

# Bits that say how text is set, and where.
BOLD, LINK, MARGIN, NAVIGATION, BOX = 1, 2, 4, 8, 16
_STYLES = {"x-b": BOLD, "x-strong": BOLD, "x-a": LINK, "button": LINK}
_EVERY_STYLE = BOLD | LINK | MARGIN | NAVIGATION

WORD = re.compile(r"\w")
_INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")
_PRICE = re.compile(r"[$€£][\d,]+$")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MAX_RAISED_CHARACTERS = 30


class Passage(NamedTuple):
    tag: str
    text: str
    style: int = 0  # the bits that all its words share
    key: str = ""


# Around a section, list or table.
OPEN, CLOSE = Passage("open", ""), Passage("close", "")
# A table's passages, and the nodes in it that are left to walk; None if it only lays the page out.
TableReader = Callable[[LexborNode], Iterable[Passage | LexborNode] | None]


def tidy(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", text)
    return " ".join(text.replace(LINE_BREAK, " ").split())


def walk(
    root: LexborNode, read_table: TableReader, regions: Mapping[int, int] | None = None
) -> Iterator[Passage]:
    """The untidied passages inside `root`. `regions` gives a style to nodes, by `mem_id`."""
    pieces: list[str] = []
    kind, style, shared = "p", 0, _EVERY_STYLE
    nodes: Iterator[Passage | LexborNode] = root.iter(include_text=True)
    # A stack, since pages nest deeper than Python recurses.
    outer = [(nodes, kind, style, True, False)]
    while outer:
        for node in nodes:
            if isinstance(node, Passage):
                yield node
                continue
            tag = node.tag or ""
            if tag == "br" and pieces and kind == "p" and shared & ~style & BOLD:
                yield Passage(kind, "".join(pieces), shared)  # a bold line may head the next ones
                pieces, shared = [], _EVERY_STYLE
            elif tag == "-text" or tag in _LEAF_TAGS:
                text = (node.text_content or "") if tag == "-text" else _leaf_text(node, pieces)
                if text is not None:
                    if pieces or not text.isspace():
                        pieces.append(text)
                    if shared & ~style and WORD.search(text):
                        shared &= style
                    continue
            is_block = tag in BLOCK_TAGS
            if is_block and pieces:
                yield Passage(kind, "".join(pieces), shared)
                pieces, shared = [], _EVERY_STYLE
            region = regions.get(node.mem_id, 0) if regions else 0
            rows = read_table(node) if tag == "table" else None
            is_section = is_block and bool(
                tag in _SECTION_TAGS or rows is not None or (region and tag not in _NEVER_BOXES)
            )
            if is_section:
                yield OPEN
            outer.append((nodes, kind, style, is_block, is_section))
            nodes = node.iter(include_text=True) if rows is None else iter(rows)
            style |= region | _STYLES.get(tag, 0)
            if tag in _KIND_TAGS or is_section:
                kind = tag if tag in _KIND_TAGS else "p"
            break
        else:
            inner_kind = kind
            nodes, kind, style, is_block, is_section = outer.pop()
            if is_block and pieces:
                yield Passage(inner_kind, "".join(pieces), shared)
                pieces, shared = [], _EVERY_STYLE
            if is_section:
                yield CLOSE


def _leaf_text(node: LexborNode, before: list[str]) -> str | None:
    """None for one that is too long to be an exponent or index, and is read as any other text."""
    if node.tag == "br":
        return LINE_BREAK
    text = tidy(node.text())
    if len(text) > _MAX_RAISED_CHARACTERS:
        return None
    if node.tag == "sub":  # 101₂; but CO2, as people type it
        return text.translate(_SUBSCRIPTS) if before and before[-1][-1:].isdigit() else text
    if len(text) == 2 and text.isdecimal() and _PRICE.search("".join(before[-2:])[-12:]):
        return f".{text}"
    if not text or text.startswith("["):  # a citation mark
        return ""
    return text if text in ("st", "nd", "rd", "th", "®", "™", "*", "†", "‡") else superscript(text)
