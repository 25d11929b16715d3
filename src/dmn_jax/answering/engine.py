"""The one path from a model and questions to guesses: for asking, evaluation and validation."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec
from tqdm import tqdm

from dmn_jax import runtime
from dmn_jax.answering.decoding import Guess, Reading, Selected, decode
from dmn_jax.hardware.devices import AXIS, WHOLE, batch_mesh, own_rows, place
from dmn_jax.hardware.traced import can_pass, traced_once
from dmn_jax.interface import Model, Variables
from dmn_jax.nn.scores import Likeliest
from dmn_prep.arrays import ABSENT, Examples
from dmn_prep.config import TextConfig
from dmn_prep.shapes import Int
from dmn_prep.store.batches import Batch, Inputs, Shape, Targets, make_batch
from dmn_prep.store.buckets import in_batches, make_buckets
from dmn_prep.text.vocabulary import Vocabulary

BATCH_SIZE = 64
# An encoder's states outgrow the cache sooner, and its padding soon costs more than compiling.
WIDE_BATCH_SIZE, WIDE_TOKENS_A_SHAPE = 8, 25_000
# Users' questions are read at a few standard shapes, so that no page causes a compilation.
QUESTION_TOKENS, STANDARD_BATCH_SIZE = 24, 8
MIN_BATCHED = 200  # fewer do not win back the time that it takes to compile for batches
DIVIDED = PartitionSpec(AXIS)

Plan = list[tuple[Shape, Int[np.ndarray, " B"]]]  # each batch's shape and rows
Program = Callable[[Variables, Batch], Reading]


can_pass(Batch, Inputs, Targets, Reading, Likeliest)


class Engine:
    """Runs a model on this process's devices. Threads may share it."""

    def __init__(self, model: Model, vocabulary: Vocabulary, cache_key: str = "") -> None:
        """With a key that names the model, its programs are kept wherever JAX keeps its own."""
        runtime.check_not_forked()
        self.model, self.vocabulary = model, vocabulary
        self._ready: Variables = {}
        self._placed: dict[Mesh, Variables] = {}
        self._kept: dict[tuple[int, Mesh], Any] = {}
        self._cache_key = cache_key
        self._programs: dict[tuple, Program] = {}

    def load(self, variables: Variables) -> "Engine":
        """Takes new weights, and keeps what it has compiled."""
        return self.take(self.model.for_answering(variables))

    def take(self, ready: Variables) -> "Engine":
        """The same, for weights that the model's `for_answering` has been through."""
        again = set(map(id, jax.tree.leaves(ready)))
        self._kept = {key: array for key, array in self._kept.items() if key[0] in again}
        self._ready, self._placed = ready, {}
        return self

    def _on(self, mesh: Mesh) -> Variables:
        """An array that the last weights had too, as a frozen one, stays where it is."""

        def placed(array: Any) -> Any:
            if (id(array), mesh) not in self._kept:
                self._kept[id(array), mesh] = place(array, mesh)
            return self._kept[id(array), mesh]

        if mesh not in self._placed:
            self._placed[mesh] = jax.tree.map(placed, self._ready)
        return self._placed[mesh]

    def guesses(self, selected: Selected, plan: Plan) -> dict[int, Guess]:
        """A guess for each row of the plan."""
        runtime.check_not_forked()
        guesses, total = {}, sum(int((rows != ABSENT).sum()) for _, rows in plan)
        hidden = None if total > 1 else True
        with tqdm(desc="Answering", total=total, leave=False, disable=hidden) as bar:
            for rows, pending in self._one_ahead(selected, plan):
                readings = jax.device_get(pending)
                for number, row in enumerate(rows[rows != ABSENT].tolist()):
                    reading = jax.tree.map(operator.itemgetter(number), readings)
                    guesses[row] = decode(reading, selected, row, self.vocabulary)
                    bar.update()
        return guesses

    def _one_ahead(self, selected: Selected, plan: Plan) -> Iterator[tuple[np.ndarray, Reading]]:
        """Starts each batch before yielding the one before, so decoding overlaps computing."""
        started = []
        for shape, rows in plan:
            mesh = batch_mesh(jax.local_devices()[: 1 if len(rows) == 1 else None])
            batch = make_batch(selected.tokens, selected.examples, own_rows(rows, mesh), shape)
            size = tuple(array.shape for array in jax.tree.leaves(batch))
            with runtime.single_precision():
                if size not in self._programs:
                    self._programs[size] = self._program(mesh, batch)
                started.append((rows, self._programs[size](self._on(mesh), batch)))
            if len(started) > 1:
                yield started.pop(0)
        yield from started

    def _program(self, mesh: Mesh, batch: Batch) -> Program:
        read: Program = functools.partial(_read, self.model)
        if mesh.size > 1:
            specs = WHOLE, DIVIDED
            read = jax.shard_map(
                read, mesh=mesh, in_specs=specs, out_specs=DIVIDED, check_vma=False
            )
        elif self._cache_key and runtime.keeps_compilations():
            read = traced_once(read, self._cache_key, self._ready, batch)
        is_alone = mesh.size == len(batch.inputs.example) == 1
        options = runtime.compiler_options(is_alone, is_wide=self.model.needs.is_wide)
        return jax.jit(read, compiler_options=options)


def _read(model: Model, variables: Variables, batch: Batch) -> Reading:
    """The model sees only the inputs. The targets meet its scores afterwards."""
    scores, attention = model.predict(variables, batch.inputs)
    if attention is None:
        attention = jnp.zeros((*batch.inputs.fact_start.shape, 0))
    return Reading(scores.likeliest(), attention, scores.loss(batch.targets).value)


def fitted_plan(examples: Examples, rows: Int[np.ndarray, " N"], is_wide: bool = False) -> Plan:
    """Shapes that fit these very examples: for a data set."""
    if not len(rows):
        return []
    if is_wide:
        size = WIDE_BATCH_SIZE
        buckets = make_buckets(examples.size, rows, size, 1, WIDE_TOKENS_A_SHAPE)
    else:  # each shape is compiled, and answering is quick: it takes many examples to earn another
        size = BATCH_SIZE
        buckets = make_buckets(examples.size, rows, 8 * size)
    return [
        (shape, batch)
        for shape, members in buckets
        for batch in in_batches(members, min(size, len(members)))
    ]


def standard_plan(examples: Examples, text: TextConfig) -> Plan:
    """Shapes that fit any page: for questions as they come."""
    rooms = np.full(len(examples.size), QUESTION_TOKENS)
    while (is_short := rooms < examples.size[:, 2]).any():
        rooms[is_short] *= 4
    lengths = np.array(text.lengths())
    sizes = np.column_stack([lengths[lengths.searchsorted(examples.size[:, 0])], rooms])
    plan = []
    for length, room in np.unique(sizes, axis=0).tolist():
        rows = np.flatnonzero((sizes == [[length, room]]).all(1))
        size = STANDARD_BATCH_SIZE if len(rows) >= MIN_BATCHED else 1
        plan += [(Shape(length, text.max_facts, room), batch) for batch in in_batches(rows, size)]
    return plan
