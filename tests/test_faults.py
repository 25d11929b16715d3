"""Kills, full disks, damage and rivals: none may cost the last good checkpoint."""

import json
import multiprocessing
import random
import re
import shutil
import signal
import subprocess
import sys
import time
import types
from pathlib import Path

import filelock
import numpy as np
import pytest

from dmn_jax import InputError, Reader, train
from dmn_jax.answering.confidence import calibrate
from dmn_jax.runs.calibration import Calibration
from dmn_jax.runs.checkpoints import Checkpoints
from dmn_jax.scoring.evaluation import guess_split
from dmn_jax.training.trainer import Trainer
from dmn_prep.files import making
from dmn_prep.store.prepared import Prepared
from samples import TINY_FLAGS, assert_same_end, metrics_of, town_rows, write_rows

TINY = [*TINY_FLAGS, "--dropout=0.1", "--batch_size=16"]
KILLS = 20


def saved_steps(run, folder="latest"):
    return sorted(int(path.name) for path in (run / folder).glob("*") if path.name.isdigit())


def wait_until(has_happened, process):
    deadline = time.monotonic() + 240
    while not has_happened():
        assert process.is_alive() and time.monotonic() < deadline
        time.sleep(0.001)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    run = tmp_path_factory.mktemp("faults") / "run"
    train.main([*TINY, "--epochs=2", f"--run_dir={run}"])
    return run


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.mark.slow
def test_twenty_kills_end_with_the_weights_of_an_unbroken_run(tmp_path):
    # A fork server imports JAX once, which leaves the time for training.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["dmn_jax.experiment", "dmn_jax.train", "dmn_prep.prepare"])

    def start(folder, epochs):
        flags = [*TINY, "--checkpoint_seconds=0", f"--epochs={epochs}", f"--run_dir={folder}"]
        process = context.Process(target=train.main, args=[flags], daemon=True)
        process.start()
        return process

    run, rng, cut_saves = tmp_path / "run", random.Random(0), 0
    for kill in range(KILLS):
        process, before = start(run, 9999), saved_steps(run)[-1:]
        if kill % 4:  # the others die while starting or resuming
            wait_until(lambda before=before: saved_steps(run)[-1:] > before, process)
        time.sleep(rng.uniform(0, 0.1 if kill % 4 else 1))
        if kill % 4 == 1:
            wait_until(lambda: any((run / "latest").glob("*tmp*")), process)
        process.kill()
        process.join()
        assert process.exitcode == -9
        cut_saves += any(run.glob("*/*tmp*"))
    assert cut_saves

    epochs = len(metrics_of(run, "epoch")) + 1
    for process in [start(folder, epochs) for folder in (run, tmp_path / "unbroken")]:
        process.join()
        assert process.exitcode == 0
    assert_same_end(run, tmp_path / "unbroken")
    assert not list(run.glob("*/*tmp*"))


@pytest.mark.slow
def test_a_full_disk_keeps_the_last_checkpoint(run, tmp_path, monkeypatch):
    """A limit on the size of files fails writes as a full disk does."""
    code = "import resource, sys; from dmn_jax import train; from dmn_prep import cli\n"
    code += "resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)); cli.run(train.main)"
    flags, before = [*TINY, "--epochs=3", f"--run_dir={run}"], saved_steps(run)
    done = subprocess.run(
        [sys.executable, "-B", "-c", code, *flags], capture_output=True, text=True
    )
    assert done.returncode == 2 and "cannot save (File too large)" in done.stderr
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(shutil, "disk_usage", lambda path: types.SimpleNamespace(free=4096))
        train.main(flags)
    assert saved_steps(run) == before
    Reader.load(run)
    for folder in (run, tmp_path / "unbroken"):
        train.main([*flags, f"--run_dir={folder}"])
    assert_same_end(run, tmp_path / "unbroken")


