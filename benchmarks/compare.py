"""Runs a peer's command and ours by turns, and prints the medians, their ratio and peak memory.

    python benchmarks/compare.py --key step_ms \\
        --peer "python benchmarks/peers/torch_dmn.py --shape ds2" \\
        --ours "python benchmarks/train_step.py --shape ds2"

Each command must end by printing a JSON line that holds `key`.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from typing import Any, NamedTuple


class Measurement(NamedTuple):
    output: str
    seconds: float
    peak_mb: float

    def last_line(self) -> dict[str, Any]:
        return json.loads(self.output.splitlines()[-1])


def measure(command: list[str], **environment: str) -> Measurement:
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {shlex.join(command)}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measurement(output, time.perf_counter() - start, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--ours", required=True)
    parser.add_argument("--key", default="step_ms")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    runs: dict[str, list[Measurement]] = {"peer": [], "ours": []}
    for _ in range(args.rounds):
        for side, done in runs.items():
            done.append(measure(shlex.split(getattr(args, side))))
    last = runs["ours"][-1].last_line()
    row: dict[str, Any] = {k: v for k, v in last.items() if isinstance(v, str)}
    for side, done in runs.items():
        row[f"{side}_ms"] = statistics.median(run.last_line()[args.key] for run in done)
        row[f"{side}_peak_mb"] = round(statistics.median(run.peak_mb for run in done))
        row[f"{side}_first_peak_mb"] = round(done[0].peak_mb)  # before anything is cached
    print(json.dumps(row | {"ratio": round(row["peer_ms"] / row["ours_ms"], 2)}))


if __name__ == "__main__":
    main()
