"""One device, several devices and several processes train the same model."""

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
