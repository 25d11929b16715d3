"""What a browser does not show, or shows as struck out."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom.blocks import BLOCK_TAGS, HEADING_LEVELS, WORD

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
_CONTROLS = "button, [aria-expanded], [onclick], [role=button]"
_STRUCK_CLASS = re.compile(r"(?:^|[},])\s*+(\.[A-Za-z][\w-]*+)\s*+\{[^{}]*line-through", re.ASCII)
_MAX_STRUCK_CLASSES = 20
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
