"""The weights that a run keeps. Their calibration is saved in the same checkpoint."""

from typing import Any, NamedTuple

from dmn_jax.runs.calibration import Calibration
from dmn_jax.runs.checkpoints import Checkpoints
from dmn_jax.runs.directory import RunDirectory

CALIBRATION = "calibration"


class Kept(NamedTuple):
    params: Any
    metrics: dict[str, Any]  # the line of the epoch that gave them
    calibration: Calibration | None  # a checkpoint may lack one, and then the run's file has it

    @classmethod
    def restore(cls, best: Checkpoints, run: RunDirectory) -> "Kept":
        params, notes = best.restore()
        if stored := notes.pop(CALIBRATION, None):
            return cls(params, notes, Calibration(**stored))
        return cls(params, notes, Calibration.read(run.calibration))

    def save(self, best: Checkpoints) -> None:
        """Returns once it is whole."""
        best.save(
            self.metrics["step"], self.params, self.metrics | {CALIBRATION: vars(self.calibration)}
        )
        best.wait()
