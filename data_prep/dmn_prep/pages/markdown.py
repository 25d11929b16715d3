"""Markdown, by way of HTML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import cmarkgfm
from cmarkgfm.cmark import Options

from dmn_prep.document import Document
from dmn_prep.pages.blocks import tidy
from dmn_prep.pages.html import read_html

_OPTIONS = (
    Options.CMARK_OPT_UNSAFE  # keeps HTML, which is only ever read as text
    | Options.CMARK_OPT_FOOTNOTES
    | Options.CMARK_OPT_HARDBREAKS  # "Owner: Ann" and "Due: May" on two lines are two facts
    | Options.CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE  # "5~10 or 20~30" strikes nothing out
)
_FRONT_MATTER = re.compile(r"---\r?\n(?=[\w-]+:)(?s:.*?)\n(?:---|\.\.\.)\r?$", re.MULTILINE)
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_UNENCODABLE = re.compile("[\ud800-\udfff\ufdd0]")
_LITERAL = "\ufdd0"  # a non-character, which stands for "<" until the HTML is made

_TAG = re.compile(
    r"""<(/?)([a-z][a-z\d-]*+)(?![^\s/>])((?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+>)?|<!--|-->|<[?!]""",
    re.IGNORECASE,
)
_NEED_NO_END = set("br hr img input wbr col source p li dd dt tr td th thead tbody".split())
# What is inside these is not read, or not read as markup.
_SWALLOWING = set(
    "!-- script style textarea title xmp plaintext iframe noembed noframes noscript template select"
    " datalist dialog canvas audio video svg math pre del s strike".split()
)
_LINE_END = re.compile(r"[ \t]*(?:[\r\n<]|\Z)")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


def read_markdown(markdown: str, name: str) -> Document:
    title = ""
    if front_matter := _FRONT_MATTER.match(markdown):
        markdown = markdown[front_matter.end() :]
        title = "".join(_TITLE.findall(front_matter[0])[:1])
    markdown = _with_literal_tags(_UNENCODABLE.sub("", markdown))
    html = cmarkgfm.markdown_to_html_with_extensions(markdown, _OPTIONS, ["table", "strikethrough"])
    document = read_html(html.replace(_LITERAL, "&lt;"), name)
    return Document(document, document.blocks, tidy(title).strip("\"'") or document.page_title)


def _with_literal_tags(markdown: str) -> str:
    starts = [-1, *sorted(_mentioned_tags(markdown)), len(markdown)]
    return _LITERAL.join(markdown[start + 1 : end] for start, end in pairwise(starts))


def _mentioned_tags(markdown: str) -> Iterator[int]:
    """Where a tag is only spoken of, as in "add a <script> tag" or "List<String>"."""
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(markdown):
        name = (tag[2] or "!--").lower()
        if tag[0] in ("<?", "<!") or (tag[2] and not tag[3]):
            yield tag.start()
        elif not tag[1] and tag[0] != "-->":
            if name in _SWALLOWING:  # these do not nest, so an earlier one was never closed
                yield from (earlier.start() for earlier in opened.pop(name, []))
            opened[name].append(tag)
        elif opened[name]:
            opener = opened[name].pop()
            if name in _SWALLOWING and not _encloses(markdown, opener, tag):
                yield from [opener.start(), tag.start()] if tag[1] else [opener.start()]
    for name, tags in opened.items():
        if name not in _NEED_NO_END:
            yield from (tag.start() for tag in tags if name in _SWALLOWING or tag[3] == ">")


def _encloses(markdown: str, opener: re.Match[str], closer: re.Match[str]) -> bool:
    """Whether the two make an element, rather than two mentions or a mention and some code."""
    between = markdown[opener.end() : closer.start()]
    if between.count("`") % 2:
        return False
    if not _BLANK_LINE.search(between):
        return True
    before = markdown[max(opener.start() - 8, 0) : opener.start()].rstrip(" \t")
    return before[-1:] in ("", "\n", ">") and bool(_LINE_END.match(markdown, closer.end()))
