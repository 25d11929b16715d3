"""An HTML page as a `Document`."""

from itertools import chain

from selectolax.lexbor import LexborNode

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages.dom import clutter, menus, wiki_clutter
from dmn_prep.pages.dom.blocks import Passage, tidy, walk
from dmn_prep.pages.dom.layout import write_out_layout
from dmn_prep.pages.dom.mathml import write_out_formulas
from dmn_prep.pages.dom.nesting import parse_html
from dmn_prep.pages.dom.outline import document_of, paragraphs, under_headings
from dmn_prep.pages.tables.read import read_table

_CHOICES_SHOWN = 5


def read_html(html: str, name: str, *, is_wiki: bool = False, title: str = "") -> Document:
    """`is_wiki` and `title` are for a wiki page's body, which does not show either itself."""
    tree = parse_html(html)
    article = tree.css_first("#mw-content-text") or tree.css_first(".mw-parser-output")
    root = article or tree.body
    if root is None:  # a frameset
        return Document("")
    is_wiki = is_wiki or bool(article or root.css_first(wiki_clutter.SIGNS))
    if article and (heading := tree.css_first("h1#firstHeading")):
        title = heading.text()
    if is_wiki:
        _refuse_non_articles(root, name)
    declared = tree.css_first("title:not(svg title)")
    declared_title = tidy(title or (declared.text() if declared else ""))

    write_out_formulas(root)
    clutter.remove_unread(root)
    if is_wiki:
        clutter.remove(root.css(wiki_clutter.CLUTTER))
    write_out_layout(root)
    found = chain([Passage("h1", title)], walk(root, read_table, menus.regions(root)))
    passages = menus.without_menus(paragraphs(found))
    if is_wiki:
        entries = wiki_clutter.article_entries(under_headings(wiki_clutter.repaired(passages)))
    else:
        entries = under_headings(passages)
    return document_of(entries, name, declared_title)


def disambiguation_error(name: str, html: str = "") -> InputError:
    """Names the first few articles that the page's lists link to."""
    items = parse_html(html).css("li")
    links = [item.css_first("x-a[title]:not(.new, .extiw)") for item in items]
    titles = dict.fromkeys(tidy(link.attributes["title"] or "") for link in links if link)
    choices = ", ".join(f'"{title}"' for title in list(titles)[:_CHOICES_SHOWN])
    advice = f"; choose an article, such as {choices}" if choices else ", not an article"
    return InputError(f"{name}: this is a disambiguation page{advice}")


def redirect_error(name: str, target: str) -> InputError:
    return InputError(f'{name}: this is only a redirect to "{tidy(target)}"; use that page')


def _refuse_non_articles(root: LexborNode, name: str) -> None:
    if root.css_first("#disambigbox, .dmbox-disambig"):
        raise disambiguation_error(name, root.html or "")
    if target := root.css_first(".redirectText"):
        raise redirect_error(name, target.text())
    if root.css_first(".noarticletext"):
        raise InputError(f"{name}: the page is missing: the wiki has no article of this title")
