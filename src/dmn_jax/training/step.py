"""The compiled training step, data-parallel over a mesh."""

from collections.abc import Callable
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


def make_steps(model: Model, optimizer: optax.GradientTransformation, mesh: Mesh) -> Steps:
    def step(state: State, frozen: Variables, batch: Batch, seed: Array) -> State:
        key = jax.random.fold_in(jax.random.key(seed), state.step)
        real = batch.inputs.example != ABSENT
        examples = lax.psum(real.sum(), AXIS)

        def objective(params: Any) -> tuple[Array, Array]:
            loss = model.loss({"params": params, **frozen}, batch, key)
            total = jnp.where(real, loss.value, 0).sum()
            return total / examples, jnp.array([total, (real & loss.correct).sum(), real.sum()])

        gradients, totals = lax.psum(jax.grad(objective, has_aux=True)(state.params), AXIS)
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
