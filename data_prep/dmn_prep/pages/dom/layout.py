"""What a browser shows by other means than text: gaps, filled fields, and the names of tabs."""

import html
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

# Inline, but never part of the word beside them.
_BOXES = "button, label, option, textarea, text, [role]:is([role$=cell], [role$=header])"
# A style sheet usually sets these apart, so the page needs no space between them.
_SIDE_BY_SIDE = ":is(div, li, dd, header, x-a) > :is(span, x-a, time) + :is(span, x-a, time)"
_RUN_TOGETHER = re.compile(
    r"(?:.\w|\d)\|(?:\w.|[$€£])"
)  # but not the letters of a word, one by one


def write_out_layout(root: LexborNode) -> None:
    for node in root.css(_BOXES):
        node.insert_before(" ")
        node.insert_after(" ")
    for node in root.css(_SIDE_BY_SIDE):
        left = node.prev.text() if node.prev and node.prev.is_element_node else ""
        if _RUN_TOGETHER.match(f"{left[-2:]}|{node.text()[:2]}"):
            node.insert_before(" ")
    for field in root.css("input[value]:is(:not([type]), [type=text], [type=number])"):
        field.insert_before(f" {field.attrs.get('value') or ''} ")
    tabs = {tab.attrs.get("aria-controls"): tab for tab in root.css("[role=tab][aria-controls]")}
    for panel in root.css("[role=tabpanel][id]"):
        if (tab := tabs.pop(panel.id, None)) and panel.first_child:
            name = LexborHTMLParser(f"<legend>{html.escape(tab.text())}").css("legend")[0]
            panel.first_child.insert_before(name)
