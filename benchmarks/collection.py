"""Times a folder: indexing it from nothing, what it adds to a later command, and a question.

python benchmarks/collection.py articles/ nq/pages.jsonl [--copies 10]
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from answer import median, milliseconds
from compare import measure

from dmn_jax import Reader
from dmn_jax.answering.collection import Collection
from dmn_prep.collection.folders import Folders
from dmn_prep.sources.formats import read_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--checkpoint", default="accurate")
    parser.add_argument("--copies", type=int, default=1, help="of the folder, side by side")
    args = parser.parse_args()
    asked = [q.text for q in read_corpus(args.questions).questions if q.split == "valid"][:100]

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DMN_CACHE_DIR"], folder = f"{scratch}/cache", Path(scratch, "pages")
        for copy in range(args.copies):
            shutil.copytree(args.folder, folder / str(copy))
        ask = [sys.executable, "-m", "dmn_jax.ask", f"--checkpoint={args.checkpoint}", "--json"]
        script = f"from dmn_prep.collection import open_pages; open_pages([{str(folder)!r}])"
        indexing = measure([sys.executable, "-c", script])
        source = measure([*ask, f"--page={folder}", asked[0]]).last_line()["source"]
        rounds = [
            [measure([*ask, f"--page={p}", asked[0]]) for p in (folder, source)] for _ in range(3)
        ]
        collection = Reader.load(args.checkpoint).open(folder)
        times = [milliseconds(partial(collection.ask, question)) for question in asked]
    assert isinstance(collection, Collection) and isinstance(collection.library, Folders)
    row = {"checkpoint": args.checkpoint, "files": collection.library.count}
    row |= {"indexing_s": round(indexing.seconds, 1), "indexing_mb": round(indexing.peak_mb)}
    row["command_adds_s"] = median([whole.seconds - one.seconds for whole, one in rounds])
    row["command_mb"] = round(max(whole.peak_mb for whole, _ in rounds))
    ninth = round(statistics.quantiles(times, n=10)[-1], 2)
    print(json.dumps(row | {"median_ms": median(times), "ninth_decile_ms": ninth}))


if __name__ == "__main__":
    main()
