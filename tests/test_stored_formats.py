"""What a release stored must open in every later one. Never regenerate `fixtures/format1`."""

import json
import shutil
from pathlib import Path

import pytest

from dmn_jax import InputError, Reader, evaluate, train
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.sweep_plan import Plan
from dmn_prep.store.prepared import Prepared
from samples import metrics_of

FORMAT_1 = Path(__file__).parent / "fixtures/format1"


def test_a_run_of_format_1_gives_its_recorded_answers():
    recorded = json.loads((FORMAT_1 / "answers.json").read_text())
    page = Reader.load(FORMAT_1 / "run").read(recorded["page"])
    for expected in recorded["answers"]:
        answer = page.ask(expected["question"])
        assert (answer.text, answer.start) == (expected["text"], expected["start"])
        assert answer.confidence == pytest.approx(expected["confidence"], abs=1e-3)


def test_it_scores_alike_and_trains_on_with_data_of_format_1(tmp_path, capsys):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    prepared = f"--prepared={FORMAT_1 / 'prepared'}"
    evaluate.main([f"--checkpoint={run}", prepared, "--json"])
    scores, recorded = json.loads(capsys.readouterr().out), RunDirectory(run).read_result()
    assert scores == pytest.approx({name: recorded[name] for name in scores}, abs=1e-3)

    settings = recorded["config"]["model"] | recorded["config"]["training"] | {"epochs": 21}
    losses = metrics_of(run, "train_loss")
    train.main([*(f"--{k}={v}" for k, v in settings.items()), prepared, f"--run_dir={run}"])
    *before, last = metrics_of(run, "train_loss")
    assert before == losses and last < losses[0] / 4


@pytest.mark.parametrize(
    ("name", "read"),
    [("run.json", Reader.load), ("prepared.json", Prepared), ("sweep.json", Plan.read)],
)
def test_a_newer_format_is_refused_by_name(tmp_path, name, read):
    (tmp_path / name).write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match=f"{name}: format 2 is newer than 1; upgrade"):
        read(tmp_path)


def test_a_newer_setting_is_refused_by_name(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    (run / "run.json").write_text((run / "run.json").read_text().replace('"hops"', '"leaps"'))
    with pytest.raises(InputError, match="setting leaps is unknown; upgrade"):
        Reader.load(run)
