"""Markdown, by way of HTML."""

import re

from dmn_prep.document import Document
from dmn_prep.pages.html import read_html

# Common extensions that CommonMark would show as text.
_FRONT_MATTER = r"\A---\r?\n(?=[\w-]+:)(?s:.*?)\n(?:---|\.\.\.)\r?$"
_FOOTNOTE = r"^\[\^[\w-]+\]:.*(?:\n {2,}\S.*)*|\[\^[\w-]+\]"


def read_markdown(markdown: str, name: str) -> Document:
    from markdown_it import MarkdownIt

    markdown = re.sub(f"{_FRONT_MATTER}|{_FOOTNOTE}", "", markdown, flags=re.MULTILINE)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return read_html(parser.render(markdown), name)
