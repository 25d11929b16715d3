"""One run from start to finish: data, training, calibration, and the test split once."""

import contextlib
import dataclasses
import functools
import importlib.metadata
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from dmn_jax import runtime
from dmn_jax.answering.confidence import MIN_QUESTIONS, Calibration, calibrate
from dmn_jax.answering.decoding import Guess
from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.hardware.devices import sum_over_processes
from dmn_jax.interface import Model, Variables
from dmn_jax.models.flax_model import BuiltIn
from dmn_jax.runs.compatibility import check_base, check_selector, check_validation
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.saved_model import Trained
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.training.trainer import Trainer
from dmn_prep.errors import InputError
from dmn_prep.files import write_json
from dmn_prep.settings import Settings
from dmn_prep.sources.probes import PROBES
from dmn_prep.store.prepared import Prepared
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import identity, save_vocabulary

LIBRARIES = ("dmn-jax", "jax", "flax", "optax", "orbax-checkpoint", "numpy")


def run_experiment(
    model: Model | ModelConfig,
    data: Prepared,
    config: TrainConfig,
    run_dir: str | Path,
    base: Trained | None = None,
) -> dict[str, Any]:
    """Trains or resumes in `run_dir`, from `base` if one is given, and returns the result.

    Only process 0 scores the model; the others return an empty result.
    """
    runtime.use_a_device_per_core()
    run, is_leader = RunDirectory(run_dir), jax.process_index() == 0
    check_validation(config, data.has("valid"))
    groups: dict[str, Settings] = {"data": data.data_config, "text": data.text_config}
    groups["training"] = config
    if isinstance(model, ModelConfig):
        groups["model"], model = model, _build(model, data, base)

    with run.locked() if is_leader else contextlib.nullcontext():
        if is_leader:
            _set_up(run, groups, model, data, base)
        sum_over_processes([0])  # the others wait here until the directory is known to be ours
        if isinstance(model, BuiltIn) and model.config.selector:
            # Always the run's own copy, which cannot change under it.
            selector = Trained.load(run.selector, data.pretrained_dir)
            model = dataclasses.replace(model, selector=selector.as_selector())
        trainer = Trainer(model, data, config, run, base and base.params)
        variables = trainer.train()
        if not is_leader:
            return {}
        result = _score(trainer, variables, data, base) | _record(trainer, groups, data)
        run.write_result(result)
        return result


def _build(config: ModelConfig, data: Prepared, base: Trained | None) -> BuiltIn:
    config.check_against(data.text_config)
    if base:
        check_base(base.manifest, config, data.text_config)
        if identity(base.model.vocabulary) != identity(data.vocabulary):
            raise InputError(
                f"{data.folder}: prepared with another vocabulary than --init_from has"
            )
    return BuiltIn(config, data.vocabulary, base.model.sizes if base else data.sizes())


def _set_up(
    run: RunDirectory,
    groups: dict[str, Settings],
    model: Model,
    data: Prepared,
    base: Trained | None,
) -> None:
    """Writes all that the directory needs besides checkpoints, unless it holds another run."""
    built_in = model if isinstance(model, BuiltIn) else None
    facts: dict[str, Any] = {"data_hash": data.hash, "corpus_hash": data.corpus_hash}
    facts["init_from"] = base.fingerprint() if base else None
    if built_in and built_in.encoder:
        facts["encoder"] = built_in.encoder.checksum
    run.check_resumable(groups, facts)
    selector = None
    if built_in and built_in.config.selector and not run.selector.exists():
        selector = base.selector if base else _load_selector(built_in.config, data)
    facts |= {"sizes": built_in.sizes} if built_in else {}
    run.write_manifest(groups, facts | {"prepared": str(data.folder.resolve())})
    if not run.latest.exists():
        save_vocabulary(data.vocabulary, run.path, bool(built_in and built_in.stores_vectors))
    if selector:
        selector.export(run.selector)


def _load_selector(config: ModelConfig, data: Prepared) -> Trained:
    check_selector(config, data.text_config)
    selector = Trained.load(config.selector, data.pretrained_dir)
    theirs, ours = selector.model.vocabulary, data.vocabulary
    assert isinstance(theirs, WordPieces) and isinstance(ours, WordPieces)
    if theirs.pieces() != ours.pieces():
        raise InputError(f"--selector={config.selector}: {ours.source.name} has other word pieces")
    return selector


def _score(
    trainer: Trainer, variables: Variables, data: Prepared, base: Trained | None
) -> dict[str, Any]:
    """Calibrates, picks examples and scores the test split, each unless it has been done."""
    run, result = trainer.run, trainer.run.read_result()

    @functools.cache
    def guesses(split: str) -> list[Guess]:
        return trainer.predictor.guesses(variables, data.split(split))

    def evaluate(split: str) -> Evaluation:
        return Evaluation(data.split(split), guesses(split), Calibration.load(run.calibration))

    if not result:
        write_json(run.calibration, vars(_calibrate(guesses, data, base)))
    if data.has("valid") and not run.examples.exists():
        write_json(run.examples, evaluate("valid").examples())
    if trainer.config.score_test and data.has("test") and "exact_match" not in result:
        return evaluate("test").scores()
    return result


def _calibrate(
    guesses: Callable[[str], list[Guess]], data: Prepared, base: Trained | None
) -> Calibration:
    if not data.has("valid") or len(data.split("valid")) < MIN_QUESTIONS:
        return base.calibration if base else Calibration()
    if base and base.calibration.on_topic and not data.has(PROBES):
        return base.calibration  # one validation page cannot teach when to abstain
    split = PROBES if data.has(PROBES) else "valid"
    return calibrate(data.split(split), guesses(split))


def _record(trainer: Trainer, groups: dict[str, Settings], data: Prepared) -> dict[str, Any]:
    progress = trainer.progress
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return {
        "best": progress.best,
        "valid_examples": len(trainer.valid or ()),
        "epochs": len(progress.history),
        "steps": progress.step,
        "wall_seconds": round(progress.seconds, 1),
        "parameters": sum(array.size for array in jax.tree.leaves(trainer.state.params)),
        "seed": trainer.config.seed,
        "device": f"{jax.device_count()} x {jax.devices()[0].device_kind}",
        "data_hash": data.hash,
        "config": {name: dataclasses.asdict(group) for name, group in groups.items()},
        "versions": versions,
    }
