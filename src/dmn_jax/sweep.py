"""Trains every combination of some flags' values, and ends with a table, a CSV file and a plot.

dmn sweep --flagfile=experiments/ds3.flags --vary=hops=1,2,3 --vary=dropout=0,0.2
dmn sweep --experiment=babi_dmn --vary=tasks=1..20 --seeds=5 --restart_below=95

The same command picks up where it stopped.
"""

from dmn_jax.hardware.huge_pages import restart_with_huge_pages
from dmn_jax.job import parse_flags
from dmn_jax.sweeps.config import Grid, Seeds
from dmn_jax.sweeps.running import run_sweep
from dmn_prep import cli
from dmn_prep.errors import InputError


def main(argv: list[str]) -> None:
    flags = parse_flags(argv, __doc__, Grid, Seeds)
    grid, seeds = flags.read(Grid), flags.read(Seeds)
    if not grid.vary and seeds.seeds == 1:
        raise InputError("give something to vary, as in --vary=hops=1,2,3 or --seeds=3")
    run_sweep(flags, grid, seeds)


if __name__ == "__main__":
    restart_with_huge_pages()
    cli.run(main)