def test_damage_to_any_file_is_named_or_harmless(trained, tmp_path):
    def load(run):
        reader = Reader.load(run)
        return reader.saved.fingerprint(), reader.saved.calibration

    expected = load(trained)
    files = [p for p in sorted(trained.rglob("*")) if p.is_file() and "latest" not in p.parts]
    named = 0
    for number, file in enumerate(files):
        run = shutil.copytree(trained, tmp_path / str(number))
        content = file.read_bytes()
        (run / file.relative_to(trained)).write_bytes(content[: len(content) // 2])
        try:
            assert load(run) == expected
        except InputError as error:
            place = run / file.relative_to(trained).parts[0]
            assert re.match(rf"{re.escape(str(place))}\S*: damaged", str(error))
            named += 1
    assert named >= 5


def test_one_changed_byte_in_a_checkpoint_is_noticed(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    checkpoints.save(1, {"w": np.random.default_rng(0).integers(0, 256, 50_000, np.uint8)}, {})
    checkpoints.close()
    largest = max(tmp_path.rglob("*"), key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 1
    largest.write_bytes(content)
    with pytest.raises(InputError, match="1: damaged checkpoint"):
        Checkpoints(tmp_path, read_only=True).restore()


@pytest.mark.parametrize("folder", ["best", "latest"])
def test_training_goes_on_once_a_damaged_checkpoint_is_deleted(run, folder):
    flags, (step,) = [*TINY, "--epochs=2", f"--run_dir={run}"], saved_steps(run, folder)
    shutil.rmtree(run / folder / str(step) / "arrays")
    with pytest.raises(InputError, match=f"{folder}.{step}: damaged checkpoint.*delete it"):
        train.main(flags)
    shutil.rmtree(run / folder / str(step))
    train.main(flags)
    assert [json.loads((run / "result.json").read_text())["best"]["step"]] == saved_steps(
        run, "best"
    )


@pytest.mark.parametrize("steps", [3, 14])
def test_a_fresh_start_that_ends_no_later_saves_the_weights_it_reports(tmp_path, steps):
    run, other = tmp_path / "run", tmp_path / "other"
    flags = [*TINY, "--keep=last", "--epochs=2"]
    train.main([*flags, f"--run_dir={run}"])
    shutil.rmtree(run / "latest")
    for folder in (run, other):
        train.main([*flags, f"--max_steps={steps}", f"--run_dir={folder}"])
    assert json.loads((run / "result.json").read_text())["best"]["step"] == steps
    assert_same_end(run, other)


@pytest.mark.parametrize("keep", ["best", "last"])
def test_weights_in_use_always_have_their_calibration(
    pointer, pretrained_dir, tmp_path, monkeypatch, keep
):
    """A finished fine-tune is extended and stopped: with its old weights, or with new ones."""
    run, rows = tmp_path / "run", town_rows(90, seed=3)
    flags = [f"--init_from={pointer}", f"--pretrained_dir={pretrained_dir}", f"--keep={keep}"]
    flags += [f"--data={write_rows(tmp_path / 'train.jsonl', rows[:30])}", f"--run_dir={run}"]
    flags += [f"--valid_data={write_rows(tmp_path / 'valid.jsonl', rows[300:])}"]
    train.main([*flags, "--epochs=1"])
    end_epoch = Trainer._end_epoch

    def end_and_stop(trainer, epoch):
        end_epoch(trainer, epoch)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Trainer, "_end_epoch", end_and_stop)
    with pytest.raises(KeyboardInterrupt):
        train.main([*flags, "--epochs=9"])
    reader = Reader.load(run, pretrained_dir)
    probes = Prepared(reader.saved.run.read_manifest()["prepared"]).split("probes")
    fitted = calibrate(probes, guess_split(reader.engine, probes))
    reader.saved.export(tmp_path / "small")
    assert fitted.threshold > 0 and not (run / "result.json").exists()
    assert reader.saved.calibration == fitted == Calibration.read(run / "calibration.json")
    assert Reader.load(tmp_path / "small", pretrained_dir).saved.calibration == fitted


def test_a_run_that_lost_its_calibration_says_so_and_gets_one_again(tmp_path, capsys):
    fixture = Path(__file__).parent / "fixtures/format1"
    run = shutil.copytree(fixture / "run", tmp_path / "run")
    config = json.loads((run / "result.json").read_text())["config"]
    (run / "calibration.json").unlink()
    before = Reader.load(run).saved.fingerprint()
    assert "has no calibration" in capsys.readouterr().err
    flags = [f"--{k}={v}" for k, v in (config["model"] | config["training"]).items()]
    train.main([*flags, f"--prepared={fixture / 'prepared'}", f"--run_dir={run}"])
    assert Reader.load(run).saved.fingerprint() == before
    assert "has no calibration" not in capsys.readouterr().err


def test_two_processes_cannot_write_one_run(run):
    with filelock.FileLock(run / ".lock"), pytest.raises(InputError, match="another process"):
        train.main([*TINY, "--epochs=3", f"--run_dir={run}"])
    assert metrics_of(run, "epoch") == [1, 2]


def test_two_processes_may_prepare_the_same_data(tmp_path, monkeypatch):
    monkeypatch.setenv("DMN_CACHE_DIR", str(tmp_path / "cache"))
    flags = [f"--data={write_rows(tmp_path / 'towns.jsonl', town_rows(300))}"]
    line = [sys.executable, "-m", "dmn_prep", *flags, "--tokens=words", "--vectors=none"]
    processes = [subprocess.Popen(line, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    first, second = (process.communicate()[0] for process in processes)
    assert first == second and first.startswith("train: 1,440 questions")
    assert len(list((tmp_path / "cache/prepared").glob("[!.]*"))) == 1


def test_what_a_killed_preparation_left_is_cleared(tmp_path):
    (tmp_path / ".data.0123.part").mkdir()
    with making(tmp_path / "data") as is_missing:
        assert is_missing and not list(tmp_path.glob("*.part"))
