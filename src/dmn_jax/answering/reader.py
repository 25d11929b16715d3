"""Asking questions: `Reader.load("accurate").open("notes.md").ask("who won?")`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from dmn_jax import runtime
from dmn_jax.answering import pipeline
from dmn_jax.answering.answer import Answer
from dmn_jax.answering.collection import Collection
from dmn_jax.answering.engine import Engine
from dmn_jax.answering.fetching import Fetcher
from dmn_jax.answering.page import Page
from dmn_jax.hardware.gpus import take_memory_as_needed
from dmn_jax.models.plugins import Plugins
from dmn_jax.runs.finding import DEFAULT_READER
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.collection import open_pages
from dmn_prep.collection.library import Library
from dmn_prep.collection.wiki import WikiSearch
from dmn_prep.errors import InputError
from dmn_prep.pages import check_page

__all__ = ["Answer", "Collection", "InputError", "Page", "Reader"]


class Reader:
    """A trained model, ready for pages. Threads may share it and its pages."""

    def __init__(self, saved: SavedModel) -> None:
        take_memory_as_needed()
        runtime.use_a_device_per_core()
        self.saved = saved
        self.engine = Engine(saved.model, saved.vocabulary, saved.cache_key)
        self.engine.take(saved.for_answering())
        self.fetcher = Fetcher(self.engine, saved.text, saved.calibration)

    @classmethod
    def load(
        cls,
        checkpoint: str | Path = DEFAULT_READER,
        pretrained_dir: str | Path = "",
        plugins: Plugins = (),
    ) -> Self:
        """Loads a run directory, or a bundled reader by name.

        `plugins` are the files, or the classes, that define any modules of your own that it has.
        """
        runtime.check_not_forked()
        return cls(SavedModel.load(checkpoint, pretrained_dir, plugins))

    def __call__(
        self,
        *inputs: Any,
        question: str | list[str] | None = None,
        context: str | list[str] | None = None,
        top_k: int = 1,
        handle_impossible_answer: bool = False,
    ) -> Any:
        """As transformers' question-answering pipeline: {"answer", "score", "start", "end"}."""
        pairs = pipeline.pairs_of(inputs, question, context)
        return pipeline.results(self.read, pairs, top_k, handle_impossible_answer)

    def open(self, *paths: str | Path | Iterable[str | Path]) -> Page | Collection:
        """One file is a page. Several, or a folder, are a collection."""
        lists = ([path] if isinstance(path, str | os.PathLike) else path for path in paths)
        opened = open_pages([path for some in lists for path in some])
        return self.read(opened) if isinstance(opened, str) else self.search(opened)

    def read(self, text: str) -> Page:
        """Splits and indexes a page, once for all its questions."""
        if not isinstance(text, str):
            kind = type(text).__name__
            raise InputError(f"read takes a page's text, not {kind}; for a file, use open(path)")
        runtime.check_not_forked()
        check_page(text)
        return Page(self.fetcher, text)

    def search(self, library: Library) -> Collection:
        return Collection(self.fetcher, library)

    def search_wikipedia(self, api: str | None = None) -> Collection:
        """Sends each question's words to Wikipedia, or to the wiki whose api.php is given."""
        return self.search(WikiSearch(api))
