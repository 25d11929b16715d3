"""Learning curves, a sweep's scores with their spread, and bars that compare its settings."""

import collections
import math
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from dmn_jax.answering.display import plain
from dmn_jax.runs.sweep_results import Results, Row
from dmn_prep.files import staged

COLOURS = ["#2563b0", "#d9730d", "#2e8b63", "#b83a5e", "#7553b8", "#8a6a3f", "#1698ad", "#6b7280"]
MAX_LEGEND, MAX_LABEL = 20, 32
DOT, DOTS_WIDTH = 5, 30  # points
Z_95 = 1.96

styled = matplotlib.rc_context(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#9aa1ab",
        "axes.grid": True,
        "axes.grid.axis": "y",
        "axes.axisbelow": True,
        "axes.titlelocation": "left",
        "axes.titlesize": 11,
        "grid.color": "#e7e9ed",
        "legend.frameon": False,
        "text.parse_math": False,  # a flag's value may hold dollar signs
    }
)


@styled
def save(figure: Figure, path: Path) -> None:
    with staged(path) as draft:
        figure.savefig(draft, format="png", dpi=130)


@styled
def curves(histories: dict[str, list[dict[str, Any]]]) -> Figure:
    """Accuracy and loss by epoch: one run's two splits together, or several runs split by split."""
    is_single = len(histories) == 1
    figure = Figure((10, 3.6 if is_single else 6.4), layout="constrained")
    grid = figure.subplots(1 if is_single else 2, 2, squeeze=False)
    splits = {
        "training": ("train_accuracy", "train_loss"),
        "validation": ("valid_exact_match", "valid_loss"),
    }
    for row, (split, keys) in enumerate(splits.items()):
        panels = zip(grid[0 if is_single else row], keys, ("accuracy, %", "loss"), strict=True)
        for axes, key, title in panels:
            for number, (name, history) in enumerate(histories.items()):
                if points := [(line["epoch"], line[key]) for line in history if key in line]:
                    style = _line_style(row if is_single else number, len(points))
                    axes.plot(
                        *zip(*points, strict=True), label=split if is_single else name, **style
                    )
            axes.set(
                title=(title if is_single else f"{split} {title}").capitalize(), xlabel="epoch"
            )
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for axes in grid[:, 0]:
        _keep_to_percent(axes)
    if len(histories) <= MAX_LEGEND:
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return figure


@styled
def sweep_scores(results: Results) -> Figure:
    """Each seed as a dot. Bars are the spread over seeds or, for one seed, its sampling error."""
    across, values, series = _layout(results)
    splits = [s for s in ("valid", "test") if any(getattr(row, s) for row in results.rows)]
    is_wide = len(values) > 10
    shape = (max(len(splits), 1), 1) if is_wide else (1, max(len(splits), 1))
    figure = Figure((10, 0.5 + 3.2 * shape[0]), layout="constrained")
    panels = figure.subplots(*shape, squeeze=False, sharey=True).ravel()
    for axes, split in zip(panels, splits, strict=False):
        for number, (name, rows) in enumerate(series.items()):
            shift = 0.5 * ((number + 0.5) / len(series) - 0.5)
            for place, row in enumerate(rows):
                _draw_spread(axes, place + shift, row, split, COLOURS[number % len(COLOURS)], name)
        axes.set_title(f"{'Validation' if split == 'valid' else 'Test'} exact match, %")
        _name_places(axes, across, values)
    _keep_to_percent(panels[0])
    _add_legend(figure, panels[0])
    note = "Dots are seeds. Bars: ± 1 standard deviation over seeds; for one seed, a 95% interval."
    figure.supxlabel(note, size=9, color="#5b6470")
    return figure


