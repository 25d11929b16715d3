"""The optimizer and its learning-rate schedule."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax

from dmn_jax.config import TrainConfig

FINAL_RATE = 0.01  # of the peak, so that training past the horizon still moves


def make_optimizer(
    config: TrainConfig, steps_an_epoch: int, stacked: tuple[str, ...] = ()
) -> optax.GradientTransformation:
    """`stacked` is the model's own word on which parameters have a first axis of layers."""
    parts = [optax.clip_by_global_norm(config.clip)] if config.clip else []
    if config.l2:
        parts.append(optax.add_decayed_weights(config.l2, _is_matrix))
    if config.optimizer == "muon":
        # Scaled to the size of Adam's updates, so that one rate serves both.
        axes = functools.partial(_muon_axes, stacked)
        parts.append(
            optax.contrib.muon(-1.0, consistent_rms=0.2, muon_weight_dimension_numbers=axes)
        )
    elif config.optimizer == "adam":
        parts.append(optax.scale_by_adam())
    elif config.optimizer == "rmsprop":
        parts.append(optax.scale_by_rms(0.9, 1e-7, eps_in_sqrt=False))  # as in Keras
    if config.weight_decay:
        parts.append(optax.add_decayed_weights(config.weight_decay, _is_matrix))
    return optax.chain(*parts, optax.scale_by_learning_rate(schedule(config, steps_an_epoch)))


def schedule(config: TrainConfig, steps_an_epoch: int) -> optax.Schedule:
    """Up in a line to the peak, then down in a line to the horizon."""
    horizon = config.decay_epochs * steps_an_epoch
    warmup = min(config.warmup_steps, horizon // 10) if horizon else config.warmup_steps

    def rate(step: Any) -> Any:
        rising = (step + 1) / (warmup + 1)
        falling = (horizon - step) / (horizon - warmup) if horizon else 1.0
        return config.learning_rate * jnp.minimum(rising, jnp.clip(falling, FINAL_RATE, 1.0))

    return rate


def _is_named(path: Any, *words: str) -> bool:
    return any(word in jax.tree_util.keystr(path) for word in words)


def _is_matrix(params: Any) -> Any:
    return jax.tree.map_with_path(
        lambda path, p: p.ndim > 1 and not _is_named(path, "bias", "norm"), params
    )


def _muon_axes(stacked: tuple[str, ...], params: Any) -> Any:
    """Muon suits dense maps. Tables of word vectors and thin matrices are left to Adam."""

    def axes(path: Any, p: Any) -> Any:
        is_stack = jax.tree_util.keystr(path, simple=True, separator="/").startswith(stacked)
        dense = p.ndim == 2 + is_stack and min(p.shape[-2:]) >= 32 and not _is_named(path, "table")
        return optax.contrib.MuonDimensionNumbers(p.ndim - 2, p.ndim - 1) if dense else None

    return jax.tree.map_with_path(axes, params)
