"""An HTML tree as a run of blocks: paragraphs, headings, list items and table rows."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from dmn_prep.pages.formulas import superscript

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = {
    *HEADING_LEVELS, "address", "article", "aside", "blockquote", "caption", "center", "dd",
    "details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header",
    "hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr",
    "ul",
}  # fmt: skip
LINE_BREAK = "\0"  # HTML text cannot hold it

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]", ""),
        (r"[\s\0]+", " "),
        (r"\[(?:edit|(?:citation|clarification) needed|note \d+)\]", ""),
        # What is left around a pronunciation, citation or formula that was taken out.
        (r" \([ ,;]*\)", ""),
        (r"\([ ,;]+", "("),
        (r"(?<![ ,;])[ ,;]+\)", ")"),
        (r" (?=[,.;:](?: |$))", ""),
        (r"  +", " "),
    ]
]


class Block(NamedTuple):
    tag: str
    text: str


def tidy(text: str) -> str:
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    return text.strip()


def walk(
    root: LexborNode, read_table: Callable[[LexborNode], list[str] | None] = lambda table: None
) -> Iterator[Block]:
    """The untidied blocks inside `root`. Tables that `read_table` declines are only layout."""
    pieces: list[str] = []
    open_tags = ["p"]
    # A stack, since pages nest deeper than Python recurses. None marks the end of a block.
    pending: list[LexborNode | None] = [None, *_children_reversed(root)]
    while pending:
        node = pending.pop()
        if node is None or node.tag in BLOCK_TAGS:
            if pieces:
                yield Block(open_tags[-1], "".join(pieces))
                pieces = []
            if node is None:
                open_tags.pop()
            elif node.tag == "table" and (rows := read_table(node)) is not None:
                yield from (Block("tr", row) for row in rows)
            else:
                open_tags.append(str(node.tag))
                pending += [None, *_children_reversed(node)]
        elif node.tag == "-text":
            pieces.append(node.text_content or "")
        elif node.tag == "br":
            pieces.append(LINE_BREAK)
        elif node.tag == "sup":
            pieces.append(_raised(tidy(node.text())))
        elif node.tag == "sub" and pieces and pieces[-1][-1:].isdigit():
            pieces.append(node.text().translate(_SUBSCRIPTS))  # 101₂; but CO2, as people type it
        else:
            pending += _children_reversed(node)


def _children_reversed(node: LexborNode) -> Iterator[LexborNode]:
    child = node.last_child
    while child is not None:
        yield child
        child = child.prev


def _raised(text: str) -> str:
    if not text or text.startswith("["):  # a citation mark
        return ""
    return text if text in ("st", "nd", "rd", "th", "®", "™") else superscript(text)
