"""Scores weights on the validation split, and fits their calibration."""

import dataclasses

from dmn_jax.answering.confidence import MIN_QUESTIONS, calibrate
from dmn_jax.answering.engine import Engine
from dmn_jax.interface import Model, Variables
from dmn_jax.runs.calibration import Calibration
from dmn_jax.scoring.evaluation import Evaluation, guess_split
from dmn_prep.config import PROBES
from dmn_prep.sources.probes import teaches_abstention
from dmn_prep.store.prepared import Prepared


class Validator:
    def __init__(self, model: Model, data: Prepared, inherited: Calibration | None) -> None:
        """A fine-tuned model has `inherited` a calibration, for when its data cannot fit one."""
        self.engine, self.data = Engine(model, data.vocabulary), data
        self.inherited = inherited or Calibration()
        self.valid = data.split("valid") if data.has("valid") else None

    def validate(self, variables: Variables) -> dict[str, float]:
        if self.valid is None:
            return {}
        self._evaluation = Evaluation.of(self.engine.load(variables), self.valid, Calibration())
        return {f"valid_{name}": mean for name, mean in self._evaluation.means().items()}

    def calibrate(self) -> Calibration:
        """For the weights that were validated last."""
        if self.valid is None or len(self.valid) < MIN_QUESTIONS:
            return self.inherited
        if self.data.has(PROBES):
            probes = self.data.split(PROBES)
            return calibrate(probes, guess_split(self.engine, probes))
        if self.inherited.on_topic and not teaches_abstention(self._evaluation.questions):
            return self.inherited
        fitted = calibrate(self.valid, self._evaluation.guesses)
        return dataclasses.replace(fitted, verdict=fitted.verdict or self.inherited.verdict)
