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
from dmn_jax.interface import Variables
from dmn_jax.models.flax_model import BuiltIn
from dmn_jax.nn.scores import Output
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.saved_model import Trained
from dmn_jax.training.trainer import Trainer
from dmn_prep.config import DataConfig
from dmn_prep.prepare import prepare
from dmn_prep.store.batches import Batch

DATA = DataConfig("squad", max_examples=10_000)
TRAINING = TrainConfig(epochs=1, decay_epochs=1, batch_size=32, weight_decay=0.03)


@dataclasses.dataclass(frozen=True, eq=False)
class NewHead(BuiltIn):
    input_params: Any = None

    def frozen(self) -> Variables:
        return super().frozen() | {"input_params": self.input_params}

    def init(self, key: Any, batch: Batch) -> Variables:
        variables = super().init(key, batch)
        del variables["params"]["input"]
        return variables

    def apply(self, variables: Variables, batch: Batch, key: Any) -> Output:
        params = variables["params"] | {"input": variables["input_params"]}
        return super().apply(variables | {"params": params}, batch, key)


if __name__ == "__main__":
    runtime.start(DeviceConfig())
    base, hops = Trained.load(sys.argv[1]), int(sys.argv[2])
    head = NewHead(**vars(base.model), input_params=base.params["input"])
    model = with_settings(dataclasses.replace(base, model=head), hops=hops, selector_vote=0).model
    data = prepare(DATA, base.text, vocabulary=base.model.vocabulary)
    trainer = Trainer(model, data, TRAINING, RunDirectory(f"runs/accurate-head-{hops}"))
    trainer.train()
    print(json.dumps({"new_head_hops": hops, **trainer.progress.history[-1]}))
