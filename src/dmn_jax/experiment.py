"""One run from start to finish: data, training, calibration, and the test split once."""

import contextlib
import dataclasses
import importlib.metadata
import platform
from pathlib import Path
from typing import Any

import jax

from dmn_jax import runtime
from dmn_jax.calibration import MIN_QUESTIONS, Calibration, calibrate
from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.devices import sum_over_processes
from dmn_jax.evaluation import Evaluation
from dmn_jax.interface import Model, Variables
from dmn_jax.model import BuiltIn
from dmn_jax.run_directory import RunDirectory
from dmn_jax.trained import Trained
from dmn_jax.trainer import Trainer
from dmn_prep.errors import InputError
from dmn_prep.files import write_json
from dmn_prep.prepared import Prepared, Split
from dmn_prep.probes import PROBES
from dmn_prep.settings import Settings
from dmn_prep.vocabulary import identity, save_vocabulary

TRAINING_ONLY = {"dropout", "word_dropout", "gate_loss", "gate_targets", "teacher_forcing"}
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
    groups: dict[str, Settings] = {"data": data.data_config, "text": data.text_config}
    groups["training"] = config
    if not data.has("valid") and (config.keep == "best" or config.patience):
        raise InputError("data with no validation split needs --keep=last and --patience=0")
    sizes = base.model.sizes if base else data.sizes()
    if isinstance(model, ModelConfig):
        model.check_against(data.text_config)
        groups["model"], model = model, BuiltIn(model, data.vocabulary, sizes)
    if base:
        _check_base(base, groups["model"], data)
    facts: dict[str, Any] = {"data_hash": data.hash, "corpus_hash": data.corpus_hash}
    facts["init_from"] = base.fingerprint() if base else None
    if isinstance(model, BuiltIn) and model.encoder:
        facts["encoder"] = model.encoder.checksum
    prepared = str(data.folder.resolve())

    with run.locked() if is_leader else contextlib.nullcontext():
        if is_leader:
            run.check_resumable(groups, facts)
            run.write_manifest(groups, facts | {"sizes": sizes, "prepared": prepared})
            if not run.latest.exists():
                stores_vectors = isinstance(model, BuiltIn) and model.stores_vectors
                save_vocabulary(data.vocabulary, run.path, stores_vectors)
        sum_over_processes([0])  # the others wait here until the directory is known to be ours
        trainer = Trainer(model, data, config, run, base and base.params)
        variables = trainer.train()
        if not is_leader:
            return {}
        result = run.read_result()
        if not result:
            write_json(run.calibration, vars(_calibrate(trainer, variables, data, base)))

        def evaluate(split: Split) -> Evaluation:
            guesses = trainer.predictor.guesses(variables, split)
            return Evaluation(split, guesses, Calibration.load(run.calibration))

        if trainer.valid is not None and not run.examples.exists():
            write_json(run.examples, evaluate(trainer.valid).examples())
        if config.score_test and data.has("test") and "exact_match" not in result:
            result = evaluate(data.split("test")).scores()
        result |= _record(trainer, groups, data)
        run.write_result(result)
        return result


def _check_base(base: Trained, config: Any, data: Prepared) -> None:
    """Refuses settings that the base's parameters do not fit."""
    before, now = vars(base.model.config) | vars(base.text), vars(config) | vars(data.text_config)
    for name in sorted(vars(config).keys() - TRAINING_ONLY | {"tokens", "selection"}):
        if before[name] != now[name]:
            raise InputError(f"--{name}={now[name]}: the model of --init_from has {before[name]}")
    if identity(base.model.vocabulary) != identity(data.vocabulary):
        raise InputError(f"{data.folder}: prepared with another vocabulary than --init_from has")


def _calibrate(
    trainer: Trainer, variables: Variables, data: Prepared, base: Trained | None
) -> Calibration:
    if trainer.valid is None or len(trainer.valid) < MIN_QUESTIONS:
        return base.calibration if base else Calibration()
    if base and base.calibration.on_topic and not data.has(PROBES):
        return base.calibration  # one validation page cannot teach when to abstain
    split = data.split(PROBES) if data.has(PROBES) else trainer.valid
    return calibrate(split, trainer.predictor.guesses(variables, split))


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
