"""Answers questions about a page, a folder or a wiki. With no question given, it prompts for them.

dmn ask --wikipedia="Edsger W. Dijkstra" "where was he born"
dmn ask --page=notes/ --page=report.pdf "what is the budget for heron"
dmn ask --search_wikipedia "who designed the forth bridge"
dmn ask --checkpoint=runs/ds3 --page=page.txt [--json] [--questions=FILE]
dmn ask --checkpoint=stories "Mary went to the garden. Where is Mary?"

A model of stories needs no page: type statements and questions, and a blank line for a new story.
"""

__lazy_modules__ = ["dmn_prep.retrieval.indexing"]  # --help and refusals do without it

import dataclasses
import functools
import gc
import itertools
import json
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from dmn_jax.answering import display
from dmn_jax.models.plugins import PluginFlags
from dmn_jax.runs.finding import DEFAULT_READER, find_run
from dmn_prep import cli
from dmn_prep.corpus import tidy_question
from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.retrieval.indexing import start_tokenizers
from dmn_prep.settings import Settings, setting
from dmn_prep.text.vocabulary import load_vocabulary

if TYPE_CHECKING:
    from dmn_jax.answering.page import Page
    from dmn_prep.collection.library import Library

RARELY = 1_000_000  # objects between collections
STORY_HINT = "Type statements, and questions that end with ?. A blank line starts a new story."
TYPED_SENTENCE = re.compile(r"\w[^.!?।]*[.!?।]?")


@dataclasses.dataclass(frozen=True)
class AskFlags(Settings):
    """Asking"""

    checkpoint: str = setting(DEFAULT_READER, "A run directory, or a bundled reader's name.")
    page: tuple[str, ...] = setting(
        (), "Text, PDF, Word, Markdown, HTML, CSV, wikitext or a folder; - is stdin. May repeat."
    )
    wikipedia: str = setting("", "A Wikipedia title or URL.")
    search_wikipedia: bool = setting(False, "Send the question to Wikipedia's search, and read on.")
    wikipedia_api: str = setting("", "Another wiki's api.php, for the two flags above.")
    story: str = setting("", "The page's text itself, such as a bAbI story.")
    questions: str = setting("", "A file with one question a line.")
    top_k: int = setting(1, "How many answers to show.", minimum=1, below=21)
    threshold: float = setting(
        -1.0, "Abstain below this confidence; 0 never does, -1 is the model's own.", minimum=-1
    )
    gates: bool = setting(False, "Show the gates by hop; on unless the model points at spans.")
    show_text: bool = setting(False, "Print the page's extracted text, which offsets refer to.")
    json: bool = setting(False, "Print one JSON object a question.")

    @property
    def sources(self) -> int:
        return sum(map(bool, (self.page, self.wikipedia, self.search_wikipedia, self.story)))

    def check(self, has_questions: bool, reads_stories: bool) -> None:
        if self.sources > 1 or not (self.sources or reads_stories):
            raise InputError(
                "give one of --page=FILE, --wikipedia=TITLE, --search_wikipedia and --story=TEXT"
            )
        if self.threshold > 1:
            raise InputError(f"--threshold={self.threshold}: a confidence is from 0 to 1")
        if "-" in self.page and not has_questions and not self.show_text:
            raise InputError("--page=- uses up standard input; give the questions as arguments")


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, AskFlags, cli.Folders, PluginFlags, arguments=True)
    options = flags.read(AskFlags)
    pages, arguments = further_pages(flags.arguments) if options.page else ([], flags.arguments)
    options = dataclasses.replace(options, page=(*options.page, *pages))
    is_typed = not options.sources
    questions = given_questions(arguments, options.questions, is_typed)
    plugins = flags.read(PluginFlags).plugin
    run, pretrained_dir = find_run(options.checkpoint), flags.read(cli.Folders).pretrained_dir
    model, preparation = run.read_model(plugins)
    options.check(bool(questions), preparation.selection == "latest")

    text = opened(options)
    if options.show_text:
        if not isinstance(text, str):
            raise InputError("--show_text needs one page")
        print(text, end="" if text.endswith("\n") else "\n")
        if not questions:
            return

    if preparation.tokens == "pieces":  # on another core, while JAX is imported
        start_tokenizers(load_vocabulary(run.path, pretrained_dir), preparation)

    from dmn_jax import runtime
    from dmn_jax.answering.reader import Answer, Reader

    runtime.cache_compilations()
    reader = Reader.load(options.checkpoint, pretrained_dir, plugins)
    read = functools.lru_cache(maxsize=1)(lambda text: noted(reader.read(text)))
    how = options.top_k, None if options.threshold < 0 else options.threshold
    answers: Iterable[Answer]
    if is_typed:
        stories = typed_stories(questions or prompted(STORY_HINT), is_prompted=not questions)
        answers = (read(story).ask(question, *how) for story, question in stories)
    else:
        # A page with no words is refused before any prompt.
        page = read(text) if isinstance(text, str) else reader.search(text)
        typed = (page.ask(question, *how) for question in prompted_questions())
        answers = page.ask_many(questions, *how) if questions else typed
    show_gates = flags.given(AskFlags).get("gates", not model.points)
    for answer in answers:
        shown = functools.partial(display.as_text, answer, show_gates, not isinstance(text, str))
        if options.json:
            print(json.dumps(display.as_json(answer)), flush=True)
        elif len(questions) > 1:
            print(f"> {display.plain(answer.question)}\n{shown()}\n")
        else:
            print(shown(), flush=True)


