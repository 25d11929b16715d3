"""Times answering: `page.ask`, reading pages of several lengths, and the whole `ask` command.

    python benchmarks/answer.py dev-v1.1.json [--checkpoint fast] [--questions 1000] [--all]

The questions are the same random sample of a SQuAD file as the DistilBERT peer takes.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compare import measure

from dmn_jax import Reader
from dmn_prep.sources.formats import read_corpus


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def median(times: list[float]) -> float:
    return round(statistics.median(times), 2)


def command_seconds(checkpoint: str, text: str) -> list[float]:
    """The command's first use, which compiles, and the median of the next five."""
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.txt"
        page.write_text(text, encoding="utf-8")
        flags = [f"--checkpoint={checkpoint}", f"--page={page}", "when did it begin"]
        command = [sys.executable, "-m", "dmn_jax.ask", *flags]
        first, *later = (measure(command, DMN_CACHE_DIR=folder).seconds for _ in range(6))
    return [round(first, 2), median(later)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_file", type=Path)
    parser.add_argument("--checkpoint", default="fast")
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--all", action="store_true", help="also time reading and the command")
    args = parser.parse_args()

    corpus, reader = read_corpus(args.squad_file), Reader.load(args.checkpoint)
    pages, questions = [reader.read(text) for text in corpus.pages], list(corpus.questions)
    random.Random(0).shuffle(questions)
    times = [milliseconds(partial(pages[q.page].ask, q.text)) for q in questions[: args.questions]]
    row = {"checkpoint": args.checkpoint, "questions": len(times), "median_ms": median(times)}
    if args.all:
        words = "\n\n".join(corpus.pages * 4).split(" ")
        for count in (10_000, 100_000, 1_000_000):
            text = " ".join(words[:count])
            row[f"read_{count}_words_ms"] = median(
                [milliseconds(partial(reader.read, text)) for _ in range(3)]
            )
        text = " ".join(words[:10_000])
        row["first_command_s"], row["later_command_s"] = command_seconds(args.checkpoint, text)
    print(json.dumps(row))


if __name__ == "__main__":
    main()
