"""Trains a model, or resumes its training, and prints the result: as JSON, if it is piped.

dmn train --flagfile=experiments/ds2.flags [--run_dir=runs/ds2]
dmn train --experiment=quickstart
dmn train --experiment=babi_dmn --tasks=2 --seeds=5
dmn train --data=questions.csv --init_from=fast --run_dir=runs/mine
"""

import json
import shlex
import sys
from typing import Any

from dmn_jax.hardware.huge_pages import restart_with_huge_pages
from dmn_jax.job import Job, parse_flags, run_path
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.sweeps.config import Grid, Seeds
from dmn_jax.sweeps.running import run_sweep
from dmn_prep import cli


def main(argv: list[str]) -> None:
    flags = parse_flags(argv, __doc__, Seeds)
    if (seeds := flags.read(Seeds)).seeds > 1:
        run_sweep(flags, Grid(), seeds)
        return
    run = RunDirectory(run_path(flags))
    if result := Job.read(flags, run).run(run):
        brief = {k: v for k, v in result.items() if k not in ("config", "versions")}
        print(summary(result, run) if sys.stdout.isatty() else json.dumps(brief))


def summary(result: dict[str, Any], run: RunDirectory) -> str:
    best = result["best"]
    lines = [
        f"Trained {result['parameters']:,} parameters for {result['wall_seconds']:,.0f} s, and "
        f"kept epoch {best['epoch']} of {result['epochs']}."
    ]
    for split, scores, prefix in (("Validation", best, "valid_"), ("Test", result, "")):
        if (exact := scores.get(f"{prefix}exact_match")) is not None:
            count, f1 = result[f"{prefix}examples"], scores[f"{prefix}f1"]
            lines.append(
                f"{split:12}{exact:5.1f}% exact match, {f1:5.1f} F1, on {count:,} questions"
            )
    folder = shlex.quote(str(run.path))
    return "\n".join([*lines, f"Next: dmn ask --checkpoint={folder}, or dmn report {folder}"])


if __name__ == "__main__":
    restart_with_huge_pages()
    cli.run(main)
