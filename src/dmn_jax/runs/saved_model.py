"""A trained model with all that answering needs, from a run directory or a bundled reader."""

import dataclasses
import functools
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from dmn_jax.config import ModelConfig
from dmn_jax.hardware.devices import quickest_precision
from dmn_jax.interface import Model, Variables
from dmn_jax.models.parts import Materials, Selector
from dmn_jax.models.plugins import Plugins
from dmn_jax.runs.calibration import Calibration
from dmn_jax.runs.card import model_card
from dmn_jax.runs.directory import EXPORT_FORMAT, RunDirectory
from dmn_jax.runs.finding import find_run
from dmn_jax.runs.settings import RunSettings
from dmn_prep.cli import note
from dmn_prep.config import FILE_SETTINGS, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.files import checksum, code_version, digest, intact, staged, write_json
from dmn_prep.mapped import mapped
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.vocabulary import (
    Vocabulary,
    WholeWords,
    identity,
    load_vocabulary,
    save_vocabulary,
)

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

    @functools.cached_property
    def cache_key(self) -> str:
        """Names all that its programs depend on. Empty if that includes a user's own code."""
        if self.config.plugins or (self.selector and not self.selector.cache_key):
            return ""
        code = [code_version(package) for package in ("dmn_jax", "dmn_prep")]
        parts = identity(self.vocabulary), self.model.needs.checksum, self.materials.sizes
        return digest(code, self.config.to_json(), parts, self.selector and self.selector.cache_key)

    def for_answering(self) -> Variables:
        """Pretrained weights take seconds to read, merge and round, so the result is kept."""

        def make() -> Variables:
            return self.model.for_answering(self.variables)

        if not (self.model.needs.checksum and self.cache_key):
            return make()
        weights = self.fingerprint(), self.selector and self.selector.fingerprint()
        return mapped("weights", digest(self.cache_key, weights, str(quickest_precision())), make)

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
            self.write(copy := RunDirectory(draft))
            copy.write_trained_on(self.run.read_trained_on())
            manifest = copy.read_manifest()
            used = RunSettings.from_json(manifest, self.config.plugins).used()
            card = model_card(folder.name, manifest, used, self.run.read_result())
            copy.card.write_text(card, encoding="utf-8", errors="replace")

    def write(self, copy: RunDirectory) -> None:
        """All that answering needs."""
        from safetensors.numpy import save

        copy.path.mkdir()
        flat = flatten_dict(self.params, sep="/")
        copy.weights.write_bytes(save({n: a.astype(np.float16, "C") for n, a in flat.items()}))
        save_vocabulary_for(self.model, self.vocabulary, copy)
        self.calibration.write(copy.calibration)
        if self.selector:
            self.selector.write(RunDirectory(copy.selector))
        manifest = self.run.read_manifest()
        manifest.pop("prepared", None)
        manifest |= {"format": EXPORT_FORMAT, "weights_checksum": checksum(copy.weights)}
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
    if run.is_export:
        flat = {name: array.astype(np.float32) for name, array in _exported(run).items()}
        return unflatten_dict(flat, sep="/"), Calibration.read(run.calibration)

    from dmn_jax.runs.checkpoints import Checkpoints  # Orbax is slow to import
    from dmn_jax.runs.kept import Kept

    if not run.best.is_dir() or (best := Checkpoints(run.best, read_only=True)).step is None:
        raise InputError(f"{run.path}: has no finished epoch yet; train it further")
    kept = Kept.restore(best, run)
    return kept.params, kept.calibration


def _exported(run: RunDirectory) -> dict[str, np.ndarray]:
    if not run.weights.exists():
        with intact(run.weights_of_format_1), np.load(run.weights_of_format_1) as stored:
            return dict(stored)

    from safetensors.numpy import load_file

    # Unlike a zip file, this form would not notice a changed byte.
    if checksum(run.weights) != run.read_manifest().get("weights_checksum"):
        raise InputError(f"{run.weights}: damaged")
    return load_file(run.weights)
