"""Scores weights on the validation split, and fits their calibration."""

import dataclasses
import functools

from dmn_jax.answering.confidence import MIN_QUESTIONS, calibrate
from dmn_jax.answering.engine import Engine
from dmn_jax.answering.strangers import asking_words
from dmn_jax.interface import Model, Variables
from dmn_jax.runs.calibration import Calibration
from dmn_jax.scoring.evaluation import Evaluation, guess_split
from dmn_prep.config import PROBES
from dmn_prep.sources.probes import teaches_abstention
from dmn_prep.store.prepared import Prepared
from dmn_prep.text.vocabulary import WholeWords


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
        return dataclasses.replace(self._regressions(), asking_words=self._asking_words)

    @functools.cached_property
    def _asking_words(self) -> list[str] | None:
        vocabulary, is_stories = self.data.vocabulary, self.data.text_config.selection == "latest"
        if self.valid is None or not (is_stories and isinstance(vocabulary, WholeWords)):
            return self.inherited.asking_words
        own = asking_words(self.data.split("train"), self.valid, vocabulary)
        return own and sorted({*own, *(self.inherited.asking_words or ())})

    def _regressions(self) -> Calibration:
        if self.valid is None or len(self.valid) < MIN_QUESTIONS:
            return self.inherited
        if self.data.has(PROBES):
            probes = self.data.split(PROBES)
            return calibrate(probes, guess_split(self.engine, probes))
        if self.inherited.on_topic and not teaches_abstention(self._evaluation.questions):
            return self.inherited
        fitted = calibrate(self.valid, self._evaluation.guesses)
        return dataclasses.replace(fitted, verdict=fitted.verdict or self.inherited.verdict)