@styled
def comparison(results: Results) -> Figure:
    """The MemNN paper's four bar charts, each a mean over seeds."""
    across, values, series = _layout(results)
    is_tested = any(row.test for row in results.rows)
    measures: dict[str, Any] = {
        "Parameters": lambda row: row.mean_of("parameters"),
        "Training time, s": lambda row: row.mean_of("wall_seconds"),
        "Test exact match, %": lambda row: row.mean_of("exact_match"),
        "Test loss": lambda row: row.mean_of("loss"),
    }
    shown = list(measures.items())[: 4 if is_tested else 2]
    figure = Figure((10, 1.6 * len(shown)), layout="constrained")
    panels, width = figure.subplots(len(shown) // 2, 2, squeeze=False).ravel(), 0.8 / len(series)
    for axes, (title, measure) in zip(panels, shown, strict=True):
        for number, (name, rows) in enumerate(series.items()):
            places = [place - 0.4 + (number + 0.5) * width for place in range(len(rows))]
            heights = [measure(row) or 0 for row in rows]
            axes.bar(places, heights, width, color=COLOURS[number % len(COLOURS)], label=name)
        axes.set_title(title)
        _name_places(axes, across, values)
    _add_legend(figure, panels[0])
    return figure


def interval(percent: float, questions: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of questions, which holds near 0 and 100 too."""
    p, z2 = percent / 100, Z_95**2 / questions
    half = math.sqrt(z2 * p * (1 - p) + z2**2 / 4)
    return 100 * (p + z2 / 2 - half) / (1 + z2), 100 * (p + z2 / 2 + half) / (1 + z2)


def label(setting: dict[str, str]) -> str:
    return ", ".join(f"{name} {_short(value)}" for name, value in setting.items())


def _layout(results: Results) -> tuple[str, list[str], dict[str, list[Row]]]:
    """The flag with the most values runs along the axis, and the others make the series."""
    vary = results.plan.vary
    across = max(vary, key=lambda name: len(vary[name]), default="")
    series = collections.defaultdict(list)
    for row in results.rows:
        series[label({k: v for k, v in row.setting.items() if k != across})].append(row)
    return across, vary.get(across, [""]), series


def _draw_spread(axes: Axes, place: float, row: Row, split: str, colour: str, name: str) -> None:
    if not (spread := getattr(row, split)):
        return
    scored = [outcome for outcome in row.outcomes if getattr(outcome, split) is not None]
    if spread.deviation is None:
        questions = scored[0].result["valid_examples" if split == "valid" else "examples"]
        low, high = interval(spread.mean, questions)
    else:
        low, high = max(spread.mean - spread.deviation, 0), min(spread.mean + spread.deviation, 100)
    axes.plot(
        [place] * 2, [low, high], color=colour, linewidth=7, alpha=0.25, solid_capstyle="butt"
    )
    axes.plot(place, spread.mean, "_", color=colour, markersize=16, markeredgewidth=2)
    scores = [getattr(outcome, split) for outcome in scored]
    for score, count in collections.Counter(scores).items():  # equal scores stand side by side
        for number in range(count):
            points = min(DOT + 1, DOTS_WIDTH / count) * (number - (count - 1) / 2)
            beside = offset_copy(axes.transData, axes.get_figure(), points, units="points")  # type: ignore[arg-type]
            style: dict[str, Any] = {"color": colour, "markersize": DOT, "markeredgecolor": "white"}
            axes.plot(place, score, "o", label=name, transform=beside, **style)


def _keep_to_percent(axes: Axes) -> None:
    """The axis keeps its margin, so that a dot at 100 is whole, but names nothing beyond."""
    low, high = axes.get_ylim()
    axes.set_yticks([tick for tick in axes.get_yticks() if max(low, 0) <= tick <= min(high, 100)])


def _name_places(axes: Axes, across: str, values: list[str]) -> None:
    names = [_short(value) for value in values]
    tilt: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(names)) > 44 else {}
    axes.set_xticks(range(len(names)), names, size=9, **tilt)
    axes.set(xlabel=across, xlim=(-0.6, len(names) - 0.4))


def _add_legend(figure: Figure, axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    if 1 < len(named := dict(zip(names, handles, strict=True))) <= MAX_LEGEND:
        figure.legend(list(named.values()), list(named), loc="outside right upper")


def _line_style(number: int, points: int) -> dict[str, Any]:
    lap, colour = divmod(number, len(COLOURS))
    dashes = ("-", "--", ":")[lap % 3]
    return {"color": COLOURS[colour], "linestyle": dashes, "marker": "." if points < 20 else ""}


def _short(value: str) -> str:
    """A long value is usually a path, whose end tells most."""
    return plain(value if len(value) <= MAX_LABEL else "…" + value[1 - MAX_LABEL :])
