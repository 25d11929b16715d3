"""Time and memory of the `ask` command as pages grow, and how soon it refuses what is too large.

python benchmarks/limits.py dev-v1.1.json [--checkpoint fast]
"""

import argparse
import html
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from compare import measure

from dmn_prep.pages import MAX_PAGE_CHARACTERS
from dmn_prep.sources.formats import read_corpus

SIZES = (100_000, 1_000_000, 5_000_000)  # characters; the first is a large article
FORMS = {
    "prose.txt": lambda text: text,
    "one-paragraph.txt": lambda text: " ".join(text.split()),
    "no-full-stop.txt": lambda text: " ".join(re.sub(r"[.!?]", "", text).split()),
    "page.md": lambda text: text.replace(" the ", " *the* "),
    "page.html": lambda text: "<p>" + html.escape(text).replace("\n\n", "</p><p>"),
    "page.wikitext": lambda text: text.replace(" the ", " [[the]] "),
}


def seconds_to_refuse(command: list[str]) -> float:
    start = time.perf_counter()
    if subprocess.run(command, capture_output=True).returncode != 2:
        raise SystemExit(f"not refused: {command[:5]}")
    return round(time.perf_counter() - start, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_file", type=Path)
    parser.add_argument("--checkpoint", default="fast")
    args = parser.parse_args()
    text = "\n\n".join(read_corpus(args.squad_file).pages * 8)
    ask = [sys.executable, "-m", "dmn_jax.ask", f"--checkpoint={args.checkpoint}"]

    with tempfile.TemporaryDirectory() as folder:

        def asking(name: str, page: str, question: str = "who won the game") -> list[str]:
            (Path(folder) / name).write_text(page, encoding="utf-8")
            return [*ask, f"--page={Path(folder) / name}", "--json", question]

        measure(asking("warm.txt", text[:1000]))  # compiles
        for name, written in FORMS.items():
            runs = [measure(asking(name, written(text[:size]))) for size in SIZES]
            row = {"form": name, "seconds": [round(run.seconds, 1) for run in runs]}
            print(json.dumps(row | {"peak_mb": [round(run.peak_mb) for run in runs]}), flush=True)
        too_large = {
            "page": asking("long.txt", text[: MAX_PAGE_CHARACTERS + 1]),
            "page_of_200_mb": asking("huge.txt", "word " * 40_000_000),
            "question": asking("short.txt", "Short.", "why " * 300),
        }
        print(json.dumps({name: seconds_to_refuse(line) for name, line in too_large.items()}))


if __name__ == "__main__":
    main()
