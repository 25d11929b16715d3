"""What a release stored must open in every later one. Never regenerate `fixtures/format1`."""

import dataclasses
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from dmn_jax import InputError, Reader, evaluate, sweep, train
from dmn_jax.answering.engine import standard_plan
from dmn_jax.job import setting_groups
from dmn_jax.models.readers.config import SpanConfig
from dmn_jax.runs import migrations
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.settings import RunSettings
from dmn_jax.runs.sweep_plan import Plan
from dmn_prep.config import TextConfig
from dmn_prep.settings import settings_of
from dmn_prep.store.prepared import Prepared
from samples import metrics_of

FORMAT_1 = Path(__file__).parent / "fixtures/format1"
FAMILIES = json.loads((FORMAT_1 / "families.json").read_text())
RUNS = ["paper", "babi", "pointer", "encoder"]


def test_a_run_of_format_1_gives_its_recorded_answers():
    recorded = json.loads((FORMAT_1 / "answers.json").read_text())
    page = Reader.load(FORMAT_1 / "run").read(recorded["page"])
    for expected in recorded["answers"]:
        answer = page.ask(expected["question"])
        assert (answer.text, answer.start) == (expected["text"], expected["start"])
        assert answer.confidence == pytest.approx(expected["confidence"], abs=1e-3)


@pytest.mark.slow
def test_it_scores_alike_and_trains_on_with_data_of_format_1(tmp_path, capsys):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    prepared = f"--prepared={FORMAT_1 / 'prepared'}"
    evaluate.main([f"--checkpoint={run}", prepared, "--json"])
    scores, recorded = json.loads(capsys.readouterr().out), RunDirectory(run).read_result()
    assert len(shared := scores.keys() & recorded.keys()) == 7
    assert {n: scores[n] for n in shared} == pytest.approx(
        {n: recorded[n] for n in shared}, abs=1e-3
    )

    settings = recorded["config"]["model"] | recorded["config"]["training"] | {"epochs": 21}
    losses = metrics_of(run, "train_loss")
    train.main([*(f"--{k}={v}" for k, v in settings.items()), prepared, f"--run_dir={run}"])
    *before, last = metrics_of(run, "train_loss")
    assert before == losses and last < losses[0] / 4


@pytest.fixture
def families(tmp_path, monkeypatch):
    """A run of each kind with its prepared data, an export, a sweep, and stand-in encoders."""
    with tarfile.open(FORMAT_1 / "families.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (path := tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path)


def assert_answers_as_recorded(folder, text, recorded):
    page = Reader.load(folder, "pretrained").read(text)
    for expected in recorded:
        answer = page.ask(expected["question"], threshold=0)
        assert (answer.text, answer.start) == (expected["text"], expected["start"])
        assert answer.confidence == pytest.approx(expected["confidence"], abs=1e-4)


@pytest.mark.parametrize("name", [*RUNS, "export"])
def test_every_family_answers_as_it_did(families, name):
    assert_answers_as_recorded(name, FAMILIES[name]["page"], FAMILIES[name]["answers"])


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_every_family_scores_and_resumes_as_it_did(families, name, capsys):
    """Both on the arrays that the release prepared, and on those made again from the files."""
    recorded, local = FAMILIES[name], "--pretrained_dir=pretrained"
    for number, data in enumerate([[f"--prepared=prepared/{name}"], []]):
        run = shutil.copytree(name, f"copy{number}")
        evaluate.main([f"--checkpoint={run}", local, "--json", *data])
        scores = json.loads(capsys.readouterr().out)
        assert {n: scores[n] for n in recorded["scores"]} == pytest.approx(
            recorded["scores"], abs=1e-3
        )
        train.main([*recorded["flags"], *data, "--epochs=7", f"--run_dir={run}"])
        *_, line = RunDirectory(run).read_metrics()
        assert line == pytest.approx(recorded["next_epoch"] | {"seconds": line["seconds"]}, 1e-3)
        capsys.readouterr()


@pytest.mark.slow
def test_a_sweep_answers_reports_and_goes_on_as_it_did(families, capsys):
    recorded = FAMILIES["sweep"]
    for model, answers in recorded["answers"].items():
        assert_answers_as_recorded(f"sweep/model={model}/seed=0", recorded["page"], answers)
    for path in Path("sweep").rglob("result.json"):  # the fixture holds no absolute path
        path.write_text(
            path.read_text().replace('"lists.txt"', json.dumps(f"{Path.cwd() / 'lists.txt'}"))
        )
    flags = [*recorded["flags"], "--run_dir=sweep", "--workers=2"]
    sweep.main([*flags, "--dry_run"])
    assert capsys.readouterr().out.count("(finished)") == 3
    sweep.main(flags)
    assert capsys.readouterr().out == recorded["table"]
    sweep.main([*flags, "--epochs=3"])
    assert capsys.readouterr().out == recorded["table_after_3_epochs"]


def test_a_missing_setting_gets_the_value_it_had_then(monkeypatch):
    stored = RunDirectory(FORMAT_1 / "run").read_manifest()
    expected = RunSettings.from_json(stored)
    for group, name, kind in [
        ("text", "max_words", TextConfig),
        ("model", "max_answer", SpanConfig),
    ]:
        del stored[group][name]
        defaults = [
            7 if field.name == name else field.default for field in dataclasses.fields(kind)
        ]
        monkeypatch.setattr(kind.__init__, "__defaults__", tuple(defaults))
        assert getattr(kind(), name) == 7
    assert RunSettings.from_json(stored) == expected and not expected.changes_from(stored)


def test_every_setting_has_a_value_for_runs_that_lack_it():
    tabled = {name for table in migrations.GROUPS.values() for name in table}
    assert {field.name for group in setting_groups([]) for field in settings_of(group)} <= tabled


@pytest.mark.parametrize(
    ("name", "read"),
    [("run.json", Reader.load), ("prepared.json", Prepared), ("sweep.json", Plan.read)],
)
def test_a_newer_format_is_refused_by_name(tmp_path, name, read):
    (tmp_path / name).write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match=f"{name}: format 3 is newer than [12]; upgrade"):
        read(tmp_path)


def test_a_newer_setting_is_refused_by_name(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    (run / "run.json").write_text((run / "run.json").read_text().replace('"hops"', '"leaps"'))
    with pytest.raises(InputError, match="setting leaps is unknown; upgrade"):
        Reader.load(run)


@pytest.mark.parametrize("name", RUNS)
def test_scrambled_targets_change_no_prediction(families, name):
    reader, split = Reader.load(name, "pretrained"), Prepared(f"prepared/{name}").split("test")
    rng, examples = np.random.default_rng(0), split.examples
    scrambled = {
        field: rng.integers(-1, 4, getattr(examples, field).shape, np.int32)
        for field in ("answer", "span", "support")
    }
    plan = standard_plan(examples, reader.saved.text)
    honest, misled = (
        reader.engine.guesses(dataclasses.replace(split, examples=given), plan).values()
        for given in (examples, examples._replace(**scrambled))
    )
    assert [guess.loss for guess in honest] != [guess.loss for guess in misled]
    for one, other in zip(honest, misled, strict=True):
        assert one.candidates == other.candidates
        np.testing.assert_array_equal(one.attention, other.attention)
