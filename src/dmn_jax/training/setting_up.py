"""Before the first step: builds the model, and writes all that its directory needs."""

from pathlib import Path
from typing import Any

import numpy as np

from dmn_jax.config import ModelConfig
from dmn_jax.interface import Model
from dmn_jax.models.parts import Materials
from dmn_jax.runs.compatibility import check_base, check_selector
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.saved_model import SavedModel, save_vocabulary_for
from dmn_jax.runs.settings import RunSettings
from dmn_prep.cli import note
from dmn_prep.errors import InputError
from dmn_prep.files import staged
from dmn_prep.store.overlap import Fingerprints, describe_overlap, fingerprints
from dmn_prep.store.prepared import MANIFEST, Prepared, Sizes
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import identity


def build(
    model: Model | ModelConfig,
    data: Prepared,
    base: SavedModel | None,
    run: RunDirectory | None = None,
) -> Model:
    """A selector is always the `run`'s own copy, which cannot change under it."""
    if not isinstance(model, ModelConfig):
        return model
    model.check(data.text_config)
    if base:
        check_base(base.run, model, data.text_config)
        if identity(base.vocabulary) != identity(data.vocabulary):
            raise InputError(
                f"{data.folder}: prepared with another vocabulary than --init_from has"
            )
    selector = None
    if run and model.selector:
        selector = SavedModel.load(run.selector, data.pretrained_dir, model.plugins).as_selector()
    return model.build(Materials(data.vocabulary, _sizes(data, base), selector))


def data_to_resume_on(run: RunDirectory, data: Prepared) -> Prepared:
    """The arrays that a run began with, if later code has prepared the same text again."""
    stored = run.read_manifest().get("prepared", "") if run.manifest.exists() else ""
    if not stored or Path(stored) == data.folder.resolve() or not Path(stored, MANIFEST).exists():
        return data
    own = Prepared(stored, data.pretrained_dir)
    if (own.hash, own.text_config.fixed()) != (data.hash, data.text_config.fixed()):
        return data
    return own


def set_up(
    run: RunDirectory, settings: RunSettings, model: Model, data: Prepared, base: SavedModel | None
) -> None:
    """Refuses a directory that holds another run."""
    facts: dict[str, Any] = {"data_hash": data.hash, "corpus_hash": data.corpus_hash}
    facts |= {"init_from": base.fingerprint() if base else None, "encoder": model.needs.checksum}
    if base and base.run.path == run.path:
        facts["init_from"] = run.read_manifest().get("init_from")
    run.check_resumable(settings, facts)
    selector = None
    if settings.model and settings.model.selector and not run.selector.exists():
        selector = base.selector if base else _load_selector(settings.model, data)
    run.write_manifest(
        settings, facts | {"sizes": _sizes(data, base), "prepared": str(data.folder.resolve())}
    )
    if not run.latest.exists():
        save_vocabulary_for(model, data.vocabulary, run)
    if not run.trained_on.exists():
        inherited = _inherited(base or selector, data)
        run.write_trained_on(np.union1d(inherited, fingerprints(data.split("train").corpus())))
    if selector:
        with staged(run.selector) as draft:
            selector.write(RunDirectory(draft))


def _sizes(data: Prepared, base: SavedModel | None) -> Sizes:
    return base.materials.sizes if base else data.sizes()


def _inherited(earlier: SavedModel | None, data: Prepared) -> Fingerprints:
    """What the model that this one builds on was trained on. Held-out data should not be in it."""
    if not earlier:
        return np.zeros(0, np.uint64)
    trained_on = earlier.run.read_trained_on()
    for split in filter(data.has, ("valid", "test")):
        if shared := describe_overlap(data.split(split).corpus(), trained_on):
            note(f"{split}: {earlier.run.name} was trained on {shared}, which flatters the scores.")
    return trained_on


def _load_selector(config: ModelConfig, data: Prepared) -> SavedModel:
    check_selector(config, data.text_config)
    selector = SavedModel.load(config.selector, data.pretrained_dir, config.plugins)
    theirs, ours = selector.vocabulary, data.vocabulary
    assert isinstance(theirs, WordPieces) and isinstance(ours, WordPieces)
    if theirs.pieces() != ours.pieces():
        raise InputError(f"--selector={config.selector}: {ours.source.name} has other word pieces")
    return selector
