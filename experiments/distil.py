"""Trains reader_accurate's selector further on its probabilities, and scores it on validation.

    python experiments/distil.py runs/reader_accurate WEIGHT

WEIGHT is the teacher's share of the loss; 0 is the control, which trains on the answers alone.
"""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

import jax
import optax
from accurate_choices import with_settings

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig, TrainConfig
from dmn_jax.interface import Loss, Model, Prediction, Variables
from dmn_jax.models.flax_model import FlaxModel
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.training.trainer import Trainer
from dmn_prep.config import DataConfig
from dmn_prep.prepare import prepare
from dmn_prep.store.batches import Batch, Inputs

DATA = DataConfig("squad", max_examples=16_000)
TRAINING = TrainConfig(epochs=1, decay_epochs=1, learning_rate=1e-3, keep="last")
TEMPERATURE = 2.0


@dataclasses.dataclass(frozen=True, eq=False)
class Taught(Model):
    student: FlaxModel
    teacher: SavedModel
    weight: float

    def frozen(self) -> Variables:
        teacher = self.teacher.model.for_answering(self.teacher.variables)
        return self.student.frozen() | {"teacher": teacher}

    def init(self, key: Any, inputs: Inputs) -> Variables:
        return self.student.init(key, inputs)

    def predict(self, variables: Variables, inputs: Inputs) -> Prediction:
        return self.student.predict(variables, inputs)

    def loss(self, variables: Variables, batch: Batch, key: Any) -> Loss:
        (scores, _), own = self.student.apply(variables, batch.inputs, batch.targets, key)
        loss = (1 - self.weight) * own  # type: ignore[operator]
        if self.weight:
            taught = self.teacher.model.predict(variables["teacher"], batch.inputs).scores
            ours, theirs = (
                s.logits.reshape(len(s.logits), -1) / TEMPERATURE for s in (scores, taught)
            )
            soft = optax.softmax_cross_entropy(ours, jax.nn.softmax(theirs))
            loss += self.weight * TEMPERATURE**2 * soft
        return scores.loss(batch.targets)._replace(value=loss)


if __name__ == "__main__":
    runtime.start(DeviceConfig())
    student, weight = SavedModel.load(Path(sys.argv[1], "selector")), float(sys.argv[2])
    assert isinstance(student.model, FlaxModel)
    # The vote would be the student's own.
    teacher = with_settings(SavedModel.load(sys.argv[1]), selector_vote=0.0, read_shortlist=112)
    model = Taught(student.model, teacher, weight)
    data = prepare(DATA, student.text, vocabulary=student.vocabulary)
    trainer = Trainer(model, data, TRAINING, RunDirectory(f"runs/distil-{weight}"), student)
    trainer.train()
    print(json.dumps({"teacher_weight": weight, **trainer.progress.history[-1]}))
