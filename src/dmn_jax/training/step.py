"""The compiled training step, data-parallel over a mesh."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

from dmn_jax import runtime
from dmn_jax.hardware.devices import AXIS, WHOLE
from dmn_jax.interface import Model, Variables
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Float, Int
from dmn_prep.store.batches import Batch

STACKED_BATCHES = PartitionSpec(None, AXIS)
MIXED = "BF16_BF16_F32"


class State(NamedTuple):
    params: Any
    optimizer: Any
    step: Int[Array, ""]
    totals: Float[Array, "3"]  # the epoch's loss, right answers and examples so far


# Takes the state, the frozen variables, a stack of batches, how many of them to use, and the seed,
# which is an argument so that all seeds share one compiled program.
# Returns the new state, and its totals again in a form that outlives the next call.
Steps = Callable[[State, Variables, Batch, int, int], tuple[State, Array]]


def initial_state(params: Any, optimizer: optax.GradientTransformation) -> State:
    return State(params, jax.jit(optimizer.init)(params), jnp.int32(0), jnp.zeros(3, jnp.float32))


def make_steps(
    model: Model, optimizer: optax.GradientTransformation, mesh: Mesh, parts: int = 1
) -> Steps:
    """Each device works through its share of a batch in so many `parts`."""

    def step(state: State, frozen: Variables, batch: Batch, seed: Array) -> State:
        key = jax.random.fold_in(jax.random.key(seed), state.step)
        examples = lax.psum((batch.inputs.example != ABSENT).sum(), AXIS)

        def objective(params: Any, part: Batch) -> tuple[Array, Array]:
            real = part.inputs.example != ABSENT
            loss = model.loss({"params": params, **frozen}, part, key)
            total = jnp.where(real, loss.value, 0).sum()
            return total / examples, jnp.array([total, (real & loss.correct).sum(), real.sum()])

        of_part = functools.partial(jax.grad(objective, has_aux=True), state.params)
        # Weights, sums and the optimizer stay in float32.
        with jax.default_matmul_precision(MIXED) if model.needs.bfloat16 else nullcontext():
            gradients, totals = lax.psum(_summed(of_part, batch, parts), AXIS)
        updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.params)
        params = optax.apply_updates(state.params, updates)
        return State(params, optimizer_state, state.step + 1, state.totals + totals)

    def steps(
        state: State, frozen: Variables, batches: Batch, count: Array, seed: Array
    ) -> tuple[State, Array]:
        def numbered(number: Any, state: State) -> State:
            return step(state, frozen, jax.tree.map(lambda array: array[number], batches), seed)

        single = len(batches.inputs.example) == 1
        state = numbered(0, state) if single else lax.fori_loop(0, count, numbered, state)
        return state, state.totals + 0

    specs = (WHOLE, WHOLE, STACKED_BATCHES, WHOLE, WHOLE)
    sharded = jax.shard_map(steps, mesh=mesh, in_specs=specs, out_specs=WHOLE, check_vma=False)
    options = runtime.compiler_options(bfloat16=model.needs.bfloat16)
    return jax.jit(sharded, donate_argnums=0, compiler_options=options)


def _summed(function: Callable[[Batch], Any], batch: Batch, parts: int) -> Any:
    if parts == 1:
        return function(batch)
    divided = jax.tree.map(lambda a: a.reshape(parts, len(a) // parts, *a.shape[1:]), batch)
    shapes = jax.eval_shape(function, jax.tree.map(lambda a: a[0], divided))

    def add(total: Any, part: Batch) -> tuple[Any, None]:
        return jax.tree.map(jnp.add, total, function(part)), None

    return lax.scan(add, jax.tree.map(jnp.zeros_like, shapes), divided)[0]
