"""The article in an HTML page, as blocks with a blank line between them."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dmn_prep import document
from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages import clutter
from dmn_prep.pages.blocks import BLOCK_TAGS, HEADING_LEVELS, LINE_BREAK, Block, tidy, walk
from dmn_prep.pages.formulas import formula_text
from dmn_prep.pages.tables import read_table

_MAX_NESTING = 256
_NEED_NO_END_TAG = {
    "br", "hr", "img", "input", "link", "meta", "p", "li", "dd", "dt", "tr", "td", "th", "tbody",
    "option",
}  # fmt: skip
_CHOICES_SHOWN = 5


def read_html(html: str, name: str, *, is_wiki: bool = False, title: str = "") -> Document:
    """`is_wiki` and `title` are for a wiki page's body, which does not show either itself."""
    tree = LexborHTMLParser(_limit_nesting(html))
    root = tree.css_first("#mw-content-text") or tree.css_first(".mw-parser-output")
    is_wiki = is_wiki or root is not None
    root = root or _main_content(tree)
    if root is None:
        return Document("")
    if is_wiki:
        _refuse_non_articles(root, name)
        heading = tree.css_first("h1#firstHeading")
        title = heading.text() if heading else title
    _write_out_formulas(root)
    _remove(root, clutter.WIKI_CLUTTER if is_wiki else clutter.WEB_CLUTTER)
    blocks = list(clutter.without_references(_blocks(root, title), is_wiki))
    if is_wiki:
        blocks = clutter.without_empty_sections(blocks)
    spans, start = [], 0
    above: dict[str, str] = {}
    kinds: dict[str, document.Kind] = {"li": "item", "tr": "row"}
    for tag, text in blocks:
        is_heading = tag in HEADING_LEVELS
        if is_heading:
            above = {level: heading for level, heading in above.items() if level < tag}
        kind = "heading" if is_heading else kinds.get(tag, "paragraph")
        spans.append(document.Block(kind, start, start + len(text), tuple(above.values())))
        start += len(text) + 2
        if is_heading:
            above[tag] = text
    title = next((text for tag, text in blocks if tag == "h1"), "")
    return Document("\n\n".join(block.text for block in blocks), spans, title)


def disambiguation_error(name: str, html: str = "") -> InputError:
    """Names the first few articles that the page's lists link to."""
    tree = LexborHTMLParser(_limit_nesting(html))
    links = [item.css_first("a[title]:not(.new, .extiw)") for item in tree.css("li")]
    titles = dict.fromkeys(tidy(link.attributes["title"] or "") for link in links if link)
    choices = ", ".join(f'"{title}"' for title in list(titles)[:_CHOICES_SHOWN])
    advice = f"; choose an article, such as {choices}" if choices else ", not an article"
    return InputError(f"{name}: this is a disambiguation page{advice}")


def redirect_error(name: str, target: str) -> InputError:
    return InputError(f'{name}: this is only a redirect to "{tidy(target)}"; use that page')


def _limit_nesting(html: str) -> str:
    """Flattens very deep nesting, as browsers do: HTML parsing is quadratic in depth."""
    depths: Counter[str] = Counter()

    def limit(match: re.Match[str]) -> str:
        is_end, tag = match[1], match[2].lower()
        if tag in _NEED_NO_END_TAG:
            return match[0]
        depth = depths[tag] if is_end else depths[tag] + 1
        depths[tag] = max(depth - 1, 0) if is_end else depth
        if depth <= _MAX_NESTING:
            return match[0]
        return "<hr" if tag in BLOCK_TAGS else "<wbr"

    return re.sub(r"<(/?)([A-Za-z][\w-]*)", limit, html)


def _main_content(tree: LexborHTMLParser) -> LexborNode | None:
    for selector in ("main, [role=main]", "article"):
        found = tree.css(selector)
        # A lone teaser is also an <article>; the real one has much of the page's text.
        if len(found) == 1 and (found[0].css_first("h1") or _holds_most_prose(found[0], tree)):
            return found[0]
    return tree.body


def _holds_most_prose(node: LexborNode, tree: LexborHTMLParser) -> bool:
    return 2 * len(node.css("p")) > len(tree.css("p"))


def _refuse_non_articles(root: LexborNode, name: str) -> None:
    if root.css_first("#disambigbox, .dmbox-disambig"):
        raise disambiguation_error(name, root.html or "")
    if target := root.css_first(".redirectText"):
        raise redirect_error(name, target.text())
    if root.css_first(".noarticletext"):
        raise InputError(f"{name}: the page is missing: the wiki has no article of this title")


def _write_out_formulas(root: LexborNode) -> None:
    # MediaWiki wraps hidden MathML and a picture of it in one element, so that goes first.
    for selector in (".mwe-math-element", "math, img.tex"):
        for node in root.css(selector):
            text = formula_text(_tex_source(node))
            node.insert_before(f" {text} " if node.css_first("[display=block]") else text)
            node.decompose(recursive=False)


def _tex_source(formula: LexborNode) -> str:
    if source := formula.css_first("[alttext], [alt]"):
        return source.attributes.get("alttext") or source.attributes.get("alt") or ""
    annotation = formula.css_first("annotation")
    return annotation.text() if annotation else ""


def _remove(root: LexborNode, selector: str) -> None:
    for node in root.css(selector):
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)  # unlinks it, so later matches inside it stay valid


def _blocks(root: LexborNode, title: str) -> list[Block]:
    blocks = [
        Block(tag, tidy(part))
        for tag, text in [Block("h1", title), *walk(root, read_table)]
        for part in re.split(rf"{LINE_BREAK}\s*{LINE_BREAK}", text)  # paragraphs made with <br>
    ]
    return [block for block in blocks if re.search(r"\w", block.text)]
