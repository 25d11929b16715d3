"""What the episodic memory is worth to the accurate reader, on validation.

    python experiments/accurate_memory.py runs/reader_accurate HOPS

The input module is frozen, and new memory and answer modules are trained over it. With 0 hops there
is no memory: the answer module sees the question in its place. The selector gets no vote.
"""

import dataclasses
import json
import sys
from typing import Any

from accurate_choices import with_settings

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig, TrainConfig
from dmn_jax.interface import Loss, Model, Needs, Prediction, Variables
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.training.trainer import Trainer
from dmn_prep.config import DataConfig
from dmn_prep.prepare import prepare
from dmn_prep.store.batches import Batch, Inputs

DATA = DataConfig("squad", max_examples=10_000)
TRAINING = TrainConfig(epochs=1, decay_epochs=1, batch_size=32, weight_decay=0.03)


@dataclasses.dataclass(frozen=True, eq=False)
class NewHead(Model):
    whole: Model
    input_params: Any

    @property
    def needs(self) -> Needs:
        return self.whole.needs

    def frozen(self) -> Variables:
        return self.whole.frozen() | {"input_params": self.input_params}

    def init(self, key: Any, inputs: Inputs) -> Variables:
        variables = self.whole.init(key, inputs)
        del variables["params"]["input"]
        return variables

    def predict(self, variables: Variables, inputs: Inputs) -> Prediction:
        return self.whole.predict(joined(variables), inputs)

    def loss(self, variables: Variables, batch: Batch, key: Any) -> Loss:
        return self.whole.loss(joined(variables), batch, key)


def joined(variables: Variables) -> Variables:
    return variables | {"params": variables["params"] | {"input": variables["input_params"]}}


if __name__ == "__main__":
    runtime.start(DeviceConfig())
    base, hops = SavedModel.load(sys.argv[1]), int(sys.argv[2])
    model = NewHead(with_settings(base, hops=hops, selector_vote=0).model, base.params["input"])
    data = prepare(DATA, base.text, vocabulary=base.vocabulary)
    trainer = Trainer(model, data, TRAINING, RunDirectory(f"runs/accurate-head-{hops}"))
    trainer.train()
    print(json.dumps({"new_head_hops": hops, **trainer.progress.history[-1]}))
