"""The fitted numbers that go with a set of weights, and turn its guesses into confidences."""

import dataclasses
from pathlib import Path

from dmn_prep.files import intact, read_json, write_json


@dataclasses.dataclass(frozen=True)
class Calibration:
    """With no weights, confidence is the model's own probability and nothing is withheld."""

    right: list[float] | None = None
    on_topic: list[float] | None = None
    threshold: float = 0.0
    verdict: list[float] | None = None  # for a yes or a no, in place of the other two
    asking_words: list[str] | None = None  # what a story may lack; see `answering.strangers`

    @classmethod
    def read(cls, path: Path) -> "Calibration | None":
        with intact(path):
            return cls(**read_json(path)) if path.exists() else None

    def write(self, path: Path) -> None:
        write_json(path, vars(self))