def further_pages(arguments: list[str]) -> tuple[list[str], list[str]]:
    """A shell turns `--page notes/*.md` into one page and further arguments, before any question.

    The last argument is a question if it is a bare word, whatever files there are.
    """
    pages = list(itertools.takewhile(os.path.exists, arguments))
    if pages == arguments and pages and not re.search(r"[/\\]|\.\w", pages[-1]):
        pages.pop()
    return pages, arguments[len(pages) :]


def opened(options: AskFlags) -> "str | Library":
    from dmn_prep.collection import open_pages
    from dmn_prep.collection.wiki import WikiSearch
    from dmn_prep.pages import fetch_wikipedia

    if options.search_wikipedia:
        return WikiSearch(options.wikipedia_api)
    if options.wikipedia:
        return fetch_wikipedia(options.wikipedia, options.wikipedia_api)
    return open_pages(options.page) if options.page else options.story


def noted(page: "Page") -> "Page":
    if page.note:
        cli.note(f"note: {page.note}")
    return page


def given_questions(arguments: list[str], file: str, is_typed: bool) -> list[str]:
    """With `is_typed` they are the lines of stories, which are kept as they are."""
    lines = {f"question {n}": text for n, text in enumerate(arguments, 1)}
    if file:
        numbered = enumerate(read_text(Path(file)).splitlines(), 1)
        lines |= {f"{file}, line {n}": text for n, text in numbered if text.strip() or is_typed}
        if not lines:
            raise InputError(f"{file}: holds no questions")
    return [text if is_typed else tidy_question(text, place) for place, text in lines.items()]


def prompted(hint: str) -> Iterator[str]:
    if sys.stdin.isatty():
        cli.note(f"{hint} Ctrl-D ends.")
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        yield line


def prompted_questions() -> Iterator[str]:
    """A slip at the prompt is pointed out and does not end the conversation."""
    for line in filter(str.strip, prompted("Type a question.")):
        try:
            yield tidy_question(line, "input")
        except InputError as error:
            cli.note(f"error: {error}")


def typed_stories(lines: Iterable[str], is_prompted: bool) -> Iterator[tuple[str, str]]:
    """Each question, with the statements typed before it."""
    story, has_asked = "", False
    for line in lines:
        story = story if line.strip() else ""
        for sentence in map(str.strip, TYPED_SENTENCE.findall(line)):
            if not sentence.endswith("?"):
                story += sentence + ("." if sentence[-1].isalnum() else "") + "\n"
            elif story:
                has_asked = True
                yield story, sentence
            elif is_prompted:
                cli.note("error: tell the story before asking about it")
    if not has_asked and not (is_prompted and sys.stdin.isatty()):
        raise InputError("type a story, then a question that ends with ?; or give --page=FILE")


if __name__ == "__main__":
    # Starting makes objects that are all kept, and searching them for garbage slows it by a tenth.
    gc.set_threshold(RARELY)
    tqdm.set_lock(threading.RLock())  # its own would start a process to look after it
    cli.run(main)
    gc.freeze()
