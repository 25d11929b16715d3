"""Times the trainer's own step on fixed shapes, and prints one JSON line for each.

    python benchmarks/train_step.py --shape ds2 [--facts 500]

Every example is full length, the word vectors are trained with Adam, and there is no dropout or
clipping. Each step is waited for; the first two, which include compilation, are not counted.
"""

import argparse
import json
import statistics
import time
from typing import NamedTuple

import jax
import numpy as np

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig, ModelConfig, TrainConfig
from dmn_jax.hardware.devices import batch_mesh, place
from dmn_jax.hardware.huge_pages import restart_with_huge_pages
from dmn_jax.models.parts import Materials
from dmn_jax.training.optimizers import make_optimizer
from dmn_jax.training.step import STACKED_BATCHES, initial_state, make_steps
from dmn_prep.store.batches import Batch, Inputs, Targets
from dmn_prep.text.vocabulary import WholeWords

PAPER = {"input_module": "page_gru", "memory_module": "gated_gru"}
PLUS = {"input_module": "fusion", "memory_module": "attention_gru"}
PLAIN_ADAM = TrainConfig(
    optimizer="adam", learning_rate=1e-3, warmup_steps=0, decay_epochs=0, weight_decay=0, clip=0
)


class Shape(NamedTuple):
    modules: dict[str, str]
    batch: int
    facts: int
    words: int
    question: int
    vocabulary: int
    embedding: int
    hidden: int
    hops: int


SHAPES = {
    "ds1": Shape(PAPER, 64, 50, 21, 12, 27_000, 50, 400, 3),
    "ds2": Shape(PAPER, 64, 50, 21, 12, 27_000, 50, 200, 3),
    "ds3": Shape(PAPER, 64, 50, 21, 12, 27_000, 50, 100, 5),
    "babi-short": Shape(PLUS, 128, 10, 7, 4, 40, 80, 80, 3),
    "babi-long": Shape(PLUS, 128, 70, 7, 8, 40, 80, 80, 3),
}


def random_batch(shape: Shape) -> Batch:
    rng, size, tokens = np.random.default_rng(0), shape.batch, shape.facts * shape.words

    def each(row: np.ndarray) -> np.ndarray:
        return np.tile(row.astype(np.int32), (size, 1))

    def words(*dims: int) -> np.ndarray:
        return rng.integers(shape.vocabulary, size=(size, *dims), dtype=np.int32)

    unused = np.zeros((size, 1), np.int32)
    inputs = Inputs(*[unused] * len(Inputs._fields))._replace(
        example=np.arange(size, dtype=np.int32),
        tokens=words(tokens),
        token_fact=each(np.arange(tokens) // shape.words),
        fact_start=each(np.arange(shape.facts) * shape.words),
        fact_length=each(np.full(shape.facts, shape.words)),
        question=words(shape.question),
        question_length=np.full(size, shape.question, np.int32),
    )
    return Batch(inputs, Targets(words(), unused, unused))


def step_ms(shape: Shape, repeats: int) -> float:
    config = ModelConfig(
        **shape.modules,
        answer_module="softmax",
        embedding=shape.embedding,
        hidden=shape.hidden,
        hops=shape.hops,
        dropout=0,
        gate_loss=0,
    )
    model = config.build(Materials(WholeWords([""] * shape.vocabulary, shape.vocabulary)))
    mesh, batch = batch_mesh(jax.devices()), random_batch(shape)
    optimizer = make_optimizer(PLAIN_ADAM, steps_an_epoch=1)
    steps = make_steps(model, optimizer, mesh)
    state = place(
        initial_state(model.init(jax.random.key(0), batch.inputs)["params"], optimizer), mesh
    )
    batches = place(jax.tree.map(lambda array: array[None], batch), mesh, STACKED_BATCHES)
    times = []
    for _ in range(repeats + 2):
        start = time.perf_counter()
        state, _ = jax.block_until_ready(steps(state, {}, batches, 1, 0))
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, nargs="+", default=["ds2"])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--facts", type=int, help="in place of the shape's own number")
    args = parser.parse_args()
    runtime.start(DeviceConfig())
    for name in args.shape:
        shape = SHAPES[name]._replace(facts=args.facts or SHAPES[name].facts)
        row = {"shape": name, "mode": "jit", "dtype": "float32", "device": jax.default_backend()}
        print(json.dumps(row | {"step_ms": round(step_ms(shape, args.repeats), 2)}), flush=True)


if __name__ == "__main__":
    restart_with_huge_pages()
    main()
