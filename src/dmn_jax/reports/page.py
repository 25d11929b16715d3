"""Fills the report's template, for a run or for a sweep."""

import base64
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from dmn_jax.reports import plots, tables
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.sweep_results import Results
from dmn_prep.errors import InputError
from dmn_prep.files import staged

GROUPS = ("data", "text", "model", "training")
SHOWN_FACTS = 14  # of an example's; the rest are a click away


def report_run(run: RunDirectory, output: Path) -> Path:
    manifest, result = run.read_manifest(), run.read_result()
    if not (history := run.read_metrics()):
        raise InputError(f"{run.path}: has no finished epoch yet; train it further")
    best = result.get("best", history[-1])
    headlines = {
        "Test exact match": _percent(result.get("exact_match")),
        "Test F1": _percent(result.get("f1")),
        "Validation exact match": _percent(best.get("valid_exact_match")),
        "Epoch kept": result and f"{best['epoch']} of {len(history)}",
        "Parameters": result and f"{result['parameters']:,}",
        "Training time": f"{result.get('wall_seconds', history[-1]['seconds']):,.0f} s",
    }
    return _write(
        output,
        {"curves": ("Learning curves", plots.curves({"": history}))},
        title=run.name,
        subtitle=f"Trained on {result['device']}" if result else "Training has not ended yet",
        headlines={name: value for name, value in headlines.items() if value},
        **_details(run, manifest),
    )


def report_sweep(results: Results, name: str, output: Path) -> Path:
    tables.write_files(results, output)
    bests = [(row, row.best or row.outcomes[0]) for row in results.rows if row.outcomes]
    figures, details = {}, {}
    if bests:
        histories = {plots.label(row.setting): best.folder.read_metrics() for row, best in bests}
        figures = {
            "results": ("Scores", plots.sweep_scores(results)),
            "curves": ("Learning curves of each setting's best seed", plots.curves(histories)),
            "comparison": ("Size, time, accuracy and loss", plots.comparison(results)),
        }
        shown = max(bests, key=lambda pair: pair[0].valid.mean if pair[0].valid else 0)[1]
        details = _details(shown.folder, shown.folder.read_manifest())
        details["shown_trial"] = shown.trial.name
    finished = sum(len(row.outcomes) for row in results.rows)
    return _write(
        output,
        figures,
        title=name,
        subtitle=f"A sweep over {', '.join(results.plan.vary) or 'seeds'}: {finished:,} trials",
        table=tables.cells(results),
        absent=results.absent,
        **details,
    )


def _details(run: RunDirectory, manifest: dict[str, Any]) -> dict[str, Any]:
    examples = [example | {"shown": _shown_facts(example)} for example in run.read_examples()]
    return {"examples": examples, "settings": {g: manifest[g] for g in GROUPS if g in manifest}}


def _shown_facts(example: dict[str, Any]) -> list[int]:
    """The facts that hold the answer, and those with the highest gates."""

    def claim(fact: int) -> tuple[bool, float]:
        return fact in example["support"], max(example["attention"][fact], default=0)

    return sorted(sorted(range(len(example["facts"])), key=claim, reverse=True)[:SHOWN_FACTS])


def _write(output: Path, figures: dict[str, tuple[str, Figure]], **content: Any) -> Path:
    images = {}
    for name, (heading, figure) in figures.items():
        plots.save(figure, output / f"{name}.png")
        images[heading] = base64.b64encode((output / f"{name}.png").read_bytes()).decode()
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    html = templates.get_template("report.html").render(images=images, **content)
    with staged(output / "report.html") as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")
    return output / "report.html"


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}%"
