"""What a page holds besides its content: hidden and struck-out text, and menus.

A stray menu line costs little and a lost paragraph gives a wrong answer, so a name such as
"menu" or "footer" is never enough to drop an element: only its bare links go.
"""

import html
import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dmn_prep.pages.dom.blocks import (
    BLOCK_TAGS,
    BOX,
    CLOSE,
    HEADING_LEVELS,
    LINK,
    MARGIN,
    NAVIGATION,
    OPEN,
    WORD,
    Passage,
)

# `[class]:is(…)` is for speed: most elements have no class, and fail at once.
_NEVER_READ = """
    script, style, template, title, desc, metadata, canvas, iframe, noembed, noframes, audio,
    video, rt, rp, datalist, option:not([selected], :first-child), del,
    sup > x-a[href^="#"],
    [role]:is([role=doc-noteref], [role=doc-backlink]),
    [class]:is(sup.reference, .headerlink, .footnote-ref, .footnote-backref, .katex-html,
        .footnote-definition-label, .MathJax, .MathJax_Preview, .material-icons, .linenos,
        .line-through, .text-decoration-line-through),
    [style*="line-through" i]
"""
_HIDDEN = """
    [hidden]:not([hidden=until-found]), dialog:not([open]),
    [style]:is([style*="display:none" i], [style*="display: none" i],
        [style*="visibility:hidden" i], [style*="visibility: hidden" i])
"""
_OPENABLE = re.compile(
    r"collaps|accordion|answer|faq|panel|region|spoiler|toggle|expand|navcontent|\btab(?!le)|\bmore",
    re.IGNORECASE,
)
# Inline, but never part of the word beside them.
_BOXES = "button, label, option, textarea, text, [role]:is([role$=cell], [role$=header])"
_CONTROLS = "button, [aria-expanded], [onclick], [role=button]"
# A style sheet usually sets these apart, so the page needs no space between them.
_SIDE_BY_SIDE = ":is(div, li, dd, header, x-a) > :is(span, x-a, time) + :is(span, x-a, time)"
_RUN_TOGETHER = re.compile(
    r"(?:.\w|\d)\|(?:\w.|[$€£])"
)  # but not the letters of a word, one by one
_STRUCK_CLASS = re.compile(r"(?:^|[},])\s*+(\.[A-Za-z][\w-]*+)\s*+\{[^{}]*line-through", re.ASCII)
_MAX_STRUCK_CLASSES = 20
_REGIONS = {
    BOX: """
        [role=tabpanel],
        [class]:is(.note, .tip, .warning, .admonition, .alert, .callout, .card, .related, .widget)
    """,
    MARGIN: """
        aside, header:not(article header), menu, dialog,
        [role]:is([role=banner], [role=complementary], [role=dialog]),
        [class]:is(.nav, .navbar, .menu, .sidebar, .header, .footer, .share, .toc),
        [id]:is(#nav, #menu, #sidebar, #header, #footer, #toc)
    """,
    NAVIGATION: """
        nav, footer:not(article footer, blockquote footer),
        [role]:is([role=navigation], [role=search], [role=contentinfo]),
        [class]:is(.breadcrumb, .breadcrumbs, .skip-link, .advert, .advertisement, .cookie-banner)
    """,
}
# A sentence, an address, or a number that does not just count the entries of a list.
_STATES_SOMETHING = re.compile(r"\w \w+[.!]$|@|^[\d. ]*+\D+\d")
_MAX_NOTICE_CHARACTERS = 200


def remove(nodes: Iterable[LexborNode]) -> None:
    """A table's cells are only emptied, since their neighbours must stay in their columns."""
    for node in nodes:
        if node.tag in ("td", "th"):
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)
        elif node.tag == "tr":
            remove(list(node.iter()))
        elif node.tag not in ("html", "body"):
            node.decompose(recursive=False)  # unlinks it, so later matches inside it stay valid


