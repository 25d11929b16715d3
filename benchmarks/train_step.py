"""Times the trainer's own step on fixed shapes, and prints one JSON line for each.

    python benchmarks/train_step.py --shape ds2 [--facts 500] [--dtype bfloat16]

Every example is full length, the optimizer is Adam, and there is no dropout or clipping. Each step
is waited for; the first two, which include compilation, are not counted.
"""

import argparse
import json
import statistics
import time

import jax
from shapes import SHAPES, Shape, batch_of, model_of

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig, TrainConfig
from dmn_jax.hardware.devices import batch_mesh, place
from dmn_jax.hardware.huge_pages import restart_with_huge_pages
from dmn_jax.training.optimizers import make_optimizer
from dmn_jax.training.step import STACKED_BATCHES, initial_state, make_steps

PLAIN_ADAM = TrainConfig(
    optimizer="adam", learning_rate=1e-3, warmup_steps=0, decay_epochs=0, weight_decay=0, clip=0
)


def step_ms(shape: Shape, repeats: int, bfloat16: bool) -> float:
    model, batch = model_of(shape, bfloat16=bfloat16), batch_of(shape)
    mesh, optimizer = batch_mesh(jax.devices()), make_optimizer(PLAIN_ADAM, steps_an_epoch=1)
    steps, params = make_steps(model, optimizer, mesh), model.init(jax.random.key(0), batch.inputs)
    state, frozen = place((initial_state(params["params"], optimizer), model.frozen()), mesh)
    batches = place(jax.tree.map(lambda array: array[None], batch), mesh, STACKED_BATCHES)
    times = []
    for _ in range(repeats + 2):
        start = time.perf_counter()
        state, _ = jax.block_until_ready(steps(state, frozen, batches, 1, 0))
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, nargs="+", default=["ds2"])
    parser.add_argument("--dtype", choices=("float32", "bfloat16"), default="float32")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--facts", type=int, help="in place of the shape's own number")
    parser.add_argument("--tiny", action="store_true", help="only to see that it runs")
    args = parser.parse_args()
    runtime.start(DeviceConfig())
    for name in args.shape:
        shape = SHAPES[name]._replace(facts=args.facts or SHAPES[name].facts)
        time_ms = step_ms(
            shape.tiny() if args.tiny else shape, args.repeats, args.dtype != "float32"
        )
        row = {"shape": name, "dtype": args.dtype, "device": jax.devices()[0].device_kind}
        print(json.dumps(row | {"step_ms": round(time_ms, 2)}), flush=True)


if __name__ == "__main__":
    restart_with_huge_pages()
    main()
