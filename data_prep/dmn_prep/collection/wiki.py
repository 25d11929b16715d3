"""A whole wiki, through its own search. Only the articles that are read are fetched."""

import time

from dmn_prep.collection.library import Hit, Library
from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages.wiki.cached import cached_reply
from dmn_prep.pages.wiki.wikipedia import FRESH_SECONDS, endpoint_of, fetch_wikipedia
from dmn_prep.retrieval.ranking import is_content

SEARCH_FRESH_SECONDS = 24 * 60 * 60
MAX_WORDS = 16
# The wiki gives ranks and no scores. These stand for what a folder's index gives on average.
SCORES = (1.0, 0.9, 0.85)
SEARCH = {
    "action": "query",
    "generator": "search",
    "gsrwhat": "text",
    "gsrlimit": "6",
    "gsrenablerewrites": "1",  # lets Wikipedia mend spelling
    "prop": "info|pageprops",
    "inprop": "url",
    "ppprop": "disambiguation",
    "redirects": "1",
}


class WikiSearch(Library):
    def __init__(self, api: str | None = None) -> None:
        self._api, self._titles = endpoint_of(api), dict[str, str]()

    def search(self, words: list[str], count: int) -> list[Hit]:
        """A wiki wants every word, so if that finds nothing, fewer are tried."""
        content = list(dict.fromkeys(w.lower() for w in words if is_content(w)))[:MAX_WORDS]
        for fewer in _ever_fewer(content):
            if addresses := self._find(fewer):
                return [Hit(*pair) for pair in zip(addresses[:count], SCORES, strict=False)]
        return []

    def load(self, source: str) -> Document:
        document = fetch_wikipedia(self._titles.get(source, source), self._api)
        document.source = source
        return document

    def version(self, source: str) -> str:
        return str(time.time() // FRESH_SECONDS)

    def _find(self, words: list[str]) -> list[str]:
        name, asked = "the wiki's search", SEARCH | {"gsrsearch": " ".join(words)}
        found = cached_reply(self._api, asked, name, SEARCH_FRESH_SECONDS, _articles)
        self._titles |= found
        return list(found)


def _ever_fewer(words: list[str]) -> list[list[str]]:
    """A question mostly has its subject in the middle or first, and what it asks of it last."""
    tries = [words, words[:-1], words[1:], words[1:-1]]
    return [some for n, some in enumerate(tries) if some and some not in tries[:n]]


def _articles(reply: dict, name: str) -> dict[str, str]:
    """Each one's title by its address, best first."""
    try:
        if "error" in reply:
            raise InputError(f"{name}: the wiki says {reply['error']['code']!r}")
        pages = sorted(reply.get("query", {}).get("pages", []), key=lambda p: p.get("index", 0))
        articles = (page for page in pages if "disambiguation" not in page.get("pageprops", {}))
        return {str(page["fullurl"]): str(page["title"]) for page in articles}
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{name}: the reply is not that of a MediaWiki") from None
