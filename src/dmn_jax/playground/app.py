"""The playground's routes. A request names no path and no address: it carries text or a title."""

from typing import Any

import flask
from flask import request
from werkzeug import exceptions

from dmn_jax.answering import display
from dmn_jax.answering.reader import Page, Reader
from dmn_jax.playground.shelf import Shelf
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.errors import InputError
from dmn_prep.pages import fetch_wikipedia
from dmn_prep.pages.limits import MAX_PAGE_BYTES
from dmn_prep.pages.load import page_text
from dmn_prep.pages.wiki.wikipedia import is_address

MAX_REQUEST_BYTES = MAX_PAGE_BYTES
MAX_TITLE, MAX_OPTIONS = 255, 20
LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
}


def make_app(reader: Reader, hosts: list[str], wikipedia_api: str | None = None) -> flask.Flask:
    app, shelf = flask.Flask(__name__), Shelf(reader)
    # Checking the Host header stops another site from reaching us by pointing its name here.
    app.config.update(TRUSTED_HOSTS=[*LOOPBACK, *hosts], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    description = _describe(reader.saved)

    def read(body: dict[str, Any]) -> tuple[str, Page]:
        if sum(name in body for name in ("page", "text", "wikipedia")) != 1:
            raise InputError("give one of page, text and wikipedia")
        if "text" in body:
            return shelf.add(_field(body, "text", str))
        if "wikipedia" in body:
            return shelf.add(fetch_wikipedia(_title(body), wikipedia_api))
        if page := shelf.get(_field(body, "page", str)):
            return body["page"], page
        raise exceptions.NotFound("this page is not, or no longer, held; send its text again")

    @app.get("/")
    def index() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/model")
    def model() -> dict[str, Any]:
        return description

    @app.post("/api/pages")
    def pages() -> dict[str, Any]:
        if request.mimetype == "application/octet-stream":
            key, page = shelf.add(page_text(request.get_data(), request.args.get("name", "file")))
        else:
            key, page = read(_body())
        return {"page": key, "text": page.text}

    @app.post("/api/ask")
    def ask() -> dict[str, Any]:
        body = {"top_k": 1} | _body()
        question, top_k = _field(body, "question", str), _field(body, "top_k", int)
        if not 1 <= top_k <= MAX_OPTIONS:
            raise InputError(f"top_k must be from 1 to {MAX_OPTIONS}")
        key, page = read(body)
        return {"page": key, "note": page.note} | display.as_json(page.ask(question, top_k))

    app.after_request(_with_headers)
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        exceptions.HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    return app


def _describe(saved: SavedModel) -> dict[str, Any]:
    stories = [example for example in saved.run.read_examples() if example["story"]]
    return {
        "name": saved.run.name,
        "points": saved.config.points,
        "reads_stories": saved.text.selection == "latest",
        "examples": [{"text": e["story"], "question": e["question"]} for e in stories],
    }


def _body() -> dict[str, Any]:
    """Other sites' pages cannot post the two content types that we take, short of our leave."""
    try:
        body = request.get_json()
    except (exceptions.BadRequest, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("the request must be a JSON object")
    return body


def _field(body: dict[str, Any], name: str, kind: type) -> Any:
    if type(body.get(name)) is not kind:
        raise InputError(f"{name} must be {'a string' if kind is str else 'a whole number'}")
    return body[name]


def _title(body: dict[str, Any]) -> str:
    title = _field(body, "wikipedia", str)
    if len(title) > MAX_TITLE or is_address(title):
        raise InputError(
            f"give an article's title, not an address, in up to {MAX_TITLE} characters"
        )
    return title


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    return response
