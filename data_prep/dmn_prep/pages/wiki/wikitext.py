"""Wikitext, by way of HTML.

General wikitext parsers backtrack, which is quadratic on unclosed markup. Only the words are
needed here, so each step is one pass, and each pattern stops where the next match could begin.
"""

import re
from collections.abc import Iterator

from dmn_prep.document import Document
from dmn_prep.pages.dom.blocks import BLOCK_TAGS
from dmn_prep.pages.dom.formulas import formula_text
from dmn_prep.pages.markup.html import disambiguation_error, read_html, redirect_error
from dmn_prep.pages.wiki.brackets import expand_brackets

_REDIRECT = re.compile(r"\s*#redirect[\s:]*\[\[([^\[\]|]*)", re.IGNORECASE)
_DISAMBIGUATION = re.compile(r"\{\{ *(disambig(uation)?|dab|hndis|geodis) *[|}]", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_VERBATIM_TAGS = "nowiki|pre|source|syntaxhighlight"
_DROPPED_TAGS = "ref|references|gallery|imagemap|timeline|score|graph|mapframe|includeonly|chem"
_EXTENSION = re.compile(
    rf"<(math|{_VERBATIM_TAGS}|{_DROPPED_TAGS})\b[^<>]*?(?:/>|>((?:(?!<\1\b).)*?)</\1\s*>)",
    re.DOTALL | re.IGNORECASE,
)
_HTML_TAGS = "|".join(sorted(BLOCK_TAGS)) + (
    "|abbr|b|bdi|big|br|cite|code|del|em|font|i|ins|kbd|noinclude|onlyinclude|poem|q|ref|s|samp"
    "|section|small|span|strike|strong|sub|sup|tbody|thead|time|tt|u|var|wbr"
)
_LESS_THAN = re.compile(rf"<(?!/?(?:{_HTML_TAGS})(?:[\s/][^<>]*)?>)", re.IGNORECASE)
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+([^\[\]\n]*)\]")
_EMPHASIS_OR_SWITCH = re.compile(r"'{5}|'{2,3}|__[A-Z]+__")
_ITEM_TAGS = {";": "<dt>", ":": "<dd>"}
_MAX_LIST_DEPTH = 8


def read_wikitext(wikitext: str, name: str, title: str = "") -> Document:
    if redirect := _REDIRECT.match(wikitext):
        raise redirect_error(name, redirect[1])
    text = _EXTENSION.sub(_extension_text, _COMMENT.sub("", wikitext))
    is_disambiguation = _DISAMBIGUATION.search(text)
    text = _EMPHASIS_OR_SWITCH.sub("", _LESS_THAN.sub("&lt;", text))
    text = _EXTERNAL_LINK.sub(r"\1", expand_brackets(text))
    html = "\n".join(_html_lines(text))
    if is_disambiguation:
        raise disambiguation_error(name, html)
    return read_html(html, name, is_wiki=True, title=title)


def _extension_text(match: re.Match[str]) -> str:
    tag, content = match[1].lower(), match[2] or ""
    if tag in _DROPPED_TAGS.split("|"):
        return ""
    text = formula_text(content) if tag == "math" else content
    return re.sub(r"[<>\[\]{}|='*:!_\n]", lambda mark: f"&#{ord(mark[0])};", text)


def _html_lines(text: str) -> Iterator[str]:
    """End tags are mostly left out, since the HTML parser supplies them."""
    open_tables = open_lists = 0
    yield "<p>"  # whose end also ends any tag that was left open in it
    for line in map(str.strip, text.split("\n")):
        opens_table = line.lstrip(": ").startswith("{|")
        item = line if opens_table else line.lstrip("*#:;")
        depth = min(len(line) - len(item), _MAX_LIST_DEPTH)
        if depth != open_lists:
            yield "<ul>" * (depth - open_lists) + "</ul>" * (open_lists - depth)
            open_lists = depth
        if opens_table:
            open_tables += 1
            yield f"<table {_attributes(line.partition('{|')[2])}>"
        elif open_tables and line.startswith("|}"):
            open_tables -= 1
            yield f"</table>{line[2:]}"
        elif open_tables and line.startswith(("|", "!")):
            yield _table_line(line)
        elif line.startswith("=") and line.endswith("="):
            level = min(len(line) - len(line.lstrip("=")), 6)
            yield f"<h{level}>{line.strip('=')}</h{level}><p>"
        elif depth:
            yield _ITEM_TAGS.get(line[-len(item) - 1], "<li>") + item
        else:
            yield line if line.strip("-") else "<p>"


def _table_line(line: str) -> str:
    if line.startswith("|-"):
        return "<tr>"
    if line.startswith("|+"):
        return _cell("caption", line[2:])
    if line.startswith("!"):
        return "".join(_cell("th", cell) for cell in re.split(r"!!|\|\|", line[1:]))
    return "".join(_cell("td", cell) for cell in line[1:].split("||"))


def _cell(tag: str, source: str) -> str:
    attributes, _, content = source.rpartition("|")
    return f"<{tag} {_attributes(attributes)}>{content}"


def _attributes(source: str) -> str:
    """Those that matter, quoted afresh: one unclosed quote would swallow the rest of the page."""
    found = re.findall(r"""\b(class|colspan|rowspan) *= *(?:["']([\w -]*)|([\w-]+))""", source)
    return " ".join(f'{key}="{quoted or bare}"' for key, quoted, bare in found)
