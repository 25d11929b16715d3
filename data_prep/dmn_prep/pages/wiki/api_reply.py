"""The page in a MediaWiki API reply, or what the reply holds instead."""

import html
import json
import re
from typing import Any

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages.dom.blocks import tidy
from dmn_prep.pages.dom.formulas import formula_text
from dmn_prep.pages.markup.html import disambiguation_error, read_html, redirect_error
from dmn_prep.pages.wiki.wikitext import read_wikitext

_MISSING_CODES = ("missingtitle", "nosuchpageid", "nosuchrevid")
_OPENS_AS_HTML = re.compile(r"\s*<(p|div|table)\b")
# A plain-text extract spreads each formula's MathML over indented lines, then gives its TeX.
_INDENTED_LINES = re.compile(r"\n {2}\n(?: {4}.*\n)+(?: {2})?")
_TEX_LINE = re.compile(r"\{\\\w+style .*")


def read_saved_reply(text: str, name: str) -> Document:
    try:
        reply = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: this is not valid JSON: {error}") from error
    return read_reply(reply, name)


def read_reply(reply: Any, name: str) -> Document:
    """Takes `action=parse` and `action=query` replies, in either format version."""
    try:
        if "error" in reply:
            raise _api_error(reply["error"], name)
        if "parse" in reply:
            return _read_parsed(reply["parse"], name)
        return _read_query(reply["query"], name)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{name}: this JSON is not a MediaWiki API reply with a page") from error


def _api_error(error: dict[str, str], name: str) -> InputError:
    if error["code"] in _MISSING_CODES:
        return _missing_error(name)
    return InputError(f"{name}: the wiki says {tidy(error['code'] + ': ' + error.get('info', ''))}")


def _missing_error(name: str) -> InputError:
    return InputError(f"{name}: the page is missing from the wiki; check its spelling and capitals")


def _read_parsed(page: dict[str, Any], name: str) -> Document:
    title = page.get("title", "")
    if "text" not in page:
        return read_wikitext(_content(page["wikitext"]), name, title)
    properties = page.get("properties", {})
    if isinstance(properties, list):
        properties = [entry["name"] for entry in properties]
    if "disambiguation" in properties:
        raise disambiguation_error(name, _content(page["text"]))
    return read_html(_content(page["text"]), name, is_wiki=True, title=title)


def _read_query(query: dict[str, Any], name: str) -> Document:
    pages = list(query["pages"].values()) if isinstance(query["pages"], dict) else query["pages"]
    if len(pages) > 1:
        raise InputError(f"{name}: this API reply holds {len(pages)} pages, not one")
    page = pages[0]
    title = page.get("title", "")
    if "missing" in page or "invalid" in page:
        raise _missing_error(name)
    if "disambiguation" in page.get("pageprops", {}):
        raise disambiguation_error(name)
    revision = page.get("revisions", [{}])[0]
    revision = revision.get("slots", {}).get("main", revision)
    source = revision.get("content") or revision.get("*")
    body = source or page.get("extract")
    if body and _OPENS_AS_HTML.match(body) and not (source and "[[" in source):
        return read_html(body, name, is_wiki=True, title=title)
    if source:
        return read_wikitext(source, name, title)
    if body:
        return read_html(_extract_html(body), name, is_wiki=True, title=title)
    if query.get("redirects"):
        raise redirect_error(name, query["redirects"][-1]["to"])
    raise InputError(f'{name}: this API reply describes "{tidy(title)}" but holds none of its text')


def _content(value: Any) -> str:
    return value["*"] if isinstance(value, dict) else value


def _extract_html(extract: str) -> str:
    lines = []
    for line in html.escape(_INDENTED_LINES.sub(_extract_formula, extract)).split("\n"):
        level = min(len(line) - len(line.lstrip("=")), 6)
        tag = f"h{level}" if level > 1 else "p"
        # Extracts can lose the space between sentences: "planetesimals.The".
        line = re.sub(r"(?<=[a-z]{2}\.)(?=[A-Z][a-z]*[ ,])", " ", line)
        lines.append(f"<{tag}>{line.strip('=') if level > 1 else line}</{tag}>")
    return "".join(lines)


def _extract_formula(lines: re.Match[str]) -> str:
    tex = _TEX_LINE.search(lines[0])
    return formula_text(tex[0]) if tex else ""
