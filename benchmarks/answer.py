"""Times answering: `page.ask`, reading pages of several lengths, and the whole `ask` command.

    python benchmarks/answer.py dev-v1.1.json [--checkpoint fast] [--questions 1000] [--all]

The questions are the same random sample of a SQuAD file as peers/retriever_reader.py takes.
"""

import argparse
import functools
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compare import measure

from dmn_jax import Reader, runtime
from dmn_prep.corpus import Corpus
from dmn_prep.sources.formats import read_corpus

MANY = 1_000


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


def many_at_once(reader: Reader, corpus: Corpus) -> dict[str, float]:
    """Seconds for the questions of the largest pages, joined, with any compiling that they need."""
    largest = Counter(question.page for question in corpus.questions).most_common(2)
    page = reader.read("\n\n".join(corpus.pages[number] for number, _ in largest))
    asked = [q.text for q in corpus.questions if q.page in dict(largest)][:MANY]
    singly = sum(milliseconds(partial(page.ask, question)) for question in asked)
    together = milliseconds(partial(page.ask_many, asked))
    return {"one_by_one_s": round(singly / 1e3, 2), "ask_many_s": round(together / 1e3, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_file", type=Path)
    parser.add_argument("--checkpoint", default="fast")
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--all", action="store_true", help="also time reading and the command")
    parser.add_argument("--many", action="store_true", help="also time ask_many")
    args = parser.parse_args()
    runtime.cache_compilations()

    corpus, reader = read_corpus(args.squad_file), Reader.load(args.checkpoint)
    reader.fetcher.compile()
    read = functools.lru_cache(1)(lambda number: reader.read(corpus.pages[number]))
    questions = sorted(corpus.sample(args.questions, 0).questions, key=lambda q: q.page)
    times = [milliseconds(partial(read(q.page).ask, q.text)) for q in questions]
    row = {"checkpoint": args.checkpoint, "questions": len(times), "median_ms": median(times)}
    if args.many:
        row |= many_at_once(reader, corpus)
    if args.all:
        words = "\n\n".join(corpus.pages * 4).split(" ")
        for count in (10_000, 100_000, 1_000_000):
            text = " ".join(words[:count])
            row[f"read_{count}_words_ms"] = median(
                [milliseconds(partial(reader.read, text)) for _ in range(3)]
            )
        text = " ".join(words[:10_000])
        page_times = [
            milliseconds(lambda: reader.read(text).ask("when did it begin")) for _ in range(5)
        ]
        row["read_10000_words_and_ask_ms"] = median(page_times)
        row["import_jax_s"] = median(
            [measure([sys.executable, "-c", "import jax"]).seconds for _ in range(5)]
        )
        row["first_command_s"], row["later_command_s"] = command_seconds(args.checkpoint, text)
    print(json.dumps(row))


if __name__ == "__main__":
    main()
