"""A sweep's results as a table in the terminal and as CSV files."""

import collections
import csv
import re
import statistics
from pathlib import Path
from typing import Any

from dmn_jax.answering.display import plain
from dmn_jax.runs.sweep_results import Results, Row
from dmn_prep.files import staged

RESULTS, TRIALS = "results.csv", "trials.csv"
AVERAGED = ("valid_mean", "test_mean", "best_valid", "best_test")
SHOWN_ABSENT = 50
# A spreadsheet would run such a cell. A plain negative number is safe.
FORMULA = re.compile(r"(?!-\d+(\.\d+)?$)\s*[=+\-@]|[\t\r\n]")

Record = dict[str, Any]


def records(results: Results) -> list[Record]:
    """One a setting and, when tasks are varied, one for the mean over them."""
    rows = zip(results.rows, results.ranks(), strict=True)
    lines = [row.setting | _summary(row) | {"rank": rank} for row, rank in rows]
    if len(results.plan.vary.get("tasks", [])) < 2:
        return lines
    over_tasks = collections.defaultdict(list)
    for row, line in zip(results.rows, lines, strict=True):
        over_tasks[tuple((row.setting | {"tasks": "mean"}).items())].append(line)
    return lines + [dict(setting) | _mean(group) for setting, group in over_tasks.items()]


def trial_records(results: Results) -> list[Record]:
    return [
        {
            **row.setting,
            "seed": outcome.trial.seed,
            "epochs_run": outcome.result["epochs"],
            "best_epoch": outcome.result["best"]["epoch"],
            "train": outcome.result["best"].get("train_accuracy"),
            "valid": outcome.valid,
            "test": outcome.test,
            "test_loss": outcome.result.get("loss"),
            "gates_in_order": outcome.result.get("gates_in_order"),
            "parameters": outcome.result["parameters"],
            "seconds": outcome.result["wall_seconds"],
        }
        for row in results.rows
        for outcome in row.outcomes
    ]


def cells(results: Results) -> list[list[str]]:
    """The table to show, its header first. Columns with nothing in them are left out."""

    def shown(line: Record) -> dict[str, str]:
        return {
            **{name: plain(line[name]) for name in results.plan.vary},
            "runs": str(line["runs"]),
            "valid": _with_spread(line.get("valid_mean"), line.get("valid_sd")),
            "test": _with_spread(line.get("test_mean"), line.get("test_sd")),
            "best seed": _number(line.get("best_seed"), "d") if has_seeds else "",
            "its valid": _number(line.get("best_valid"), ".1f") if has_seeds else "",
            "its test": _number(line.get("best_test"), ".1f") if has_seeds else "",
            "test loss": _number(line.get("test_loss"), "#.3g"),
            "parameters": _number(line.get("parameters"), ","),
            "rank": _number(line.get("rank"), "d"),
        }

    has_seeds = len(results.plan.seeds) > 1
    lines = [shown(line) for line in records(results)]
    header = [name for name in lines[0] if any(line[name] for line in lines)]
    return [header, *([line[name] for name in header] for line in lines)]


def as_text(results: Results) -> str:
    table = cells(results)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in table]
    absent = [f"{name}: {plain(why)}" for name, why in results.absent.items()]
    if len(absent) > SHOWN_ABSENT:
        absent[SHOWN_ABSENT:] = [f"and {len(absent) - SHOWN_ABSENT:,} more; report names them all"]
    return "\n".join([*lines, "", *absent] if absent else lines)


def write_files(results: Results, folder: Path) -> None:
    """Times are only in the list of trials, so that the results are the same on every run."""
    write_csv(folder / RESULTS, records(results))
    if trials := trial_records(results):
        write_csv(folder / TRIALS, trials)


def write_csv(path: Path, lines: list[Record]) -> None:
    def safe(value: Any) -> Any:
        if isinstance(value, float):
            return round(value, 4)
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    with staged(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(lines[0]))
        writer.writeheader()
        writer.writerows({name: safe(value) for name, value in line.items()} for line in lines)


def _summary(row: Row) -> Record:
    summary: Record = {"runs": len(row.outcomes)}
    for name, spread in (("valid", row.valid), ("test", row.test)):
        summary[f"{name}_mean"], summary[f"{name}_sd"] = spread or (None, None)
    best = row.best
    return summary | {
        "best_seed": best and best.trial.seed,
        "best_valid": best and best.valid,
        "best_test": best and best.test,
        "test_loss": row.mean_of("loss"),
        "parameters": row.outcomes[0].result["parameters"] if row.outcomes else None,
    }


def _mean(lines: list[Record]) -> Record:
    """A mean that lacked a task would mislead, so it is left empty."""
    mean: Record = {"runs": sum(line["runs"] for line in lines)}
    for name in AVERAGED:
        if None not in (values := [line[name] for line in lines]):
            mean[name] = statistics.fmean(values)
    return mean


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _with_spread(mean: float | None, deviation: float | None) -> str:
    return _number(mean, ".1f") + ("" if deviation is None else f" ± {deviation:.1f}")
