"""Sweeps, restarts and reports, with the quickest model there is."""

import csv
import json
import shutil
import statistics
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmn_jax import evaluate, report, sweep, train
from dmn_jax.reports import plots, tables
from dmn_jax.reports.plots import interval
from dmn_jax.reports.tables import records, write_csv
from dmn_jax.runs.sweep_plan import Plan, TrialFolder
from dmn_jax.runs.sweep_results import Results
from dmn_prep.errors import InputError
from samples import CONTRASTS, babi_text

QUICK = ["--experiment=babi_memory_network", "--dataset=stories", "--max_examples=60", "--epochs=2"]
GRID = [*QUICK, "--vary=max_facts=1,8", "--seeds=2", "--workers=2"]
MARKUP = "<img src=x onerror=alert(1)>"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def finish_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("result.json")}


def with_results(folder, plan, scores):
    """A sweep's folder, as if its trials had scored these on validation and test."""
    plan.write(folder)
    for trial, score in zip((t for row in plan.rows() for t in row), scores, strict=True):
        if score:
            best = {"valid_exact_match": score[0], "valid_loss": 1.0}
            (place := TrialFolder(folder, trial)).path.mkdir(parents=True)
            place.result.write_text(
                json.dumps({"best": best, "exact_match": score[1], "parameters": 1})
            )
    return Results.read([folder])


