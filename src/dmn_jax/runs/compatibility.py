"""Whether a run's settings suit the trained models that it builds on, and its data.

Only manifests are read, so a command can refuse before it downloads or compiles anything.
"""

from typing import Any

from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.finding import find_run
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError


def check_base(base: RunDirectory, model: ModelConfig, text: TextConfig) -> None:
    """Refuses settings that the parameters of --init_from do not fit."""
    theirs, their_text = base.read_model(model.plugins)
    _check_same(
        _inputs(their_text) | theirs.structure(), _inputs(text) | model.structure(), "init_from"
    )


def check_selector(model: ModelConfig, text: TextConfig) -> None:
    theirs, their_text = find_run(model.selector).read_model(model.plugins)
    if not (theirs.points and theirs.to_json().get("hops")):
        raise InputError(f"--selector={model.selector}: needs gates, and to point at spans")
    if not model.points:
        raise InputError("--selector needs an --answer_module that points at spans")
    longest = {"max_answer": theirs.to_json().get("max_answer")}
    _check_same(_inputs(their_text) | longest, _inputs(text) | model.to_json(), "selector")


def check_validation(config: TrainConfig, has_validation: bool) -> None:
    if not has_validation and (config.keep == "best" or config.patience):
        raise InputError("data with no validation split needs --keep=last and --patience=0")


def _inputs(text: TextConfig) -> dict[str, Any]:
    """The settings that decide what a batch's arrays mean."""
    return {"tokens": text.tokens, "selection": "ranked" if text.is_ranked else text.selection}


def _check_same(theirs: dict[str, Any], ours: dict[str, Any], flag: str) -> None:
    for name, value in theirs.items():
        if ours.get(name) != value:
            raise InputError(f"--{name}={ours.get(name)}: the model of --{flag} has {value}")
