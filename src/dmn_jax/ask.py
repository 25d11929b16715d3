"""Answers questions about a page. With no question given, it prompts for them.

python -m dmn_jax.ask --wikipedia="Edsger W. Dijkstra" "where was he born"
python -m dmn_jax.ask --checkpoint=runs/ds3 --page=page.txt [--json] [--questions=FILE]
"""

import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from dmn_jax import display
from dmn_jax.run_directory import find_run
from dmn_prep import cli
from dmn_prep.corpus import tidy_question
from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class AskFlags(Settings):
    """Asking"""

    checkpoint: str = setting("fast", "A run directory, or a bundled reader's name.")
    page: str = setting("", "Plain text, Markdown, saved HTML or wikitext; - is standard input.")
    wikipedia: str = setting("", "A Wikipedia title or URL.")
    wikipedia_api: str = setting("", "Another wiki's api.php, for --wikipedia.")
    questions: str = setting("", "A file with one question a line.")
    top_k: int = setting(1, "How many answers to show.", minimum=1, below=21)
    threshold: float = setting(
        -1.0, "Abstain below this confidence; 0 never does, -1 is the model's own.", minimum=-1
    )
    gates: bool = setting(False, "Show the gates by hop; on unless the model points at spans.")
    show_text: bool = setting(False, "Print the page's extracted text, which offsets refer to.")
    json: bool = setting(False, "Print one JSON object a question.")

    def check(self, has_questions: bool) -> None:
        if bool(self.page) == bool(self.wikipedia):
            raise InputError("give either --page=FILE or --wikipedia=TITLE")
        if self.threshold > 1:
            raise InputError(f"--threshold={self.threshold}: a confidence is from 0 to 1")
        if self.page == "-" and not has_questions and not self.show_text:
            raise InputError("--page=- uses up standard input; give the questions as arguments")


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, AskFlags, cli.Folders, arguments=True)
    options = flags.read(AskFlags)
    questions = given_questions(flags.arguments, options.questions)
    options.check(bool(questions))
    find_run(options.checkpoint).read_manifest()

    from dmn_prep.pages import fetch_wikipedia, load_page

    if options.page:
        text = load_page(options.page)
    else:
        text = fetch_wikipedia(options.wikipedia, options.wikipedia_api or None)
    if options.show_text:
        print(text, end="" if text.endswith("\n") else "\n")
        if not questions:
            return

    from dmn_jax import runtime

    runtime.cache_compilations()

    from dmn_jax.reader import Reader

    reader = Reader.load(options.checkpoint, flags.read(cli.Folders).pretrained_dir)
    page = reader.read(text)
    points = reader.trained.model.config.answer_module == "span"
    show_gates = flags.given(AskFlags).get("gates", not points)
    threshold = None if options.threshold < 0 else options.threshold
    for question in questions or prompted_questions():
        answer = page.ask(question, options.top_k, threshold)
        if options.json:
            print(json.dumps(display.as_json(answer)), flush=True)
        elif len(questions) > 1:
            print(f"> {display.plain(question)}\n{display.as_text(answer, show_gates)}\n")
        else:
            print(display.as_text(answer, show_gates), flush=True)


def given_questions(arguments: list[str], file: str) -> list[str]:
    questions = [tidy_question(text, f"question {n}") for n, text in enumerate(arguments, 1)]
    if file:
        lines = enumerate(read_text(Path(file)).splitlines(), 1)
        questions += [tidy_question(text, f"{file}, line {n}") for n, text in lines if text.strip()]
        if not questions:
            raise InputError(f"{file}: holds no questions")
    return questions


def prompted_questions() -> Iterator[str]:
    """A slip at the prompt is pointed out and does not end the conversation."""
    if sys.stdin.isatty():
        cli.note("Type a question; Ctrl-D ends.")
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        try:
            if line.strip():
                yield tidy_question(line, "input")
        except InputError as error:
            cli.note(f"error: {error}")


if __name__ == "__main__":
    cli.run(main)
