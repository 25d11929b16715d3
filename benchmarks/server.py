"""Starts `serve`, times one client's questions, then checks eight clients' against those answers.

    python benchmarks/server.py dev-v1.1.json [--checkpoint fast]

Every question carries a whole article that is made unique, so the server reads a new page each time
and must drop old ones. Its memory is read from /proc, so this needs Linux.
"""

import argparse
import concurrent.futures
import json
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import requests

from dmn_prep.sources.formats import read_corpus

CLIENTS, QUESTIONS, ROUND = 8, 1000, 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_file", type=Path)
    parser.add_argument("--checkpoint", default="fast")
    args = parser.parse_args()
    corpus = read_corpus(args.squad_file)
    bodies = [
        {"text": f"{corpus.pages[question.page]}\n\nCopy {number}.", "question": question.text}
        for number, question in enumerate(random.Random(0).sample(corpus.questions, QUESTIONS))
    ]
    line = [sys.executable, "-m", "dmn_jax.serve", "--port=0", f"--checkpoint={args.checkpoint}"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            print(json.dumps(measure(server.stdout.readline().strip(), server.pid, bodies)))
        finally:
            server.kill()


def measure(url: str, pid: int, bodies: list[dict[str, str]]) -> dict[str, Any]:
    def ask(body: dict[str, str]) -> tuple[dict[str, Any], float]:
        start = time.perf_counter()
        response = requests.post(f"{url}api/ask", json=body, timeout=60)
        response.raise_for_status()
        return response.json(), 1e3 * (time.perf_counter() - start)

    def median(times: list[float]) -> float:
        return round(statistics.median(times), 1)

    together: list[tuple[dict[str, Any], float]] = []
    megabytes = []
    with concurrent.futures.ThreadPoolExecutor(CLIENTS) as clients:
        for first in range(0, len(bodies), ROUND):
            together += clients.map(ask, bodies[first : first + ROUND])
            status = Path(f"/proc/{pid}/status").read_text()
            megabytes.append(int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) // 1024)
    new_page, held_page, different = [], [], 0
    for body, (crowded, _) in zip(bodies, together, strict=True):
        answer, milliseconds = ask(body)
        different += answer != crowded
        new_page.append(milliseconds)
        held_page.append(ask({"page": answer["page"], "question": body["question"]})[1])
    return {
        "held_page_ms": median(held_page),
        "new_page_ms": median(new_page),
        "clients": CLIENTS,
        "questions": len(together),
        "crowded_ms": median([milliseconds for _, milliseconds in together]),
        "different_answers": different,
        "megabytes": megabytes,
    }


if __name__ == "__main__":
    main()
