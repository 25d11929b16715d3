"""What a page shows besides its article: menus, citations, boxes and closing lists."""

from collections.abc import Iterable, Iterator

from dmn_prep.pages.blocks import HEADING_LEVELS, Block

_ANY_CLUTTER = """
    script, style, noscript, template, svg, canvas, iframe, object, audio, video, rt, rp,
    nav, menu, dialog, button, select, textarea, .toc, #toc, .headerlink,
    [role=navigation], [role=search], [role=dialog], [role=doc-noteref], [role=doc-endnotes],
    [aria-hidden=true], [hidden]:not([hidden=until-found]),
    [style*="display:none"]:not(.mw-collapsible-content, .NavContent),
    [style*="display: none"]:not(.mw-collapsible-content, .NavContent),
    sup.reference, sup > a[href^="#"], .footnote-ref, .footnotes, .references
"""
WIKI_CLUTTER = f"""{_ANY_CLUTTER},
    .mw-editsection, .mw-ref, .mw-jump-link, .mw-indicators, .mw-ext-cite-error, .printfooter,
    .catlinks, .noprint, .metadata, .hatnote, .dablink, .rellink, .shortdescription, .ambox,
    .navbox, .vertical-navbox, .navbar, .sidebar, .sistersitebox, .side-box, .portalbox,
    .reflist, .refbegin, .citation, figure, .thumb, .gallery, #coordinates, .geo-nondefault,
    .geo-multi-punct, .sortkey, .IPA, .ext-phonos, .infobox-image, .infobox-caption
"""
WEB_CLUTTER = f"""{_ANY_CLUTTER},
    aside, footer, header:not(:has(h1, h2, h3)), label,
    [role=banner], [role=contentinfo], [role=complementary],
    .nav, .navbar, .menu, .breadcrumb, .breadcrumbs, .sidebar, .footer, .skip-link, .share,
    .advert, .advertisement, .cookie-banner, .cookie-notice, .cookie-consent,
    #nav, #menu, #sidebar, #footer, #comments, #cookie-banner
"""

_REFERENCE_SECTIONS = {
    "references", "footnotes", "citations", "notes and references", "references and notes",
    "works cited", "further reading", "external links", "see also",
}  # fmt: skip
# On a wiki these are reference lists if they are lists, but "Sources" may be a river's.
_REFERENCE_LISTS = {"notes", "sources", "bibliography"}


def without_references(blocks: Iterable[Block], is_wiki: bool) -> Iterator[Block]:
    headings: dict[int, str] = {}  # those the block is under, by level
    for block in blocks:
        if level := HEADING_LEVELS.get(block.tag):
            headings = {above: title for above, title in headings.items() if above < level}
            if level > 1:  # the page's own title may be anything
                headings[level] = block.text.lower()
        is_listed = is_wiki and block.tag == "li" and headings.get(2) in _REFERENCE_LISTS
        if not is_listed and _REFERENCE_SECTIONS.isdisjoint(headings.values()):
            yield block


def without_empty_sections(blocks: list[Block]) -> list[Block]:
    kept: list[Block] = []
    next_level = 1
    for block in reversed(blocks):
        level = HEADING_LEVELS.get(block.tag, len(HEADING_LEVELS) + 1)
        if block.tag not in HEADING_LEVELS or level < next_level:
            kept.append(block)
            next_level = level
    return kept[::-1]
