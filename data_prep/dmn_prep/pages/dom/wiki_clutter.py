"""What a wiki shows besides its article: citations, boxes and closing lists."""

import re
from collections.abc import Iterable, Iterator

from dmn_prep.pages.dom.blocks import HEADING_LEVELS, WORD, Passage
from dmn_prep.pages.dom.outline import Entry
from dmn_prep.text.headings import Outline

SIGNS = "[class]:is(.mw-parser-output, .mw-headline, .mw-heading, .mw-editsection)"
CLUTTER = """
    [role=doc-endnotes], [id]:is(#toc, #coordinates), [class]:is(.toc, .references,
    .mw-editsection, .mw-ref, .mw-jump-link, .mw-indicators, .mw-ext-cite-error, .printfooter,
    .catlinks, .noprint, .metadata, .hatnote, .dablink, .rellink, .shortdescription, .ambox,
    .navbox, .vertical-navbox, .navbar, .sidebar, .sistersitebox, .side-box, .portalbox,
    .reflist, .refbegin, .geo-nondefault, .geo-multi-punct, .sortkey, .IPA, .ext-phonos)
"""

_REFERENCE_SECTIONS = {
    "references", "footnotes", "citations", "notes and references", "references and notes",
    "works cited", "further reading", "external links", "see also",
}  # fmt: skip

_NEEDS_REPAIR = re.compile(r"\[| [,.;:)]|\([ ,;)]|[,;]\)")
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\[(?:edit|(?:citation|clarification) needed|note \d+)\]", ""),
        # What is left around a pronunciation, citation or formula that was taken out.
        (r" \([ ,;]*\)", ""),
        (r"\([ ,;]+", "("),
        (r"(?<![ ,;])[ ,;]+\)", ")"),
        (r" (?=[,.;:](?: |$))", ""),
        (r"  +", " "),
    ]
]


def repaired(passages: Iterable[Passage]) -> Iterator[Passage]:
    for passage in passages:
        if not _NEEDS_REPAIR.search(passage.text):
            yield passage
        elif WORD.search(text := _repair(passage.text)):
            yield passage._replace(text=text, key=_repair(passage.key))


def _repair(text: str) -> str:
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    return text.strip()


def article_entries(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Without the sections of references, or the headings that are left with nothing under them."""
    sections = Outline()  # only those of real headings
    waiting: dict[int, Entry] = {}
    for entry in entries:
        if level := HEADING_LEVELS.get(entry.passage.tag):
            waiting = {above: heading for above, heading in waiting.items() if above < level}
            waiting[level] = entry
            # The page's own title may be anything.
            sections = sections.under(level, entry.passage.text.lower() if level > 1 else "")
        elif _REFERENCE_SECTIONS.isdisjoint(sections.headings):
            yield from waiting.values()
            waiting.clear()
            yield entry
