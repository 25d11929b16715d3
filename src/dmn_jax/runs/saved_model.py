"""A trained model with all that answering needs, from a run directory or a bundled reader."""

import dataclasses
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from dmn_jax.answering.confidence import Calibration
from dmn_jax.interface import Variables
from dmn_jax.models.encoders.shortlist import Selector
from dmn_jax.models.flax_model import BuiltIn
from dmn_jax.runs.compatibility import stored_settings
from dmn_jax.runs.directory import RunDirectory, find_run
from dmn_prep.config import FILE_SETTINGS, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.files import digest, intact, staged, write_json
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.vocabulary import load_vocabulary, save_vocabulary

PATHS = (*FILE_SETTINGS, "vectors", "selector")


@dataclasses.dataclass(frozen=True)
class Trained:
    model: BuiltIn
    params: Any
    text: TextConfig
    calibration: Calibration
    manifest: dict[str, Any]
    selector: "Trained | None" = None

    @property
    def variables(self) -> Variables:
        return {"params": self.params, **self.model.frozen()}

    def as_selector(self) -> Selector:
        return Selector(self.model.apply, self.variables)

    @classmethod
    def load(cls, checkpoint: str | Path, pretrained_dir: str | Path = "") -> "Trained":
        run = find_run(checkpoint)
        manifest = run.read_built_in()
        params = _read_params(run)
        vocabulary = load_vocabulary(run.path, pretrained_dir)
        config, text = stored_settings(manifest)
        selector = cls.load(run.selector, pretrained_dir) if config.selector else None
        sizes = Sizes(*manifest.get("sizes", ()))
        model = BuiltIn(config, vocabulary, sizes, selector.as_selector() if selector else None)
        if model.encoder and model.encoder.checksum != manifest["encoder"]:
            raise InputError(f"{run.path}: was trained with another copy of {text.pretrained}")
        return cls(model, params, text, Calibration.load(run.calibration), manifest, selector)

    def fingerprint(self) -> str:
        """Identifies the weights, wherever they were loaded from."""
        flat = flatten_dict(self.params, sep="/")
        return digest([zlib.crc32(flat[name].tobytes()) for name in sorted(flat)])

    def export(self, folder: Path) -> None:
        """Writes a small, inference-only copy: float16 weights, and no paths of this machine."""
        if folder.exists():
            raise InputError(f"{folder}: already exists")
        flat = flatten_dict(self.params, sep="/")
        with staged(folder) as draft:
            draft.mkdir()
            run = RunDirectory(draft)
            np.savez(run.weights, **{name: a.astype(np.float16) for name, a in flat.items()})
            save_vocabulary(self.model.vocabulary, draft, self.model.stores_vectors)
            write_json(run.calibration, vars(self.calibration))
            if self.selector:
                self.selector.export(run.selector)
            manifest = {name: value for name, value in self.manifest.items() if name != "prepared"}
            for group in ("data", "text", "model"):
                settings = manifest[group].items()
                manifest[group] = {k: Path(v).name if k in PATHS else v for k, v in settings}
            write_json(run.manifest, manifest)


def _read_params(run: RunDirectory) -> Any:
    if run.weights.exists():
        with intact(run.weights), np.load(run.weights) as stored:
            flat = {name: stored[name].astype(np.float32) for name in stored}
        return unflatten_dict(flat, sep="/")

    from dmn_jax.runs.checkpoints import Checkpoints  # Orbax is slow to import

    if not run.best.is_dir() or (best := Checkpoints(run.best, read_only=True)).step is None:
        raise InputError(f"{run.path}: has no finished epoch yet; train it further")
    return best.restore()[0]
