"""Markdown, by way of HTML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import pairwise

import pyromark

from dmn_prep.document import Document
from dmn_prep.pages.dom.blocks import tidy
from dmn_prep.pages.markup.html import read_html

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
)
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)\r?\n(?=[\w-]+(?::| ?=))(?s:.*?)\n(?:---|\+\+\+|\.\.\.)\r?$", re.MULTILINE
)
_FIELD = re.compile(r"^([\w-]+)(?::| ?=) *+(?=.*\w)(.*)", re.MULTILINE)
# Non-characters, which stand for a "<" or "~" that is only text until the HTML is made.
_LESS_THAN, _TILDE = "\ufdd0", "\ufdd1"
_UNUSABLE = re.compile(f"[\ud800-\udfff{_LESS_THAN}{_TILDE}]")
_LONE_TILDE = re.compile(r"~(?<![~\\]~)(?!~)")  # "~5 km or 6~" strikes nothing out
# "Owner: Ann" and "Due: May" on two lines are two facts, though Markdown joins them.
_LABELLED_LINE = re.compile(r"\n(?=(?:<strong>|<em>)?[A-Z][^\n:]{0,40}:|\|)")
_SHORT_LINES = re.compile(r"(?<=<p>)(?:[^\n<.,]{1,30}\n){2,}[^\n<.,]{1,30}(?=</p>)")  # a list

_TAG = re.compile(
    r"""<(/?)([a-z][a-z\d-]*+)(?![^\s/>])((?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+>)?|<!--|-->|<[?!]""",
    re.IGNORECASE,
)
_NEED_NO_END = set("br hr img input wbr col source p li dd dt tr td th thead tbody".split())
# What is inside these is not read, or not read as markup.
_NEVER_IN_PROSE = set(
    "script style textarea title xmp plaintext iframe noembed noframes noscript template select"
    " datalist dialog canvas audio video".split()
)
_SWALLOWING = {*_NEVER_IN_PROSE, "!--", "svg", "math", "del", "s", "strike"}
_LINE_END = re.compile(r"[ \t]*(?:[\r\n<]|\Z)")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


def read_markdown(markdown: str, name: str) -> Document:
    fields = {}
    if front_matter := _FRONT_MATTER.match(markdown):
        markdown = markdown[front_matter.end() :]
        fields = {key: tidy(value).strip("\"'") for key, value in _FIELD.findall(front_matter[0])}
    title = fields.pop("title", "")
    markdown = _LONE_TILDE.sub(_TILDE, _with_literal_tags(_UNUSABLE.sub("", markdown)))
    html = _LABELLED_LINE.sub("<br>", pyromark.html(markdown, options=_OPTIONS))
    html = _SHORT_LINES.sub(lambda lines: lines[0].replace("\n", "<br><br>"), html)
    above = "".join(f"<p>{key}: {escape(value)}</p>" for key, value in fields.items())
    document = read_html(above + html.replace(_LESS_THAN, "&lt;").replace(_TILDE, "~"), name)
    return Document(document, document.blocks, title or document.page_title)


def _with_literal_tags(markdown: str) -> str:
    starts = [-1, *sorted(_mentioned_tags(markdown)), len(markdown)]
    return _LESS_THAN.join(markdown[start + 1 : end] for start, end in pairwise(starts))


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
            yield from (tag.start() for tag in tags if name in _SWALLOWING or _is_bare(tag))


def _is_bare(tag: re.Match[str]) -> bool:
    return "=" not in tag[0] and not tag[0].endswith("/>")


def _encloses(markdown: str, opener: re.Match[str], closer: re.Match[str]) -> bool:
    """Whether the two make an element, rather than two mentions or a mention and some code."""
    between = markdown[opener.end() : closer.start()]
    before = markdown[max(opener.start() - 8, 0) : opener.start()].rstrip(" \t")
    if between.count("`") % 2 or (before[-1:].isalpha() and opener[2] in _NEVER_IN_PROSE):
        return False
    if not _BLANK_LINE.search(between):
        return True
    return before[-1:] in ("", "\n", ">") and bool(_LINE_END.match(markdown, closer.end()))
