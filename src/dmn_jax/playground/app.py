"""The playground's routes. A request names no path and no address: it carries text or a title."""

import functools
import re
from typing import Any

import flask
from flask import request
from werkzeug import exceptions

from dmn_jax.answering import display
from dmn_jax.answering.reader import Collection, Page, Reader
from dmn_jax.playground.shelf import Shelf
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.collection.folders import Folders
from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages import fetch_wikipedia
from dmn_prep.pages.limits import MAX_PAGE_BYTES
from dmn_prep.pages.load import page_text
from dmn_prep.pages.wiki.wikipedia import is_address

MAX_REQUEST_BYTES = MAX_PAGE_BYTES
MAX_TITLE, MAX_OPTIONS = 255, 20
LOOPBACK = ["localhost", "127.0.0.1", "::1"]
TYPES: dict[str, list[type]] = {
    "a string": [str],
    "a list": [list],
    "a whole number": [int],
    "a number": [int, float],
}
PAGE_FIELDS = {"page": "a string", "pages": "a list", "text": "a string", "wikipedia": "a string"}
ASK_FIELDS = PAGE_FIELDS | {
    "question": "a string",
    "top_k": "a whole number",
    "threshold": "a number",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
}


def make_app(
    reader: Reader,
    hosts: list[str],
    wikipedia_api: str | None = None,
    folder: Folders | None = None,
) -> flask.Flask:
    app, shelf = flask.Flask(__name__), Shelf(reader)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    description = _describe(reader.saved, folder)
    standing = {"wikipedia": reader.search_wikipedia(wikipedia_api)}
    standing |= {"folder": reader.search(folder)} if folder else {}

    def held(key: Any) -> Page | Collection:
        if isinstance(key, str) and (page := standing.get(key) or shelf.get(key)):
            return page
        raise exceptions.NotFound("this page is not, or no longer, held; send its text again")

    def read(body: dict[str, Any]) -> tuple[str, Page | Collection]:
        if sum(name in body for name in PAGE_FIELDS) != 1:
            raise InputError(f"give one of {', '.join(PAGE_FIELDS)}")
        if "text" in body:
            return shelf.add(body["text"])
        if "wikipedia" in body:
            return shelf.add(fetch_wikipedia(_title(body["wikipedia"]), wikipedia_api))
        if "pages" in body:
            return shelf.join(_documents([held(key) for key in body["pages"]]))
        return body["page"], held(body["page"])

    @app.get("/")
    def index() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/model")
    def model() -> dict[str, Any]:
        return description

    @app.post("/api/pages")
    def pages() -> dict[str, Any]:
        if request.mimetype == "application/octet-stream":
            key, page = shelf.add(_uploaded())
        else:
            key, page = read(_body(PAGE_FIELDS))
        if isinstance(page, Page):
            return {"page": key, "text": page.text}
        return {"page": key, "sources": list(getattr(page.library, "documents", ()))}

    @app.post("/api/ask")
    def ask() -> dict[str, Any]:
        body: dict[str, Any] = {"top_k": 1, "threshold": None} | _body(ASK_FIELDS)
        if "question" not in body:
            raise InputError("question must be a string")
        if not 1 <= body["top_k"] <= MAX_OPTIONS:
            raise InputError(f"top_k must be from 1 to {MAX_OPTIONS}")
        if not 0 <= (body["threshold"] or 0) <= 1:
            raise InputError("threshold must be from 0 to 1")
        key, page = read(body)
        answer = page.ask(body["question"], body["top_k"], body["threshold"])
        reply = {"page": key, "note": page.note} | display.as_json(answer)
        if isinstance(page, Collection):  # the browser has not seen the document that answered
            reply["text"] = page.text_of(answer.source) if answer.source else ""
        return reply

    app.before_request(functools.partial(_check_host, [*LOOPBACK, *hosts]))
    app.after_request(_with_headers)
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        exceptions.HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    return app


def _describe(saved: SavedModel, folder: Folders | None) -> dict[str, Any]:
    stories = [example for example in saved.run.read_examples() if example["story"]]
    return {
        "name": saved.run.name,
        "points": saved.config.points,
        "reads_stories": saved.text.selection == "latest",
        "examples": [{"text": e["story"], "question": e["question"]} for e in stories],
        "folder": ", ".join(folder.roots) if folder else "",
        "max_bytes": MAX_REQUEST_BYTES,
    }


def _check_host(trusted: list[str]) -> None:
    """Stops another site from reaching us by pointing its name here. Flask's check fails on ::1."""
    host = re.sub(r":\d+$", "", request.host).strip("[]").lower()
    names = [name.strip("[]").lower() for name in trusted]
    if not any(host == name or (name[:1] == "." and f".{host}".endswith(name)) for name in names):
        raise InputError(f"the host {host!r} is not trusted; name it in --trusted_hosts")


def _uploaded() -> Document:
    name = request.args.get("name", "file")
    document = page_text(request.get_data(), name)
    document.source = name
    return document


def _documents(pages: list[Page | Collection]) -> list[Document]:
    documents = [page.text for page in dict.fromkeys(pages) if isinstance(page, Page)]
    names = {document.source for document in documents} - {None}
    if not pages or len(names) < len(set(pages)):
        raise InputError("pages must be files that were sent, each with a name of its own")
    return documents


def _body(fields: dict[str, str]) -> dict[str, Any]:
    """Other sites' pages cannot post the two content types that we take, short of our leave."""
    try:
        body = request.get_json()
    except (exceptions.BadRequest, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("the request must be a JSON object")
    for name, value in body.items():
        if name not in fields:
            raise InputError(f"{name[:40]!r} is not one of {', '.join(fields)}")
        if type(value) not in TYPES[fields[name]]:
            raise InputError(f"{name} must be {fields[name]}")
    return body


def _title(title: str) -> str:
    if len(title) > MAX_TITLE or is_address(title):
        raise InputError(
            f"give an article's title, not an address, in up to {MAX_TITLE} characters"
        )
    return title


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    return response
