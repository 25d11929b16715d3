"""Makes one self-contained HTML page, and its plots as PNG files, from a run or a sweep.

dmn report runs/ds3
dmn report runs/ds3-hops [MORE_SHARDS ...] [--output=DIR]
"""

import dataclasses
from pathlib import Path

from dmn_jax.reports import tables
from dmn_jax.runs.directory import SWEEP_MANIFEST, RunDirectory
from dmn_jax.runs.sweep_results import Results
from dmn_prep import cli
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ReportFlags(Settings):
    """Report"""

    output: str = setting("", "The folder to write to. Default: that of the run or sweep.")


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, ReportFlags, arguments=True)
    if not (folders := [Path(argument).expanduser() for argument in flags.arguments]):
        raise InputError("name a run directory or a sweep's folder")
    others = [folder for folder in folders if not (folder / SWEEP_MANIFEST).exists()]
    if others and len(folders) > 1:
        raise InputError(f"{others[0]}: not a sweep; only a sweep's shards can be joined")
    output = Path(flags.read(ReportFlags).output or folders[0]).expanduser()

    from dmn_jax.reports.page import report_run, report_sweep

    if others:
        print(report_run(RunDirectory(folders[0]), output))
    else:
        results = Results.read(folders)
        print(tables.as_text(results), end="\n\n")
        print(report_sweep(results, folders[0].resolve().name, output))


if __name__ == "__main__":
    cli.run(main)
