"""A Wikipedia article by title or address, through the MediaWiki API and a cache on disk."""

__lazy_modules__ = ["dmn_prep.pages.wiki.api_reply"]

import re
from typing import Any
from urllib.parse import parse_qs, unquote

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages.limits import check_page
from dmn_prep.pages.wiki.api_reply import read_reply
from dmn_prep.pages.wiki.cached import cached_reply

FRESH_SECONDS = 7 * 24 * 60 * 60

_ADDRESS = re.compile(
    r"(?:https?://|(?=[\w.-]*wikipedia\.org/))(?P<host>[^/?#]*)(?P<path>[^?#]*)\??(?P<query>[^#]*)",
    re.IGNORECASE,
)
_WIKIPEDIA_HOST = re.compile(r"(?:www\.|m\.|([a-z-]+)\.(?:m\.)?)?wikipedia\.org")
_PARSE = {
    "action": "parse",
    "prop": "text|properties",  # rendered HTML keeps the infoboxes and tables that extracts drop
    "redirects": "1",
}


def fetch_wikipedia(title_or_url: str, api: str | None = None) -> Document:
    """The article's plain text. `api` is the address of a wiki's api.php."""
    endpoint, page = locate(title_or_url, api)
    name = f'Wikipedia page "{" ".join(title_or_url.split())}"'
    return cached_reply(endpoint, _PARSE | page, name, FRESH_SECONDS, _page_text)


def endpoint_of(api: str | None, language: str = "en") -> str:
    return api or f"https://{language}.wikipedia.org/w/api.php"


def is_address(title_or_url: str) -> bool:
    return bool(_ADDRESS.match(title_or_url.strip()))


def locate(title_or_url: str, api: str | None = None) -> tuple[str, dict[str, str]]:
    """The endpoint to ask, and the parameter that names the page there."""
    source = title_or_url.strip()
    if not source:
        raise InputError("the Wikipedia title is empty")
    language, page = "en", _titled(source)
    if address := _ADDRESS.match(source):
        page = _page_in_address(address)
        if host := _WIKIPEDIA_HOST.fullmatch(address["host"].lower()):
            language = host[1] or language
        elif not api:
            raise InputError(f"{source}: not a Wikipedia address; give its wiki's --wikipedia_api")
    return endpoint_of(api, language), page


def _page_in_address(address: re.Match[str]) -> dict[str, str]:
    query = parse_qs(address["query"])
    for field, parameter in (("oldid", "oldid"), ("curid", "pageid")):
        if field in query:
            return {parameter: query[field][0]}
    if "title" in query:
        return _titled(query["title"][0])
    if path := re.search(r"/(?:wiki|index\.php)/(.+)", address["path"]):
        return _titled(unquote(path[1]))
    raise InputError(f"{address[0]}: this address names no article")


def _titled(title: str) -> dict[str, str]:
    return {"page": " ".join(title.replace("_", " ").split())}


def _page_text(reply: Any, name: str) -> Document:
    text = read_reply(reply, name)
    check_page(text, name)
    return text
