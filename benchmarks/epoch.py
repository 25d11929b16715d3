"""Trains two real epochs, and prints the share of the second that was spent in the step.

    python benchmarks/epoch.py --experiment=ds2 [any other flag of train]

The second epoch has nothing left to compile. Its wall time includes making batches, validation and
checkpoints. The time in the step is that of the same calls made on batches that are ready, each
waited for; a sample of them is timed. Memory is the peak without mapped files (Linux only).
"""

import dataclasses
import json
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

import jax

from dmn_jax import runtime
from dmn_jax.hardware.huge_pages import restart_with_huge_pages
from dmn_jax.job import Job, parse_flags
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.training.setting_up import build
from dmn_jax.training.trainer import Trainer
from dmn_prep.prepare import prepare
from dmn_prep.store.prepared import Prepared


def watch_memory(samples: list[float]) -> None:
    while (status := Path("/proc/self/status")).exists():
        samples.append(int(re.findall(r"RssAnon:\s+(\d+)", status.read_text())[0]) / 1024)
        time.sleep(0.05)


def main() -> None:
    job = Job.read(parse_flags(sys.argv[1:]))
    runtime.start(job.devices)
    memory = [0.0]
    threading.Thread(target=watch_memory, args=[memory], daemon=True).start()
    settings, prepared = job.settings, job.options.prepared
    data = Prepared(prepared) if prepared else prepare(settings.data, settings.text)
    assert settings.model
    config = dataclasses.replace(settings.training, epochs=2)
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(build(settings.model, data, None), data, config, RunDirectory(folder))
        trainer.train()
    first, second = (line["seconds"] for line in trainer.progress.history)

    state, seconds, steps, length = trainer.state, 0.0, 0, trainer.feed.steps_an_epoch
    for batches, count in trainer.feed.calls(length, length + min(length, 100)):
        jax.block_until_ready(batches)
        start = time.perf_counter()
        state, _ = jax.block_until_ready(
            trainer.steps(state, trainer.placed_frozen, batches, count, 0)
        )
        seconds, steps = seconds + time.perf_counter() - start, steps + count
    row = {"examples": len(trainer.feed.split), "first_epoch_s": first, "epoch_s": second - first}
    row |= {"step_ms": 1e3 * seconds / steps, "peak_mb": max(memory)}
    row["percent_in_step"] = 100 * seconds / steps * length / (second - first)
    print(json.dumps({name: round(value, 1) for name, value in row.items()}))


if __name__ == "__main__":
    restart_with_huge_pages()
    main()
