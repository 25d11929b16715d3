"""The four modules joined into one network."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
from jax import Array

from dmn_jax.interface import Prediction
from dmn_jax.models.dmn.supervision import Supervision
from dmn_jax.models.flax_model import Output
from dmn_jax.nn.layers import Dropout
from dmn_prep.store.batches import Inputs, Targets


class DMN(nn.Module):
    """Each module comes as a function that makes it. The input module reads the question too."""

    input_module: Callable[[], Any]
    memory_module: Callable[[], Any]
    answer_module: Callable[[], Any]
    supervision: Supervision
    dropout: float

    @nn.compact
    def __call__(self, inputs: Inputs, targets: Targets | None, key: Array | None) -> Output:
        drop, supervision = Dropout(self.dropout, key, inputs.example), self.supervision
        question, facts = self.input_module()(inputs, drop)
        taught: Any = targets and supervision.gate_targets(targets, facts.mask.shape[1])
        forced = {"forced": taught} if supervision.forces and key is not None else {}
        memory = self.memory_module()(facts, question.vector, **forced)
        scores = self.answer_module()(question.vector, memory, facts, inputs, drop)
        loss = targets and scores.loss(targets).value + supervision.loss(memory.scores, taught)
        return Output(Prediction(scores, memory.gates.transpose(1, 2, 0)), loss)
