"""One device, several devices and several processes train the same model."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dmn_jax import evaluate
from samples import TINY_FLAGS, metrics_of

pytestmark = pytest.mark.slow

# Neither the batch nor the last one, of 10, divides among four devices.
FLAGS = [*TINY_FLAGS, "--dropout=0.1", "--batch_size=18"]
LAYOUTS = {"one device": (1, 1), "four devices": (1, 4), "two processes": (2, 1)}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def launch(command):
    def launch(layout, run, *flags):
        processes, devices = LAYOUTS[layout]
        flags = [*FLAGS, *flags, f"--run_dir={run}", f"--cpu_devices={devices}"]
        if processes > 1:
            flags += [f"--coordinator=127.0.0.1:{free_port()}", f"--processes={processes}"]
        with ThreadPoolExecutor() as pool:
            list(
                pool.map(
                    lambda n: command("dmn_jax.train", *flags, f"--process_id={n}"),
                    range(processes),
                )
            )

    return launch


def test_a_run_moves_between_layouts_with_the_same_losses(launch, tmp_path):
    launch("one device", tmp_path / "unbroken", "--max_steps=28")
    one, four, two = LAYOUTS
    # Every layout hands over to every other, inside an epoch of six steps or at its end.
    for leg, layout in enumerate([one, four, two, one, two, four, one], 1):
        launch(layout, tmp_path / "moved", f"--max_steps={4 * leg}")
    for name in ("train_loss", "valid_loss"):
        moved, unbroken = (metrics_of(tmp_path / run, name) for run in ("moved", "unbroken"))
        assert len(moved) == 5
        assert moved == pytest.approx(unbroken, rel=1e-4)


def test_no_process_is_left_waiting_while_another_scores(tmp_path, capsys):
    """Each question is made slow, and the wait at the exit short, as on a large test split."""
    code = """
import functools, sys, time, jax
from dmn_jax import train
from dmn_jax.answering import engine
start = jax.distributed.initialize
jax.distributed.initialize = functools.partial(start, shutdown_timeout_seconds=6)
decode = engine.decode
engine.decode = lambda *given: (time.sleep(0.05), decode(*given))[1]
train.main(sys.argv[1:])
"""
    flags = [*FLAGS, "--max_steps=4", "--cpu_devices=1", f"--run_dir={tmp_path}", "--processes=2"]
    line = [sys.executable, "-c", code, *flags, f"--coordinator=127.0.0.1:{free_port()}"]
    processes = [subprocess.Popen([*line, f"--process_id={n}"]) for n in range(2)]
    assert [process.wait(400) for process in processes] == [0, 0]
    result = json.loads((tmp_path / "result.json").read_text())
    evaluate.main([f"--checkpoint={tmp_path}", "--json"])
    alone = json.loads(capsys.readouterr().out)
    assert {name: result[name] for name in alone} == pytest.approx(alone, abs=1e-3)
