"""The order of an epoch's batches, which depends on the seed and the epoch alone."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from dmn_jax.config import TrainConfig
from dmn_jax.hardware.devices import own_rows, place
from dmn_jax.training.step import STACKED_BATCHES
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Int
from dmn_prep.store.batches import Batch, Inputs, Shape, make_batch
from dmn_prep.store.buckets import in_batches, make_buckets
from dmn_prep.store.prepared import Split

# Small batches go to the device several at a time, so that the cost of a call is shared.
TOKENS_A_CALL, MAX_STEPS_A_CALL = 16_384, 8


class Call(NamedTuple):
    batches: Batch  # stacked; only the first `steps` of them are real
    steps: int


class Feed:
    def __init__(self, split: Split, config: TrainConfig, mesh: Mesh) -> None:
        self.split, self.seed, self.mesh = split, config.seed, mesh
        self.parts = config.accumulate
        self.batch_size = min(config.batch_size, len(split))
        # Not --epochs, which may change when a run resumes.
        epochs, rows = max(config.decay_epochs, config.patience), np.arange(len(split))
        self.buckets = make_buckets(
            split.examples.size, rows, config.batch_size, epochs, config.shape_tokens
        )
        self.steps_an_epoch = sum(-(-len(b.rows) // self.batch_size) for b in self.buckets)

    def sample(self) -> Inputs:
        """One example, to initialise a model with."""
        shape, rows = self.buckets[0]
        return make_batch(self.split.tokens, self.split.examples, rows[:1], shape).inputs

    def calls(self, first_step: int, last_step: int) -> Iterator[Call]:
        """The calls that take training from one step to another of the same epoch."""
        epoch = first_step // self.steps_an_epoch
        step = epoch * self.steps_an_epoch
        for shape, rows in self._plan(epoch):
            wanted = rows[max(first_step - step, 0) : max(last_step - step, 0)]
            step += len(rows)
            if len(wanted):
                yield Call(self._stack(shape, wanted), len(wanted))

    def _steps_a_call(self, shape: Shape) -> int:
        return int(np.clip(TOKENS_A_CALL // (self.batch_size * shape.tokens), 1, MAX_STEPS_A_CALL))

    def _plan(self, epoch: int) -> list[tuple[Shape, Int[np.ndarray, "steps B"]]]:
        rng = np.random.default_rng([self.seed, epoch])
        plan = []
        for shape, rows in self.buckets:
            batches = in_batches(rng.permutation(rows), self.batch_size)
            size = self._steps_a_call(shape)
            plan += [(shape, batches[n : n + size]) for n in range(0, len(batches), size)]
        return [plan[n] for n in rng.permutation(len(plan))]

    def _stack(self, shape: Shape, rows: Int[np.ndarray, "steps B"]) -> Batch:
        unused = self._steps_a_call(shape) - len(rows)
        filler = (0, unused), (0, -rows.shape[1] % (self.parts * self.mesh.size))
        rows = own_rows(np.pad(rows, filler, constant_values=ABSENT), self.mesh)
        flat = make_batch(self.split.tokens, self.split.examples, rows.ravel(), shape)
        stacked = jax.tree.map(lambda array: array.reshape(*rows.shape, *array.shape[1:]), flat)
        return place(stacked, self.mesh, STACKED_BATCHES)
