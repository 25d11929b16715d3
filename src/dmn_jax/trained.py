"""A trained model with all that answering needs, from a run directory or a bundled reader."""

import dataclasses
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from dmn_jax.calibration import Calibration
from dmn_jax.config import ModelConfig
from dmn_jax.interface import Variables
from dmn_jax.model import BuiltIn
from dmn_jax.run_directory import RunDirectory, find_run
from dmn_prep.config import FILE_SETTINGS, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.files import digest, staged, write_json
from dmn_prep.prepared import Sizes
from dmn_prep.vocabulary import load_vocabulary, save_vocabulary


@dataclasses.dataclass(frozen=True)
class Trained:
    model: BuiltIn
    params: Any
    text: TextConfig
    calibration: Calibration
    manifest: dict[str, Any]

    @property
    def variables(self) -> Variables:
        return {"params": self.params, **self.model.frozen()}

    @classmethod
    def load(cls, checkpoint: str | Path, pretrained_dir: str | Path = "") -> "Trained":
        run = find_run(checkpoint)
        manifest = run.read_manifest()
        if "model" not in manifest:
            raise InputError(f"{run.path}: was not trained with one of this package's models")
        params = _read_params(run)
        vocabulary = load_vocabulary(run.path, pretrained_dir)
        config = ModelConfig.from_json(manifest["model"])
        text = TextConfig.from_json(manifest["text"])
        model = BuiltIn(config, vocabulary, Sizes(*manifest.get("sizes", ())))
        if model.encoder and model.encoder.checksum != manifest["encoder"]:
            raise InputError(f"{run.path}: was trained with another copy of {text.pretrained}")
        return cls(model, params, text, Calibration.load(run.calibration), manifest)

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
            manifest = {name: value for name, value in self.manifest.items() if name != "prepared"}
            for group, names in (("data", FILE_SETTINGS), ("text", ("vectors",))):
                manifest[group] = manifest[group] | {
                    n: Path(manifest[group][n]).name for n in names
                }
            write_json(run.manifest, manifest)


def _read_params(run: RunDirectory) -> Any:
    if run.weights.exists():
        try:
            with np.load(run.weights) as stored:
                flat = {name: stored[name].astype(np.float32) for name in stored}
        except (zipfile.BadZipFile, ValueError, EOFError):
            raise InputError(f"{run.weights}: damaged") from None
        return unflatten_dict(flat, sep="/")

    from dmn_jax.checkpoints import Checkpoints  # Orbax is slow to import

    if not run.best.is_dir() or (best := Checkpoints(run.best, read_only=True)).step is None:
        raise InputError(f"{run.path}: has no finished epoch yet; train it further")
    return best.restore()[0]
