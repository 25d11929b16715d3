"""One run from start to finish: its directory, training, and the test split once."""

import contextlib
import importlib.metadata
import platform
from pathlib import Path
from typing import Any

import jax

from dmn_jax import runtime
from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.hardware.devices import gather_from_processes
from dmn_jax.interface import Model
from dmn_jax.runs.calibration import Calibration
from dmn_jax.runs.compatibility import check_validation
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.kept import Kept
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.runs.settings import RunSettings
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.training.setting_up import build, data_to_resume_on, set_up
from dmn_jax.training.trainer import Trainer
from dmn_prep.files import write_json
from dmn_prep.store.prepared import Prepared

LIBRARIES = ("dmn-jax", "jax", "flax", "optax", "orbax-checkpoint", "numpy")


def run_experiment(
    model: Model | ModelConfig,
    data: Prepared,
    config: TrainConfig,
    run_dir: str | Path,
    base: SavedModel | None = None,
) -> dict[str, Any]:
    """Trains or resumes in `run_dir`, from `base` if one is given, and returns the result.

    Only process 0 writes the result; the others return an empty one.
    """
    runtime.use_a_device_per_core()
    run, is_leader = RunDirectory(run_dir), jax.process_index() == 0
    check_validation(config, data.has("valid"))
    described = model if isinstance(model, ModelConfig) else None
    settings = RunSettings(data.data_config, data.text_config, described, config)
    with runtime.single_precision(), run.locked() if is_leader else contextlib.nullcontext():
        data = data_to_resume_on(run, data)
        if is_leader:
            set_up(run, settings, build(model, data, base), data, base)
        gather_from_processes(None)  # the others wait here until the directory is known to be ours
        trainer = Trainer(build(model, data, base, run), data, config, run, base)
        result = _score(trainer, trainer.train(), data) | _record(trainer, settings, data)
        if not is_leader:
            return {}
        run.write_result(result)
        return result


def _score(trainer: Trainer, kept: Kept, data: Prepared) -> dict[str, Any]:
    """Picks examples and scores the test split, each unless it has been done.

    Every process takes a share, so none is left waiting for the first to finish.
    """
    run, engine = trainer.run, trainer.validator.engine
    result, has_examples = gather_from_processes([run.read_result(), run.examples.exists()])[0]
    engine.load({"params": kept.params, **trainer.frozen})

    def evaluate(split: str) -> Evaluation:
        return Evaluation.of(engine, data.split(split), kept.calibration or Calibration())

    if data.has("valid") and not has_examples:
        examples = evaluate("valid").examples()
        if trainer.is_leader:
            write_json(run.examples, examples)
    if trainer.config.score_test and data.has("test") and "exact_match" not in result:
        return evaluate("test").scores()
    return result


def _record(trainer: Trainer, settings: RunSettings, data: Prepared) -> dict[str, Any]:
    progress = trainer.progress
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return {
        "best": progress.best,
        **({"base": progress.base} if progress.base else {}),
        "valid_examples": len(trainer.validator.valid or ()),
        "epochs": len(progress.history),
        "steps": progress.step,
        "wall_seconds": round(progress.seconds, 1),
        "parameters": sum(array.size for array in jax.tree.leaves(trainer.state.params)),
        "seed": trainer.config.seed,
        "device": f"{jax.device_count()} x {jax.devices()[0].device_kind}",
        "data_hash": data.hash,
        "config": settings.to_json(),
        "versions": versions,
    }
