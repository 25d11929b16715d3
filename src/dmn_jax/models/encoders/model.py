"""A network whose input module is an encoder, with the pretrained weights and its selector."""

import dataclasses

import jax.numpy as jnp
from jax import Array

from dmn_jax.hardware.devices import quickest_precision
from dmn_jax.interface import Needs, Variables
from dmn_jax.models.encoders.bert import merged
from dmn_jax.models.encoders.shortlist import Shortlist
from dmn_jax.models.flax_model import FlaxModel, Output
from dmn_jax.models.parts import Selector
from dmn_prep.store.batches import Inputs, Targets
from dmn_prep.text.encoder_files import Encoder


@dataclasses.dataclass(frozen=True, eq=False)
class WithEncoder(FlaxModel):
    encoder: Encoder
    low_precision: bool
    shortlist: Shortlist | None
    selector: Selector | None

    @property
    def needs(self) -> Needs:
        return Needs(self.bfloat16, False, self.encoder.checksum, ("input/bert",), is_wide=True)

    def frozen(self) -> Variables:
        selector = {"selector": self.selector.variables} if self.selector else {}
        return _holding(self.encoder.weights) | selector

    def for_answering(self, variables: Variables) -> Variables:
        dtype = quickest_precision() if self.low_precision else jnp.float32
        changes = variables["params"]["input"]["bert"]
        ready = variables | _holding(merged(self.encoder.weights, changes, dtype))
        if self.selector:
            ready["selector"] = self.selector.model.for_answering(variables["selector"])
        return ready

    def apply(
        self, variables: Variables, inputs: Inputs, targets: Targets | None, key: Array | None
    ) -> Output:
        if not (self.shortlist and self.selector):
            return super().apply(variables, inputs, targets, key)
        training = key is not None
        quick = self.selector.model.predict(variables["selector"], inputs)
        chosen = self.shortlist.of(inputs, quick, targets if training else None)
        output = super().apply(variables, chosen, targets, key)
        if training:  # the selector has learnt these very questions, so its vote would mislead
            return output
        return output._replace(prediction=self.shortlist.voted(output.prediction, quick))


def _holding(weights: Variables) -> Variables:
    return {"frozen": {"input": {"bert": {"weights": weights}}}}
