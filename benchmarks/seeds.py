"""Times the gradients of several seeds, one after another and side by side under `vmap`.

    python benchmarks/seeds.py --experiment=babi_dmn

It takes `train`'s flags, and runs on one device.
"""

import json
import sys
import timeit
from typing import Any

import jax
import numpy as np

from dmn_jax import runtime
from dmn_jax.hardware.huge_pages import restart_with_huge_pages
from dmn_jax.job import Job, parse_flags
from dmn_jax.training.setting_up import build
from dmn_prep.prepare import prepare
from dmn_prep.store.batches import Batch, Shape, make_batch

SEEDS = 8


def main() -> None:
    settings = Job.read(parse_flags(sys.argv[1:])).settings
    data = prepare(settings.data, settings.text)
    assert settings.model
    model, train = build(settings.model, data, None), data.split("train")
    rows = np.arange(settings.training.batch_size)
    shape = Shape(*train.examples.size[rows].max(0).tolist())
    key = jax.random.key(0)
    batch = jax.device_put(make_batch(train.tokens, train.examples, rows, shape))

    def gradient(variables: Any, batch: Batch, key: jax.Array) -> Any:
        return jax.grad(lambda v: model.loss(v, batch, key).value.mean())(variables)

    def milliseconds(function: Any, *arguments: Any) -> float:
        compiled = jax.jit(function, compiler_options=runtime.compiler_options())
        times = timeit.repeat(
            lambda: jax.block_until_ready(compiled(*arguments)), number=1, repeat=30
        )
        return 1e3 * float(np.median(times))

    one = model.init(key, batch.inputs), batch, key
    stacked = jax.tree.map(lambda array: jax.numpy.stack([array] * SEEDS), one)
    row = {
        "in_turn_ms": round(SEEDS * milliseconds(gradient, *one), 1),
        "vmap_ms": round(milliseconds(jax.vmap(gradient), *stacked), 1),
    }
    print(json.dumps({"seeds": SEEDS, "device": jax.default_backend()} | row))


if __name__ == "__main__":
    restart_with_huge_pages()
    main()
