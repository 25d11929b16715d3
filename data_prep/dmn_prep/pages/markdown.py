"""Markdown, by way of HTML."""

import re
from typing import TYPE_CHECKING

from dmn_prep.pages.html import read_html

if TYPE_CHECKING:
    from markdown_it.rules_core import StateCore

# Common extensions that CommonMark would show as text.
_FRONT_MATTER = r"\A---\r?\n(?=[\w-]+:)(?s:.*?)\n(?:---|\.\.\.)\r?$"
_FOOTNOTE = r"^\[\^[\w-]+\]:.*(?:\n {2,}\S.*)*|\[\^[\w-]+\]"
_PIECE = re.compile(r".{1,20000}(?:\Z|(?<=\w)(?= \w))|.{1,20000}", re.DOTALL)


def read_markdown(markdown: str, name: str) -> str:
    from markdown_it import MarkdownIt

    markdown = re.sub(f"{_FRONT_MATTER}|{_FOOTNOTE}", "", markdown, flags=re.MULTILINE)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.core.ruler.before("inline", "cut_long_paragraphs", _cut_long_paragraphs)
    return read_html(parser.render(markdown), name)


def _cut_long_paragraphs(state: "StateCore") -> None:
    """markdown-it is quadratic in a paragraph's length. The pieces join up again in the HTML."""
    tokens = []
    for token in state.tokens:
        if token.type == "inline" and len(pieces := _PIECE.findall(token.content)) > 1:
            tokens += [token.copy(content=piece, children=[]) for piece in pieces]
        else:
            tokens.append(token)
    state.tokens = tokens
