"""One device, several devices and several processes train the same model."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from samples import TINY_FLAGS, metrics_of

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


@pytest.fixture(scope="module")
def unbroken(launch, tmp_path_factory):
    run = tmp_path_factory.mktemp("unbroken")
    launch("one device", run, "--epochs=3")
    return run


@pytest.mark.parametrize("first", LAYOUTS)
def test_a_run_moves_between_layouts_with_the_same_losses(first, launch, unbroken, tmp_path):
    launch(first, tmp_path / "start", "--max_steps=8")
    for second in LAYOUTS.keys() - {first}:
        run = shutil.copytree(tmp_path / "start", tmp_path / second)
        launch(second, run, "--epochs=3")
        for name in ("train_loss", "valid_loss"):
            assert metrics_of(run, name) == pytest.approx(metrics_of(unbroken, name), rel=1e-4)
