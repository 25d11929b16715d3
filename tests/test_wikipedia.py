"""Fetching articles from a MediaWiki API, played by a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from dmn_prep.collection.wiki import WikiSearch
from dmn_prep.errors import InputError
from dmn_prep.pages import fetch_wikipedia
from dmn_prep.pages.wiki import api_client, wikipedia

TEXT = "Tower\n\nIt is tall."
SILENCE = None


def reply(body, status=200, **headers):
    return status, headers, body if isinstance(body, str) else json.dumps(body)


def article(html="<p>It is tall.<sup class=reference>[1]</sup></p>", **properties):
    return reply({"parse": {"title": "Tower", "text": html, "properties": properties}})


def busy(wait):
    return reply("", 429, **{"Retry-After": wait})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.requests.append({**query, "agent": self.headers["User-Agent"]})
        answer = self.server.replies.pop(0)
        if answer is SILENCE:
            self.rfile.read()  # until the client gives up
            return
        status, headers, body = answer
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class Wiki(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests = [], []

    def fetch(self, *replies, title="Tower"):
        self.replies += replies
        return fetch_wikipedia(title, f"http://127.0.0.1:{self.server_port}/w/api.php")

    def stop(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def wiki(tmp_path, monkeypatch):
    monkeypatch.setenv("DMN_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Wiki()
    threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    yield server
    server.stop()


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(api_client.time, "sleep", waits.append)
    return waits


def test_request_follows_redirects_and_names_the_operator(wiki, monkeypatch):
    monkeypatch.setenv("DMN_CONTACT", "me@example.org")
    assert wiki.fetch(article(), title="Tower_&_café") == TEXT
    (request,) = wiki.requests
    assert (request["page"], request["redirects"]) == ("Tower & café", "1")
    assert request["agent"].startswith("dmn-jax/") and "me@example.org" in request["agent"]


@pytest.mark.parametrize(
    ("source", "language", "page"),
    [
        ("AC/DC? 100%25", "en", {"page": "AC/DC? 100%25"}),
        ("https://fr.wikipedia.org/wiki/Caf%C3%A9_noir#Histoire", "fr", {"page": "Café noir"}),
        ("de.m.wikipedia.org/wiki/C++?useskin=x", "de", {"page": "C++"}),
        ("https://www.wikipedia.org/w/index.php?title=A_b", "en", {"page": "A b"}),
        ("https://en.wikipedia.org/w/index.php?title=A&oldid=7", "en", {"oldid": "7"}),
        ("https://simple.wikipedia.org/?curid=9", "simple", {"pageid": "9"}),
    ],
)
def test_titles_and_addresses(source, language, page):
    assert wikipedia.locate(source) == (f"https://{language}.wikipedia.org/w/api.php", page)
    assert wikipedia.locate(source, "given") == ("given", page)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (" ", "empty"),
        ("https://en.wikipedia.org/", "names no article"),
        ("https://wiki.example/wiki/A", "--wikipedia_api"),
    ],
)
def test_sources_that_name_no_article(source, cause):
    with pytest.raises(InputError, match=cause):
        wikipedia.locate(source)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply({"error": {"code": "missingtitle"}}), "missing"),
        (reply({"error": {"code": "invalidtitle", "info": "Bad\ntitle"}}), "Bad title"),
        (article("<li><a title='A'>a</a><li><a title='B'>b</a>", disambiguation=""), '"A", "B"'),
        (reply("", 403), "403.*DMN_CONTACT"),
        (reply("", 500), "HTTP 500"),
        (busy("3600"), "429.*3600 s.*DMN_CONTACT"),
        (reply({"error": {"code": "concurrency-limit"}}), "passing trouble"),
        (reply("<html>Sign in</html>"), "not answer in JSON"),
        (reply([]), "not a MediaWiki API reply"),
    ],
)
def test_failures_are_named_in_one_line_and_not_cached(wiki, answer, cause):
    with pytest.raises(InputError, match=rf'\AWikipedia page "Tower": .*{cause}.*\Z'):
        wiki.fetch(answer)
    assert wiki.fetch(article()) == TEXT


def test_time_out(wiki, monkeypatch):
    monkeypatch.setattr(api_client, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(InputError, match="timed out"):
        wiki.fetch(SILENCE)


def test_retry_after_is_honoured(wiki, waits):
    assert wiki.fetch(busy("60"), busy("Thu, 01 Jan 2015 00:00:00 GMT"), article()) == TEXT
    assert waits == [60, 0]


def test_retries_are_bounded(wiki, waits):
    with pytest.raises(InputError, match="429"):
        wiki.fetch(*[busy("soon")] * 5)
    assert (len(wiki.requests), waits) == (3, [1, 1])


def test_fresh_copy_needs_no_request_and_a_stale_one_is_replaced(wiki, monkeypatch):
    assert wiki.fetch(article()) == wiki.fetch() == TEXT
    assert len(wiki.requests) == 1
    monkeypatch.setattr(wikipedia, "FRESH_SECONDS", -1)
    assert wiki.fetch(article("<p>It fell.")) == "Tower\n\nIt fell."


def test_a_cached_article_keeps_its_structure(wiki):
    fetched, cached = wiki.fetch(article("<h2>Height</h2><p>It is tall.")), wiki.fetch()
    assert (cached.page_title, cached.blocks) == ("Tower", fetched.blocks)
    assert cached.blocks[-1].headings == ("Tower", "Height")


def test_stale_copy_is_used_offline(wiki, monkeypatch, capsys):
    wiki.fetch(article())
    wiki.stop()
    monkeypatch.setattr(wikipedia, "FRESH_SECONDS", -1)
    assert wiki.fetch() == TEXT
    assert "using the copy saved on" in capsys.readouterr().err
    with pytest.raises(InputError, match="cannot be reached"):
        wiki.fetch(title="Bridge")


def test_stale_copy_is_used_on_a_passing_error_but_not_once_the_page_is_gone(wiki, monkeypatch):
    wiki.fetch(article())
    monkeypatch.setattr(wikipedia, "FRESH_SECONDS", -1)
    assert wiki.fetch(reply({"error": {"code": "concurrency-limit"}})) == TEXT
    with pytest.raises(InputError, match="missing"):
        wiki.fetch(reply({"error": {"code": "missingtitle"}}))


def test_a_search_is_ranked_cached_in_private_and_passes_over_disambiguation(wiki, tmp_path):
    pages = [
        {"title": t, "fullurl": f"/{t}", "index": n} for n, t in [(3, "C"), (1, "A"), (2, "B")]
    ]
    pages[1]["pageprops"] = {"disambiguation": ""}
    wiki.replies.append(reply({"query": {"pages": pages}}))
    search = WikiSearch(f"http://127.0.0.1:{wiki.server_port}/w/api.php")
    for _ in range(2):
        assert [hit.source for hit in search.search(["the", "Tower"], 3)] == ["/B", "/C"]
    assert [request["gsrsearch"] for request in wiki.requests] == ["tower"]
    assert (tmp_path / "wikipedia").stat().st_mode & 0o077 == 0


def test_damaged_or_unwritable_cache_costs_no_answer(wiki, tmp_path, monkeypatch):
    wiki.fetch(article())
    (path,) = tmp_path.glob("wikipedia/*.json")
    path.write_text('{"parse')
    assert wiki.fetch(article()) == TEXT
    monkeypatch.setenv("DMN_CACHE_DIR", str(path))  # a file, so no folder can be made in it
    assert wiki.fetch(article()) == TEXT
