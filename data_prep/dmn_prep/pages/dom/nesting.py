"""Parsing HTML at a cost that is linear in its length, however its tags are nested."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser

from dmn_prep.pages.dom.blocks import BLOCK_TAGS

# A parser copies each of these that is left open into every later paragraph. Under another name
# it does not, so in the tree `<b>` is `x-b`.
_FORMATTING_TAGS = set("a b big code em font i nobr s small strike strong tt u".split())
_CANNOT_NEST = "br|hr|img|input|link|meta|wbr|col|option|tr|td|th|tbody|thead|tfoot|html|head|body"
_CLOSED_BY_THE_NEXT = ("p", "li")
_TAG = re.compile(
    r"<(?:!--.*?(?:--!?>|(?<=--)-?>|\Z)|(script|style|title|textarea)[\s>].*?(?:</\1|\Z)"
    rf"|(/?)(?!(?:{_CANNOT_NEST})[\s/>])([a-z][^\s/<>]*))",
    re.DOTALL | re.IGNORECASE,
)
_MAX_DEPTH = 256
_SPARE_DEPTH = 8  # for each tag, so that unclosed <font> tags do not flatten the tables after them
_MAX_TAG_NAMES = 128


def parse_html(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(_TAG.sub(_Nesting().rewrite, html))


class _Nesting:
    """Flattens very deep nesting, as browsers do: parsing is quadratic in depth."""

    def __init__(self) -> None:
        self.depth = self.open_blocks = 0
        # For each open tag of a name, how many blocks were open around it; None if flattened.
        self.opened: defaultdict[str, list[int | None]] = defaultdict(list)

    def rewrite(self, match: re.Match[str]) -> str:
        _, slash, tag = match.groups()
        if not tag:  # a comment or raw text, whose "<" starts no tag
            return match[0]
        tag = tag.lower()
        if tag in _CLOSED_BY_THE_NEXT:
            self.open_blocks += -1 if slash else 1
        elif not (self._close(tag) if slash else self._open(tag)):
            return "<hr" if tag in BLOCK_TAGS else "<wbr"
        return f"<{slash}x-{tag}" if tag in _FORMATTING_TAGS else match[0]

    def _open(self, tag: str) -> bool:
        opened = self.opened[tag]
        has_spare = len(opened) < _SPARE_DEPTH and len(self.opened) < _MAX_TAG_NAMES
        if self.depth >= _MAX_DEPTH and not has_spare:
            opened.append(None)
            return False
        opened.append(self.open_blocks)
        self.depth += 1
        self.open_blocks += tag in BLOCK_TAGS
        return True

    def _close(self, tag: str) -> bool:
        if not (opened := self.opened.get(tag)):
            return tag in BLOCK_TAGS  # any other stray end tag does nothing, but slowly
        if (blocks_around := opened.pop()) is None:
            return False
        if tag not in BLOCK_TAGS and self.open_blocks > blocks_around:
            opened.append(blocks_around)  # in <b><p></b>, the parser ignores the end tag
        else:
            self.depth -= 1
            self.open_blocks -= tag in BLOCK_TAGS
        return True