def remove_unread(root: LexborNode) -> None:
    sheets = "}".join(sheet.text() for sheet in root.parser.css("style"))
    struck = _STRUCK_CLASS.findall(sheets)[:_MAX_STRUCK_CLASSES]
    remove(root.css(", ".join([_NEVER_READ, *struck])))
    remove(mark for mark in root.css('x-a[href^="#"] > sup') if mark.prev is None)
    remove(filter(_is_closed, root.css("x-s, x-strike")))
    remove(filter(_is_icon, root.css("[aria-hidden=true]:is(span, x-i, x-a)")))
    remove(node for node in root.css("noscript") if len(node.text()) < _MAX_NOTICE_CHARACTERS)
    _remove_hidden(root)


def write_out_layout(root: LexborNode) -> None:
    """Puts into the text what a browser shows by other means: gaps, filled fields, tabs' names."""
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


def _is_closed(node: LexborNode) -> bool:
    """An <s> that was left open would take the rest of the page with it."""
    return node.next is not None or not any(child.tag in BLOCK_TAGS for child in node.iter())


def _is_icon(node: LexborNode) -> bool:
    text = node.text().strip()
    return not WORD.search(text) or (text.islower() and text.isidentifier())


def _remove_hidden(root: LexborNode) -> None:
    """What a click would show stays. Hidden cells are marked, for the table to place."""
    hidden = root.css(_HIDDEN)
    targets = _targets_of_controls(root) if hidden else set()
    # From the end, so that each is judged while what stands before it is still there.
    for node in reversed(hidden):
        if node.tag in ("td", "th", "tr") and "visibility" in (node.attrs.get("style") or ""):
            remove([node])  # it keeps its place
        elif node.tag in ("td", "th"):
            node.attrs["hidden"] = "cell"
        elif node.tag != "body" and node.id not in targets and not _can_be_opened(node):
            node.decompose(recursive=False)


def _targets_of_controls(root: LexborNode) -> set[str]:
    return {
        target.lstrip("#")
        for attribute in ("aria-controls", "data-target", "data-bs-target", "href")
        for control in root.css('[href^="#"]' if attribute == "href" else f"[{attribute}]")
        for target in (control.attrs.get(attribute) or "").split()
    }


def _can_be_opened(node: LexborNode) -> bool:
    if _is_named_openable(node):
        return True
    if node.tag not in BLOCK_TAGS or node.tag == "tr":
        return False
    if node.css_first("main, h1"):  # the whole page, until its scripts have run
        return True
    before = node.prev
    while before is not None and not before.is_element_node and not before.text().strip():
        before = before.prev
    if before is None or not before.is_element_node:
        return False
    is_question = before.tag == "dt" or before.text().rstrip().endswith("?")
    is_titled = before.tag in HEADING_LEVELS and before.tag != "h1" and node.tag != "p"
    if is_question or is_titled or before.css_first(_CONTROLS):
        return True
    return _is_named_openable(before) or bool(node.parent and _is_named_openable(node.parent))


def _is_named_openable(node: LexborNode) -> bool:
    return any(_OPENABLE.search(node.attrs.get(name) or "") for name in ("class", "id", "role"))


def regions(root: LexborNode) -> dict[int, int]:
    """The style of each element that is named as a box, or a page's margin or navigation."""
    return {node.mem_id: style for style, names in _REGIONS.items() for node in root.css(names)}


def without_menus(passages: Iterable[Passage]) -> Iterator[Passage]:
    waiting: list[Passage] = []  # a menu's headings, until something under them is kept
    for passage in passages:
        if passage is CLOSE:
            while waiting and waiting[-1] is not OPEN:
                waiting.pop()
        if passage is OPEN or (passage.style & NAVIGATION and _is_bare_heading(passage)):
            waiting.append(passage)
        elif passage is CLOSE and waiting:
            waiting.pop()
        elif not (passage.style & (MARGIN | NAVIGATION) and _is_menu_entry(passage)):
            yield from waiting
            waiting.clear()
            yield passage


def _is_bare_heading(passage: Passage) -> bool:
    return passage.tag in HEADING_LEVELS and not _STATES_SOMETHING.search(passage.text)


def _is_menu_entry(passage: Passage) -> bool:
    tag, text, style, _ = passage
    if tag in HEADING_LEVELS or _STATES_SOMETHING.search(text):
        return False
    return bool(style & LINK or (style & NAVIGATION and re.fullmatch(r"\W*[^\W\d]+\W*", text)))
