"""Runs a model over a split, on this process's devices."""

import functools
from collections.abc import Iterator

import jax
import numpy as np
from jax.sharding import PartitionSpec
from tqdm import tqdm

from dmn_jax import runtime
from dmn_jax.answering.decoding import Guess, decode
from dmn_jax.hardware.devices import AXIS, WHOLE, batch_mesh, own_rows, place
from dmn_jax.interface import Model, Prediction, Variables
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Int
from dmn_prep.store.batches import make_batch
from dmn_prep.store.buckets import in_batches, make_buckets
from dmn_prep.store.prepared import Split
from dmn_prep.text.vocabulary import Vocabulary

BATCH_SIZE = 64
DIVIDED = PartitionSpec(AXIS)


class Predictor:
    def __init__(self, model: Model, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.mesh = vocabulary, batch_mesh(jax.local_devices())
        self._predict = jax.jit(
            jax.shard_map(
                model.predict,
                mesh=self.mesh,
                in_specs=(WHOLE, DIVIDED),
                out_specs=DIVIDED,
                check_vma=False,
            ),
            compiler_options=runtime.compiler_options(),
        )

    def guesses(
        self, variables: Variables, split: Split, rows: Int[np.ndarray, " N"] | None = None
    ) -> list[Guess]:
        """A guess for each of the rows (by default all), in their order."""
        rows = np.arange(len(split)) if rows is None else rows
        page_text = functools.lru_cache(maxsize=BATCH_SIZE)(split.pages.get)
        guesses = {}
        with tqdm(desc="Answering", total=len(rows), leave=False, disable=None) as bar:
            for batch_rows, pending in self._one_ahead(place(variables, self.mesh), split, rows):
                prediction = jax.device_get(pending)
                for number, row in enumerate(batch_rows[batch_rows != ABSENT].tolist()):
                    page = page_text(split.question(row).page)
                    guesses[row] = decode(
                        prediction, number, page, split.tokens, split.examples, row, self.vocabulary
                    )
                    bar.update()
        return [guesses[row] for row in rows.tolist()]

    def _one_ahead(
        self, variables: Variables, split: Split, rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Prediction]]:
        """Starts each batch before yielding the one before, so decoding overlaps computing."""
        started = []
        # Each shape is compiled, and answering is quick: it takes many examples to earn another.
        for shape, members in make_buckets(split.examples.size, rows, 8 * BATCH_SIZE):
            for batch_rows in in_batches(members, min(BATCH_SIZE, len(members))):
                filled = own_rows(batch_rows, self.mesh)
                batch = make_batch(split.tokens, split.examples, filled, shape)
                prediction = self._predict(variables, place(batch, self.mesh, DIVIDED))
                started.append((batch_rows, prediction))
                if len(started) > 1:
                    yield started.pop(0)
        yield from started
