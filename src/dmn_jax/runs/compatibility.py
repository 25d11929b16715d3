"""Whether a run's settings suit each other, and the trained models that it builds on.

Only manifests are read, so a command can refuse before it downloads or compiles anything.
"""

from typing import Any

from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.runs.directory import find_run
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError

# No trained parameter depends on these.
ADJUSTABLE = {"dropout", "word_dropout", "gate_loss", "gate_targets", "teacher_forcing", "bfloat16"}
ADJUSTABLE |= {"train_shortlist", "read_shortlist", "selector_vote"}
# These decide what a batch's arrays mean.
INPUTS = ("tokens", "selection")


def stored_settings(manifest: dict[str, Any]) -> tuple[ModelConfig, TextConfig]:
    return ModelConfig.from_json(manifest["model"]), TextConfig.from_json(manifest["text"])


def check_base(manifest: dict[str, Any], model: ModelConfig, text: TextConfig) -> None:
    """Refuses settings that the parameters of --init_from do not fit."""
    _check_same(manifest, model, text, sorted(vars(model).keys() - ADJUSTABLE), "init_from")


def check_selector(model: ModelConfig, text: TextConfig) -> None:
    manifest = find_run(model.selector).read_built_in()
    theirs, _ = stored_settings(manifest)
    if not (theirs.points and theirs.hops):
        raise InputError(f"--selector={model.selector}: needs gates, and to point at spans")
    _check_same(manifest, model, text, ["max_answer"], "selector")


def check_validation(config: TrainConfig, has_validation: bool) -> None:
    if not has_validation and (config.keep == "best" or config.patience):
        raise InputError("data with no validation split needs --keep=last and --patience=0")


def _check_same(
    manifest: dict[str, Any], model: ModelConfig, text: TextConfig, names: list[str], flag: str
) -> None:
    their_model, their_text = stored_settings(manifest)
    theirs, ours = vars(their_model) | vars(their_text), vars(model) | vars(text)
    for name in (*INPUTS, *names):
        if theirs[name] != ours[name]:
            raise InputError(f"--{name}={ours[name]}: the model of --{flag} has {theirs[name]}")
