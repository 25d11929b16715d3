"""Asks questions as people type them, under default settings, and counts the outcomes by kind.

    python benchmarks/typed_questions.py [FILE] [--checkpoint fast] [--show]

The questions of typed/questions.jsonl, their answers and the pages beside them were written by a
language model. Its other pages are looked for in $DMN_DATA_DIR.
"""

import argparse
import collections
import functools
import json
from pathlib import Path

from dmn_jax import Reader, runtime
from dmn_jax.answering.reader import Answer
from dmn_prep.downloads import data_folder
from dmn_prep.text.answers import f1, normalise

QUESTIONS = Path(__file__).parent / "typed/questions.jsonl"


def outcome(answer: Answer, expected: list[str]) -> str:
    """A span is right if it holds an expected answer, or has an F1 of 0.5 with one."""
    if answer.text is None:
        return "declined" if expected else "right"
    holds = any(f" {normalise(one)} " in f" {normalise(answer.text)} " for one in expected)
    if holds or f1(answer.text, expected) >= 0.5:
        return "right"
    return "sure_but_wrong" if answer.confidence >= 0.7 else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=QUESTIONS)
    parser.add_argument("--checkpoint", default="accurate")
    parser.add_argument("--show", action="store_true", help="print each one that is not right")
    args = parser.parse_args()
    runtime.cache_compilations()
    open_page = functools.cache(Reader.load(args.checkpoint).open)
    counts: dict[str, collections.Counter] = collections.defaultdict(collections.Counter)
    for row in map(json.loads, args.file.read_text(encoding="utf-8").splitlines()):
        path = args.file.parent / row["page_file"]
        page = open_page(path if path.exists() else data_folder() / row["page_file"])
        answer = page.ask(row["question"])
        result = outcome(answer, row["answers"])
        for kind in {row.get("kind", "all"), "all"}:
            counts[kind][result] += 1
        if args.show and result != "right":
            best = f"{answer.options[0].text!r} {answer.confidence:.0%}"
            print(f"{result}: {row['question']} {row['answers'][:1]}: {best}")
    print(json.dumps({"checkpoint": args.checkpoint} | dict(sorted(counts.items()))))


if __name__ == "__main__":
    main()
