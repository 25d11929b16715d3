"""Checks a device's losses and gradients against a CPU's, which takes other paths to them.

python benchmarks/values.py ds2 babi-short fast accurate
"""

import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
import numpy as np
from shapes import SHAPES, batch_of, model_of

from dmn_jax import runtime

TOLERANCE = 1e-3


def values(name: str) -> np.ndarray:
    """The loss and every gradient, for weights that are random all through."""
    shape, rng = SHAPES[name].tiny()._replace(batch=8), np.random.default_rng(0)
    model, batch, key = model_of(shape), batch_of(shape), jax.random.key(0)
    first = model.init(key, batch.inputs)["params"]
    params = jax.tree.map(lambda p: 0.1 * rng.standard_normal(p.shape, np.float32), first)

    def loss(params: Any, frozen: Any) -> jax.Array:
        return model.loss({"params": params, **frozen}, batch, key).value.mean()

    with jax.default_matmul_precision("float32"):  # a GPU's own keeps only ten bits
        run = jax.jit(jax.value_and_grad(loss), compiler_options=runtime.compiler_options())
        return np.concatenate([np.ravel(a) for a in jax.tree.leaves(run(params, model.frozen()))])


def keep_to_the_cpu() -> None:
    jax.config.update("jax_platforms", "cpu")


def main(names: list[str]) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), keep_to_the_cpu) as cpu:
        on_cpu = cpu.map(values, names)
        for name, ours, expected in zip(names, map(values, names), on_cpu, strict=True):
            loss = abs(ours[0] / expected[0] - 1)
            gradient = np.linalg.norm((ours - expected)[1:]) / np.linalg.norm(expected[1:])
            row = {"shape": name, "device": jax.devices()[0].device_kind}
            print(json.dumps(row | {"loss_error": float(loss), "gradient_error": float(gradient)}))
            if not (loss < TOLERANCE and gradient < TOLERANCE):
                raise SystemExit(f"{name}: differs from the CPU")


if __name__ == "__main__":
    main(sys.argv[1:])