@pytest.fixture(scope="module")
def whole(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps") / "whole"
    return folder, command("dmn_jax.sweep", *GRID, f"--run_dir={folder}").stdout


def test_a_sweep_ends_with_its_table_csv_and_plot(whole):
    folder, table = whole
    for row in rows_of(folder / "results.csv"):
        paths = sorted((folder / f"max_facts={row['max_facts']}").glob("*/result.json"))
        results = [json.loads(path.read_text()) for path in paths]
        assert [result["seed"] for result in results] == [0, 1]
        tests = [result["exact_match"] for result in results]
        assert float(row["test_mean"]) == pytest.approx(statistics.mean(tests), abs=1e-3)
        assert f"{statistics.mean(tests):.1f} ± {statistics.stdev(tests):.1f}" in table
    assert len(rows_of(folder / "trials.csv")) == 4
    assert (folder / "results.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_killed_sweep_repeats_nothing_and_gives_the_same_table(whole, command, tmp_path):
    line = [sys.executable, "-m", "dmn_jax.sweep", *GRID, f"--run_dir={tmp_path}"]
    with subprocess.Popen(line) as process:
        while not (finished := finish_times(tmp_path)):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert len(finished) < 4
    assert command("dmn_jax.sweep", *line[3:]).stdout == whole[1]
    assert finished.items() <= finish_times(tmp_path).items()
    assert (tmp_path / "results.csv").read_text() == (whole[0] / "results.csv").read_text()


def test_shards_divide_the_trials_and_a_report_joins_them(whole, tmp_path, capsys):
    shards = []
    for shard in range(3):
        sweep.main([*GRID, f"--shard={shard}/3", "--dry_run", f"--run_dir={tmp_path / 'none'}"])
        (folder := tmp_path / str(shard)).mkdir()
        shutil.copy(whole[0] / "sweep.json", folder)
        for name in capsys.readouterr().out.split():
            shutil.copytree(whole[0] / name, folder / name)
        shards.append(str(folder))
    assert not (tmp_path / "none").exists()
    assert len(finish_times(tmp_path)) == 4
    report.main(shards[:2])
    assert "\nmax_facts=8/seed=0: missing\n" in capsys.readouterr().out
    assert "max_facts=8/seed=0</b>: missing" in (tmp_path / "0/report.html").read_text()
    report.main(shards)
    assert capsys.readouterr().out.startswith(whole[1])


def test_a_failed_trial_is_named_and_the_rest_go_on(command, tmp_path):
    (tmp_path / "good.txt").write_text(babi_text(30, 0))
    flags = [*QUICK, "--vary=data==1+1.txt,good.txt", "--run_dir=sweep"]
    done = command("dmn_jax.sweep", *flags, status=1, cwd=tmp_path)
    assert "failed, and the sweep goes on" in done.stderr
    for log in (tmp_path / "sweep").rglob("*.log"):
        log.write_bytes(b"\0\xff\n")  # as a power cut may leave it
    done = command("dmn_jax.sweep", *flags, status=1, cwd=tmp_path)
    assert "=1+1.txt: No such file" in done.stdout
    rows = rows_of(tmp_path / "sweep/results.csv")
    assert [(row["data"], row["runs"]) for row in rows] == [("'=1+1.txt", "0"), ("good.txt", "1")]
    (tmp_path / "good.txt").write_text(babi_text(30, 1))
    assert "corpus_hash was" in command("dmn_jax.sweep", *flags, status=2, cwd=tmp_path).stderr


def test_restarts_stop_at_the_first_seed_that_passes(tmp_path, capsys):
    flags = [*QUICK, "--max_facts=8", "--seeds=2", f"--run_dir={tmp_path}"]
    train.main([*flags, "--restart_below=1"])
    assert [path.name for path in tmp_path.glob("*/")] == ["seed=0"]
    train.main(flags)
    capsys.readouterr()
    (row,) = rows_of(tmp_path / "results.csv")
    evaluate.main([f"--checkpoint={tmp_path}", "--split=valid", "--json"])
    scores = [float(trial["valid"]) for trial in rows_of(tmp_path / "trials.csv")]
    assert json.loads(capsys.readouterr().out)["exact_match"] == pytest.approx(max(scores), 1e-3)
    assert (row["runs"], float(row["best_valid"])) == ("2", max(scores))


def test_choices_and_ranks_ignore_the_test_split(tmp_path):
    plan = Plan({"hops": ["1", "2"], "tasks": ["1", "2"]}, range(2), 0)
    scores = [(50, 99), (60, 10), (90, 90), (90, 90), (70, 0), (80, 2), (10, 100), None]
    lines = records(with_results(tmp_path, plan, scores))
    assert [line["rank"] for line in lines[:4]] == [2, 1, 1, 2]
    assert (lines[0]["best_seed"], lines[0]["best_test"], lines[0]["test_mean"]) == (1, 10, 54.5)
    means = [(line["hops"], line["tasks"], line["best_test"], line["runs"]) for line in lines[4:]]
    assert means == [("1", "mean", 50, 4), ("2", "mean", 51, 3)]


def test_seeds_after_a_pass_are_not_missing(tmp_path):
    plan = Plan({"tasks": ["1", "2"]}, range(3), 95)
    results = with_results(tmp_path, plan, [(90, 1), (95, 1), None, (90, 1), None, None])
    assert results.absent == {"tasks=2/seed=1": "missing"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give something to vary"),
        (["--vary=hops"], "write it as"),
        (["--vary=hopz=1"], "not a flag of"),
        (["--vary=run_dir=a,b"], "not a flag of"),
        (["--vary=seed=1,2"], "use --seeds"),
        (["--vary=hops=1", "--vary=hops=2"], "varied twice"),
        (["--model=keras_memnn", "--vary=dropout=0,1"], "must be at least 0 and below 1"),
        (["--vary=hops=1,many"], "many"),
        (["--vary=hops=1..9999", "--seeds=999"], "at most 10,000 trials"),
        (["--vary=hops=1", "--shard=2/2"], "i from 0"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_trial(flags, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sweep.main([*QUICK, *flags, f"--run_dir={tmp_path}"])
    assert not list(tmp_path.iterdir())


def test_another_sweeps_folder_is_never_written(whole):
    folder = f"--run_dir={whole[0]}"
    with pytest.raises(InputError, match="holds a sweep over max_facts"):
        sweep.main([*QUICK, "--vary=hops=1,2", folder])
    with pytest.raises(InputError, match="embedding was 50, now 9"):
        sweep.main([*GRID, "--embedding=9", folder])
    with pytest.raises(InputError, match="holds other files"):
        train.main([*QUICK, folder])
    with pytest.raises(InputError, match="holds several runs; name one"):
        evaluate.main([f"--checkpoint={whole[0]}"])


@given(st.text("=+-@\t\r\n 1.a,\"'", max_size=6))
def test_a_csv_cell_is_never_a_formula(tmp_path_factory, text):
    write_csv(path := tmp_path_factory.getbasetemp() / "cell.csv", [{"a": text, "b": -1.5}])
    ((cell, number),) = (row.values() for row in rows_of(path))
    assert cell in (text, f"'{text}") and number == "-1.5"
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        assert float(cell) <= 0


def test_the_interval_is_wilsons():
    assert interval(10, 100) == pytest.approx((5.52, 17.44), abs=0.01)
    assert interval(100, 20) == pytest.approx((83.89, 100), abs=0.01)


def test_a_runs_report_shows_markup_as_text(quickstart, tab, tmp_path, capsys):
    run = shutil.copytree(quickstart, tmp_path / "run")
    right = json.loads((run / "examples.json").read_text())[0]
    wrong = right | {"exact_match": False, "question": MARKUP, "answer": MARKUP}
    wrong |= {"expected": [MARKUP], "facts": [MARKUP] * 20, "attention": [[0.25, 0.75]] * 20}
    (run / "examples.json").write_text(json.dumps([right, wrong]))
    report.main([str(run), f"--output={tmp_path / 'out'}"])
    assert (tmp_path / "out/curves.png").exists()
    # Moved away from its images, it must still show them.
    tab.goto(shutil.move(tmp_path / "out/report.html", tmp_path / "alone.html").as_uri())
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1300]
    assert tab.locator("article h3").all_inner_texts() == [right["question"], MARKUP]
    gates = tab.locator("article").first.locator(".gate").all_inner_texts()
    assert gates == [f"{100 * gate:.0f}" for fact in right["attention"] for gate in fact]
    assert tab.get_by_text("All 20 facts").is_visible()
    assert min(tab.locator(".gate").evaluate_all(CONTRASTS)) >= 4.5


def test_a_plot_names_no_accuracy_past_100_and_hides_no_equal_seed(whole):
    results = Results.read([whole[0]])
    for outcome in (outcome for row in results.rows for outcome in row.outcomes):
        outcome.result["best"]["valid_exact_match"] = outcome.result["exact_match"] = 100.0
        outcome.result["loss"] = 0.00123
    figure = plots.sweep_scores(results)
    figure.draw_without_rendering()
    dots = [line for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert len({round(dot.get_transform().transform(dot.get_xydata())[0, 0]) for dot in dots}) == 4
    history = [{"epoch": epoch, "train_accuracy": 100.0} for epoch in (1, 2)]
    for axes in (figure.axes[0], plots.curves({"": history}).axes[0]):
        assert max(axes.get_yticks()) == 100
    assert "0.00123" in tables.as_text(results)


def test_a_sweeps_report_has_its_table_and_plots(whole, tab, tmp_path):
    report.main([str(whole[0]), f"--output={tmp_path}"])
    tab.goto((tmp_path / "report.html").as_uri())
    assert tab.locator(".results").inner_text().split() == whole[1].split()
    assert tab.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 3
