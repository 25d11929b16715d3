"""A trained model with all that answering needs, from a run directory or a bundled reader."""

import dataclasses
import functools
import inspect
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from dmn_jax.config import ModelConfig
from dmn_jax.hardware.mapped import mapped
from dmn_jax.interface import Model, Variables
from dmn_jax.models.encoders.bert import merged
from dmn_jax.models.encoders.model import WithEncoder
from dmn_jax.models.parts import Materials, Selector
from dmn_jax.models.plugins import Plugins
from dmn_jax.nn.rounding import rounded
from dmn_jax.runs.calibration import Calibration
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.finding import find_run
from dmn_prep.cli import note
from dmn_prep.config import FILE_SETTINGS, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.files import checksum, digest, intact, staged, write_json
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.encoder_files import Encoder
from dmn_prep.text.vocabulary import Vocabulary, WholeWords, load_vocabulary, save_vocabulary

PATHS = (*FILE_SETTINGS, "vectors", "selector")


@dataclasses.dataclass(frozen=True)
class SavedModel:
    run: RunDirectory
    config: ModelConfig
    text: TextConfig
    materials: Materials
    params: Any
    calibration: Calibration
    selector: "SavedModel | None" = None

    @classmethod
    def load(
        cls, checkpoint: str | Path, pretrained_dir: str | Path = "", plugins: Plugins = ()
    ) -> "SavedModel":
        run = find_run(checkpoint)
        manifest, (config, text) = run.read_manifest(), run.read_model(plugins)
        params, calibration = _read_weights(run)
        vocabulary = load_vocabulary(run.path, pretrained_dir)
        selector = cls.load(run.selector, pretrained_dir, plugins) if config.selector else None
        sizes = Sizes(*manifest.get("sizes", ()))
        materials = Materials(vocabulary, sizes, selector.as_selector() if selector else None)
        saved = cls(run, config, text, materials, params, calibration or Calibration(), selector)
        if saved.model.needs.checksum != manifest.get("encoder"):
            raise InputError(f"{run.path}: was trained with another copy of {text.pretrained}")
        if not calibration:
            note(f"{run.path} has no calibration, so it never abstains; train it on to fit one.")
        return saved

    @functools.cached_property
    def model(self) -> Model:
        return self.config.build(self.materials)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.materials.vocabulary

    @property
    def variables(self) -> Variables:
        return {"params": self.params, **self.model.frozen()}

    def for_answering(self) -> Variables:
        """An encoder takes seconds to read, merge and round, so the result is kept in the cache."""
        model, own = self.model, {"params": self.params}
        if not isinstance(model, WithEncoder) or self.selector:
            return model.for_answering(self.variables)
        code = [checksum(Path(inspect.getfile(part))) for part in (merged, rounded, Encoder)]
        key = digest(code, self.fingerprint(), model.encoder.checksum, str(model.precision))
        return own | {"frozen": mapped(key, lambda: model.for_answering(own)["frozen"])}

    def as_selector(self) -> Selector:
        return Selector(self.model, self.variables)

    def fingerprint(self) -> str:
        """Identifies the weights, wherever they were loaded from."""
        flat = flatten_dict(self.params, sep="/")
        return digest([zlib.crc32(flat[name].tobytes()) for name in sorted(flat)])

    def export(self, folder: Path) -> None:
        """Writes a small, inference-only copy: float16 weights, and no paths of this machine."""
        if folder.exists():
            raise InputError(f"{folder}: already exists")
        with staged(folder) as draft:
            self.write(RunDirectory(draft))
            RunDirectory(draft).write_trained_on(self.run.read_trained_on())

    def write(self, copy: RunDirectory) -> None:
        """All that answering needs."""
        copy.path.mkdir()
        flat = flatten_dict(self.params, sep="/")
        np.savez(copy.weights, **{name: a.astype(np.float16) for name, a in flat.items()})
        save_vocabulary_for(self.model, self.vocabulary, copy)
        self.calibration.write(copy.calibration)
        if self.selector:
            self.selector.write(RunDirectory(copy.selector))
        manifest = self.run.read_manifest()
        manifest.pop("prepared", None)
        manifest |= {"model": self.config.to_json(), "text": self.text.to_json()}
        for group in ("data", "text", "model"):
            settings = manifest[group].items()
            manifest[group] = {k: Path(v).name if k in PATHS else v for k, v in settings}
        parts = manifest["data"].get("mixture", [])
        manifest["data"]["mixture"] = [Path(p).name if Path(p).is_absolute() else p for p in parts]
        write_json(copy.manifest, manifest)


def save_vocabulary_for(model: Model, vocabulary: Vocabulary, run: RunDirectory) -> None:
    """Vectors that the model needs, and that are not on the hub, have to travel with the run."""
    with_vectors = model.needs.word_vectors and isinstance(vocabulary, WholeWords)
    save_vocabulary(vocabulary, run.path, with_vectors)


def _read_weights(run: RunDirectory) -> tuple[Any, Calibration | None]:
    if run.weights.exists():
        with intact(run.weights), np.load(run.weights) as stored:
            flat = {name: stored[name].astype(np.float32) for name in stored}
        return unflatten_dict(flat, sep="/"), Calibration.read(run.calibration)

    from dmn_jax.runs.checkpoints import Checkpoints  # Orbax is slow to import
    from dmn_jax.runs.kept import Kept

    if not run.best.is_dir() or (best := Checkpoints(run.best, read_only=True)).step is None:
        raise InputError(f"{run.path}: has no finished epoch yet; train it further")
    kept = Kept.restore(best, run)
    return kept.params, kept.calibration
