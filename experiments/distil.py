"""Trains `fast` further on the accurate reader's probabilities, and scores it on validation.

    python experiments/distil.py runs/reader_accurate WEIGHT

WEIGHT is the teacher's share of the loss; 0 is the control, which trains on the answers alone.
"""

import dataclasses
import json
import sys
from typing import Any

import jax
import optax
from accurate_choices import with_settings

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig, TrainConfig
from dmn_jax.interface import Loss, Variables
from dmn_jax.models.flax_model import BuiltIn
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.saved_model import Trained
from dmn_jax.training.trainer import Trainer
from dmn_prep.config import DataConfig
from dmn_prep.prepare import prepare
from dmn_prep.store.batches import Batch

DATA = DataConfig("squad", max_examples=16_000)
TRAINING = TrainConfig(epochs=1, decay_epochs=1, learning_rate=1e-3, keep="last")
TEMPERATURE = 2.0


@dataclasses.dataclass(frozen=True, eq=False)
class Taught(BuiltIn):
    teacher: Any = None
    weight: float = 0.0

    def frozen(self) -> Variables:
        return super().frozen() | {"teacher": self.teacher.variables}

    def loss(self, variables: Variables, batch: Batch, key: Any) -> Loss:
        output = self.apply(variables, batch, key)
        loss = (1 - self.weight) * output.loss
        if self.weight:
            taught = self.teacher.model.apply(variables["teacher"], batch, None).answers.logits
            targets = jax.nn.softmax(taught / TEMPERATURE)
            soft = optax.softmax_cross_entropy(output.answers.logits / TEMPERATURE, targets)
            loss += self.weight * TEMPERATURE**2 * soft
        return Loss(loss, output.answers.is_right())


if __name__ == "__main__":
    runtime.start(DeviceConfig())
    student, weight = Trained.load("fast"), float(sys.argv[2])
    # The vote would be the student's own.
    teacher = with_settings(Trained.load(sys.argv[1]), selector_vote=0.0, read_shortlist=112)
    model = Taught(**vars(student.model), teacher=teacher, weight=weight)
    data = prepare(DATA, student.text, vocabulary=student.model.vocabulary)
    trainer = Trainer(model, data, TRAINING, RunDirectory(f"runs/distil-{weight}"), student.params)
    trainer.train()
    print(json.dumps({"teacher_weight": weight, **trainer.progress.history[-1]}))
