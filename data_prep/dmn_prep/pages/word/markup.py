"""Word's XML as HTML. What is not known to be invisible is kept."""

import html
import re
from collections.abc import Callable

from dmn_prep.pages.dom.formulas import grouped
from dmn_prep.pages.word.tables import table_html
from dmn_prep.pages.word.xml import CHOICES, UNSEEN, Element, M, W, is_on, value, within

_CHARACTERS = {W + "tab": " ", W + "ptab": " ", W + "noBreakHyphen": "-", W + "cr": "<br>"}
_GONE = ("strike", "dstrike", "vanish")
_RAISED = {"superscript": "sup", "subscript": "sub"}
_LEVELS = set("012345678")
_FORMULA_PARTS: dict[str, Callable[[str], str]] = {
    M + "sup": "<sup>{}</sup>".format,
    M + "sub": "<sub>{}</sub>".format,
    M + "d": "({})".format,
    M + "num": grouped,
    M + "den": lambda text: f"/{grouped(text)}",
    M + "rad": lambda text: f"√{grouped(text)}",
}


class WordMarkup:
    def __init__(self, styles: list[Element], notes: list[Element]) -> None:
        self._styles = {s.get(W + "styleId"): s for part in styles for s in part.iter(W + "style")}
        self._notes = {
            (f"{note.tag}Reference", note.get(W + "id")): note for part in notes for note in part
        }
        self._tags: dict[str | None, str] = {}

    def blocks(self, parent: Element) -> str:
        pieces, depth = [], 0
        for child in within(parent, "p", "tbl"):
            is_table = child.tag == W + "tbl"
            tag = "" if is_table else self._tag(child.find(W + "pPr"))
            wanted = int(tag[2:]) if tag.startswith("li") else 0
            pieces.append("<ul>" * (wanted - depth) + "</ul>" * (depth - wanted))
            pieces.append(
                table_html(child, self.blocks) if is_table else self._paragraph(child, tag[:2])
            )
            depth = wanted
        return "".join(pieces) + "</ul>" * depth

    def _paragraph(self, paragraph: Element, tag: str) -> str:
        asides: list[str] = []  # text boxes and notes follow it, so as not to cut a sentence
        text = self._inline(paragraph, asides)
        return f"<{tag}>{text}</{tag}>{''.join(asides)}"

    def _tag(self, properties: Element) -> str:
        """A list item's is followed by its depth, as in "li2"."""
        own, styled = _tag_of(properties), self._style_tag(value(properties, "pStyle"))
        return styled if not own or (own.startswith("li") and styled.startswith("h")) else own

    def _style_tag(self, style_id: str | None) -> str:
        if style_id not in self._tags:
            self._tags[style_id] = "p"  # styles may be based on each other in a circle
            if (style := self._styles.get(style_id)) is not None:
                own = _tag_named(value(style, "name") or "") or _tag_of(style.find(W + "pPr"))
                is_deep = len(self._tags) > 500
                inherited = "p" if own or is_deep else self._style_tag(value(style, "basedOn"))
                self._tags[style_id] = own or ("p" if inherited == "h1" else inherited)
        return self._tags[style_id]

    def _inline(self, parent: Element, asides: list[str]) -> str:
        pieces = []
        for child in parent:
            tag = child.tag
            if tag in (W + "t", M + "t"):
                pieces.append(html.escape(child.text or "", False))
            elif tag in UNSEEN:
                continue
            elif tag == W + "r":
                pieces.append(self._run(child, asides))
            elif tag == W + "br":
                pieces.append(" " if child.get(W + "type") in ("page", "column") else "<br>")
            elif tag in _CHARACTERS:
                pieces.append(_CHARACTERS[tag])
            elif tag == W + "txbxContent":
                asides.append(self.blocks(child))
            elif (note := self._notes.pop((tag, child.get(W + "id")), None)) is not None:
                asides.append(self.blocks(note))
            else:
                inner = self._inline(child[:1] if tag == CHOICES else child, asides)
                pieces.append(_FORMULA_PARTS.get(tag, str)(inner))
        return "".join(pieces)

    def _run(self, run: Element, asides: list[str]) -> str:
        properties = run.find(W + "rPr")
        if properties is None:
            return self._inline(run, asides)
        style = self._styles.get(value(properties, "rStyle") or "")
        styled = None if style is None else style.find(W + "rPr")
        if any(is_on(properties if value(properties, how) else styled, how) for how in _GONE):
            return ""
        text, tag = self._inline(run, asides), _RAISED.get(value(properties, "vertAlign") or "")
        text = f"<{tag}>{text}</{tag}>" if tag and text else text
        return f"<b>{text}</b>" if is_on(properties, "b") else text


def _heading(outline_level: int) -> str:
    return f"h{min(outline_level + 2, 6)}"  # the title is h1


def _tag_named(style: str) -> str:
    if level := re.fullmatch(r"(heading|list bullet|list number) ([1-9])", style.lower()):
        return _heading(int(level[2]) - 1) if level[1] == "heading" else f"li{level[2]}"
    return "h1" if style.lower() == "title" else ""


def _tag_of(properties: Element) -> str:
    if (level := value(properties, "outlineLvl") or "") in _LEVELS:
        return _heading(int(level))
    numbering = None if properties is None else properties.find(W + "numPr")
    if numbering is None or value(numbering, "numId") == "0":
        return ""
    return f"li{int(level) + 1}" if (level := value(numbering, "ilvl") or "") in _LEVELS else "li1"
