"""A run's folder: what it holds, and the guards that keep one run from overwriting another."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dmn_jax.config import ModelConfig
from dmn_jax.models.plugins import Plugins
from dmn_jax.runs.settings import RunSettings, differences
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.files import intact, read_json, read_versioned, staged, write_json
from dmn_prep.store.overlap import Fingerprints, fingerprints
from dmn_prep.store.prepared import Prepared

FORMAT, EXPORT_FORMAT = 1, 2  # an export of format 1 has its weights in NumPy's form
SWEEP_MANIFEST = "sweep.json"


class RunDirectory:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.manifest = self.path / "run.json"
        self.best = self.path / "best"
        self.latest = self.path / "latest"
        self.weights = self.path / "model.safetensors"  # in place of `best`, once exported
        self.weights_of_format_1 = self.path / "weights.npz"
        self.card = self.path / "README.md"
        self.selector = self.path / "selector"  # an exported copy of --selector
        self.calibration = self.path / "calibration.json"
        self.trained_on = self.path / "trained_on.npz"
        self.metrics = self.path / "metrics.jsonl"
        self.result = self.path / "result.json"
        self.examples = self.path / "examples.json"
        self.events = self.path / "tensorboard"

    @property
    def name(self) -> str:
        """For headings. A seed's number alone would say little."""
        path = self.path.resolve()
        if path.parent.name == "snapshots":  # the hub's cache has it as models--OWNER--NAME
            return path.parents[1].name.rpartition("--")[2]
        return f"{path.parent.name}, {path.name}" if path.name.startswith("seed=") else path.name

    @property
    def is_export(self) -> bool:
        return self.weights.exists() or self.weights_of_format_1.exists()

    def read_manifest(self) -> dict[str, Any]:
        if not self.manifest.is_file():
            raise InputError(f"{self.path}: not a run directory (it has no {self.manifest.name})")
        return read_versioned(self.manifest, EXPORT_FORMAT, "data", "text", "training", "data_hash")

    def read_model(self, plugins: Plugins = ()) -> tuple[ModelConfig, TextConfig]:
        """The settings that its model is rebuilt from."""
        manifest = self.read_manifest()
        try:
            settings = RunSettings.from_json(manifest, plugins)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        if not settings.model:
            advice = "only one that was trained from a ModelConfig can be loaded"
            raise InputError(f"{self.path}: its model was built in Python; {advice}")
        return settings.model, settings.text

    def write_manifest(self, settings: RunSettings, facts: dict[str, Any]) -> None:
        write_json(self.manifest, {"format": FORMAT, **settings.to_json(), **facts})

    def read_trained_on(self) -> Fingerprints:
        """Empty if neither the run nor its prepared data can tell."""
        if self.trained_on.exists():
            with intact(self.trained_on), np.load(self.trained_on) as stored:
                return stored["hashes"]
        manifest = self.read_manifest()
        with contextlib.suppress(InputError):
            if (data := Prepared(manifest.get("prepared", self.path))).hash == manifest[
                "data_hash"
            ]:
                return fingerprints(data.split("train").corpus())
        return np.zeros(0, np.uint64)

    def write_trained_on(self, hashes: Fingerprints) -> None:
        with staged(self.trained_on) as draft, draft.open("wb") as file:
            np.savez(file, hashes=hashes)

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

    def check_resumable(self, settings: RunSettings, facts: dict[str, Any]) -> None:
        """Refuses a folder that holds anything but this very run, and lists what differs."""
        if not self.manifest.exists():
            check_unused(self.path)
            return
        if self.is_export:
            raise InputError(f"{self.path}: an exported reader; train from it with --init_from")
        stored = self.read_manifest()
        changes = differences(stored, facts) + settings.changes_from(stored)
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


def merit(metrics: dict[str, float]) -> tuple[float, float]:
    """Orders epochs, seeds and trials, by validation alone."""
    return metrics["valid_exact_match"], -metrics["valid_loss"]
