"""Trains a model, or resumes its training, and prints the result as JSON.

python -m dmn_jax.train --flagfile=experiments/ds2.flags [--run_dir=runs/ds2]
python -m dmn_jax.train --experiment=quickstart
python -m dmn_jax.train --experiment=babi_dmn --tasks=2 --seeds=5
python -m dmn_jax.train --data=questions.csv --init_from=fast --run_dir=runs/mine
"""

import json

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
        print(json.dumps({k: v for k, v in result.items() if k not in ("config", "versions")}))


if __name__ == "__main__":
    restart_with_huge_pages()
    cli.run(main)
