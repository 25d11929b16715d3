"""A Flax network as a `Model`."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
from jax import Array

from dmn_jax.interface import Loss, Model, Needs, Prediction, Variables
from dmn_prep.shapes import Float
from dmn_prep.store.batches import Batch, Inputs, Targets


class Output(NamedTuple):
    prediction: Prediction
    loss: Float[Array, " B"] | None  # what training minimises, if there were targets


@dataclasses.dataclass(frozen=True, eq=False)
class FlaxModel(Model):
    """`network(inputs, targets, key)` gives an `Output`. It is in training if it has a key."""

    network: nn.Module
    bfloat16: bool = dataclasses.field(default=False, kw_only=True)

    @property
    def needs(self) -> Needs:
        return Needs(self.bfloat16)

    def init(self, key: Array, inputs: Inputs) -> Variables:
        def create(frozen: Variables, key: Array, inputs: Inputs) -> Any:
            rngs = {"params": key}
            return self.network.apply(frozen, inputs, None, None, rngs=rngs, mutable="params")[1]

        # This runs once, so optimising it would take longer than it saves.
        quick = {"xla_backend_optimization_level": 0}
        return jax.jit(create, compiler_options=quick)(self.frozen(), key, inputs)

    def predict(self, variables: Variables, inputs: Inputs) -> Prediction:
        return self.apply(variables, inputs, None, None).prediction

    def loss(self, variables: Variables, batch: Batch, key: Array | None) -> Loss:
        prediction, value = self.apply(variables, batch.inputs, batch.targets, key)
        return prediction.scores.loss(batch.targets)._replace(value=value)

    def apply(
        self, variables: Variables, inputs: Inputs, targets: Targets | None, key: Array | None
    ) -> Output:
        output: Any = self.network.apply(variables, inputs, targets, key)
        return output
