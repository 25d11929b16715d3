"""A run's folder: what it holds, and the guards that keep one run from overwriting another."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmn_prep.errors import InputError
from dmn_prep.files import intact, read_json, read_versioned, staged, write_json
from dmn_prep.settings import Settings

FORMAT = 1
SWEEP_MANIFEST = "sweep.json"
DEFAULT_READER = "accurate"
BUNDLED = Path(__file__).parents[1] / "bundled"


class RunDirectory:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.manifest = self.path / "run.json"
        self.best = self.path / "best"
        self.latest = self.path / "latest"
        self.weights = self.path / "weights.npz"  # in place of `best`, once exported
        self.selector = self.path / "selector"  # an exported copy of --selector
        self.calibration = self.path / "calibration.json"
        self.metrics = self.path / "metrics.jsonl"
        self.result = self.path / "result.json"
        self.examples = self.path / "examples.json"
        self.events = self.path / "tensorboard"

    @property
    def name(self) -> str:
        """For headings. A seed's number alone would say little."""
        path = self.path.resolve()
        return f"{path.parent.name}, {path.name}" if path.name.startswith("seed=") else path.name

    def read_manifest(self) -> dict[str, Any]:
        if not self.manifest.is_file():
            raise InputError(f"{self.path}: not a run directory (it has no {self.manifest.name})")
        return read_versioned(self.manifest, FORMAT, "data", "text", "training", "data_hash")

    def read_built_in(self) -> dict[str, Any]:
        """The manifest of a run whose model this package can rebuild."""
        if "model" not in (manifest := self.read_manifest()):
            raise InputError(f"{self.path}: was not trained with one of this package's models")
        return manifest

    def write_manifest(self, groups: dict[str, Settings], facts: dict[str, Any]) -> None:
        settings = {name: vars(group) for name, group in groups.items()}
        write_json(self.manifest, {"format": FORMAT, **settings, **facts})

    def read_result(self) -> dict[str, Any]:
        """Empty until training has ended."""
        return read_json(self.result) if self.result.exists() else {}

    def write_result(self, result: dict[str, Any]) -> None:
        """A finished run that is started again is left as it is."""
        if json.dumps(result) != json.dumps(self.read_result()):
            write_json(self.result, result)

    def read_metrics(self) -> list[dict[str, Any]]:
        with intact(self.metrics):
            lines = self.metrics.read_bytes().splitlines() if self.metrics.exists() else []
            return [json.loads(line) for line in lines]

    def read_examples(self) -> list[dict[str, Any]]:
        return read_json(self.examples) if self.examples.exists() else []

    def write_metrics(self, history: list[dict[str, Any]]) -> None:
        with staged(self.metrics) as draft:
            draft.write_text("".join(json.dumps(line) + "\n" for line in history), encoding="utf-8")

    def check_resumable(self, groups: dict[str, Settings], facts: dict[str, Any]) -> None:
        """Refuses a folder that holds anything but this very run, and lists what differs."""
        if not self.manifest.exists():
            check_unused(self.path)
            return
        if self.weights.exists():
            raise InputError(f"{self.path}: an exported reader; train from it with --init_from")
        stored = self.read_manifest()
        before, now = {name: stored.get(name) for name in facts}, dict(facts)
        for name, group in groups.items():
            before |= type(group).from_json(stored.get(name, {})).fixed()
            now |= group.fixed()
        changes = [f"{k} was {before[k]}, now {now[k]}" for k in now if before[k] != now[k]]
        if changes:
            raise InputError(
                f"{self.path}: holds another run ({'; '.join(changes)}); choose another --run_dir"
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            import filelock
        except ImportError:  # a bare machine that has only the training libraries
            yield
            return
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"{self.path}: another process is training here") from None
        with lock:
            yield


def check_unused(folder: Path) -> None:
    # A first start that was killed early leaves only hidden files: the lock or a draft.
    if folder.exists() and any(entry.name[0] != "." for entry in folder.iterdir()):
        raise InputError(f"{folder}: holds other files; choose another --run_dir")


def find_run(checkpoint: str | Path) -> RunDirectory:
    """A run directory, the best of a folder of seeds, or else the bundled reader of that name."""
    bundled = {folder.name: folder for folder in BUNDLED.glob("*/")}
    run = RunDirectory(checkpoint)
    if (run.path / SWEEP_MANIFEST).exists():
        from dmn_jax.runs.sweep_results import Results

        return Results.read([run.path]).best_seed(run.path)
    if not run.manifest.exists() and str(checkpoint) in bundled:
        return RunDirectory(bundled[str(checkpoint)])
    if not run.path.exists():
        names = ", ".join(sorted(bundled))
        raise InputError(f"{checkpoint}: no such run directory, nor a bundled reader ({names})")
    return run
