"""A page's margins and menus.

A stray menu line costs little and a lost paragraph gives a wrong answer, so a name such as
"menu" or "footer" is never enough to drop an element: only its bare links go.
"""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom import blocks
from dmn_prep.pages.dom.blocks import CLOSE, HEADING_LEVELS, MARGIN, NAVIGATION, OPEN, Passage

_REGIONS = {
    blocks.BOX: """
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
    is_lone_word = style & NAVIGATION and re.fullmatch(r"\W*[^\W\d]+\W*", text)
    return bool(style & blocks.LINK or is_lone_word)
