"""Runs trials side by side, each in a process and on cores of its own.

Small recurrent models gain little from a second core, so a core a trial is the fastest way through
a sweep. And a trial that crashes or runs out of memory takes no other with it.
"""

import importlib.metadata
import importlib.util
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
from typing import Any, NamedTuple

from dmn_jax.hardware.cores import usable_cores
from dmn_jax.hardware.gpus import VISIBLE, take_memory_as_needed, usable_gpus
from dmn_jax.job import Job, parse_flags
from dmn_jax.runs.sweep_plan import TrialFolder
from dmn_jax.sweeps.config import Grid, Seeds
from dmn_prep import cli

MAX_DEFAULT_WORKERS = 8  # each holds its own model
PRELOADED = ["dmn_jax.experiment", "dmn_prep.prepare"]


class Place(NamedTuple):
    cores: list[int]
    gpu: str  # empty if there is none to choose


class Running(NamedTuple):
    process: Any
    place: Place
    folder: TrialFolder
    tag: Any


class Workers:
    def __init__(self, count: int, most_at_once: int) -> None:
        """A `count` of 0 is decided from the machine."""
        cores, gpus = usable_cores(), (usable_gpus() or [""]) if _has_accelerator() else []
        count = count or len(gpus) or min(len(cores), MAX_DEFAULT_WORKERS)
        count = max(min(count, most_at_once), 1)
        size = len(cores) // count
        self.idle = [
            Place(cores[n * size : (n + 1) * size] or cores, gpus[n % len(gpus)] if gpus else "")
            for n in range(count)
        ]
        self.running: dict[int, Running] = {}
        # A fork server imports JAX once for all trials. Windows has none.
        can_fork = "forkserver" in multiprocessing.get_all_start_methods()
        self.context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
        self.context.set_forkserver_preload(PRELOADED)

    def start(self, argv: list[str], folder: TrialFolder, tag: Any) -> None:
        folder.log.parent.mkdir(parents=True, exist_ok=True)
        folder.failure.unlink(missing_ok=True)
        place = self.idle.pop()
        process = self.context.Process(target=_work, args=(argv, folder, place))
        process.start()
        self.running[process.sentinel] = Running(process, place, folder, tag)

    def wait(self) -> tuple[Any, str]:
        """Waits for a trial to end. Returns its tag and, if it failed, why."""
        sentinel: Any = multiprocessing.connection.wait(self.running)[0]
        process, place, folder, tag = self.running.pop(sentinel)
        process.join()
        self.idle.append(place)
        if not process.exitcode:
            return tag, ""
        cause = f"killed by signal {-process.exitcode}"
        if process.exitcode > 0:
            log = folder.log.read_bytes() if folder.log.exists() else b""
            printed = log.decode(errors="replace").splitlines()
            cause = [f"exit status {process.exitcode}", *printed][-1].removeprefix("error: ")
        folder.failure.write_text(cause, encoding="utf-8")
        return tag, cause

    def close(self) -> None:
        """Asks the trials that are still running to save and stop."""
        for running in self.running.values():
            running.process.terminate()
        for running in self.running.values():
            running.process.join()


def _work(argv: list[str], folder: TrialFolder, place: Place) -> None:
    if hasattr(os, "setpgrp"):  # Ctrl-C reaches the sweep alone, which passes it on once
        os.setpgrp()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, place.cores)
    if place.gpu:
        os.environ[VISIBLE] = place.gpu
    take_memory_as_needed()
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    with folder.log.open("a") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    # Flags, not a Job, cross to this process: it has to load any plug-ins for itself.
    cli.run(lambda _: Job.read(parse_flags(argv, None, Grid, Seeds), folder).run(folder))


def _end_with_the_sweep() -> None:
    """If the sweep is killed, an orphan would keep its trial locked against the next attempt."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(128 + signal.SIGTERM)


def _has_accelerator() -> bool:
    """Told from what is installed: asking JAX would claim the device's memory."""
    plugins = importlib.metadata.entry_points(group="jax_plugins")
    is_installed = bool(plugins or importlib.util.find_spec("libtpu"))
    return is_installed and os.environ.get("JAX_PLATFORMS") != "cpu"
