"""A sweep's folder: which trials it is to hold, and how far each has come.

sweep.json                        the plan
hops=2,dropout=0.1/seed=0/        a trial: an ordinary run directory
hops=2,dropout=0.1/seed=0.log     what it printed
hops=2,dropout=0.1/seed=0.failed  why it failed, if it did
"""

import dataclasses
import itertools
import math
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dmn_jax.runs.directory import SWEEP_MANIFEST, RunDirectory, check_unused
from dmn_jax.runs.settings import RunSettings
from dmn_prep.errors import InputError
from dmn_prep.files import digest, read_versioned, write_json

FORMAT = 1
MAX_TRIALS = 10_000
MAX_FOLDER_NAME = 200


@dataclasses.dataclass(frozen=True)
class Trial:
    setting: tuple[tuple[str, str], ...]
    seed: int

    @property
    def flags(self) -> list[str]:
        return [f"--{name}={value}" for name, value in (*self.setting, ("seed", self.seed))]

    @property
    def name(self) -> str:
        """Also its path in the sweep's folder."""
        folder = ",".join(f"{name}={quote(value, '')}" for name, value in self.setting)
        if len(folder) > MAX_FOLDER_NAME:
            folder = f"{folder[:MAX_FOLDER_NAME]}-{digest(folder)}"
        return f"{folder}/seed={self.seed}".lstrip("/")


@dataclasses.dataclass(frozen=True)
class Plan:
    vary: dict[str, list[str]]
    seeds: range
    restart_below: float

    def __post_init__(self) -> None:
        if math.prod(map(len, [*self.vary.values(), self.seeds])) > MAX_TRIALS:
            raise InputError(f"a sweep may have at most {MAX_TRIALS:,} trials")

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        stored = read_versioned(folder / SWEEP_MANIFEST, FORMAT, "vary", "seeds", "restart_below")
        return cls(stored["vary"], range(*stored["seeds"]), stored["restart_below"])

    def write(self, folder: Path) -> None:
        seeds = self.seeds.start, self.seeds.stop
        write_json(folder / SWEEP_MANIFEST, {"format": FORMAT, **vars(self), "seeds": seeds})

    def check_fits(self, folder: Path) -> None:
        """A sweep may gain values and seeds, but its folder must not be anything else's."""
        if (folder / SWEEP_MANIFEST).exists():
            if list(before := self.read(folder).vary) != list(self.vary):
                varied = ", ".join(before) or "seeds"
                raise InputError(f"{folder}: holds a sweep over {varied}; choose another --run_dir")
        else:
            check_unused(folder)

    def rows(self) -> list[list[Trial]]:
        """The trials of each setting."""
        named = ([(name, value) for value in values] for name, values in self.vary.items())
        return [[Trial(s, seed) for seed in self.seeds] for s in itertools.product(*named)]

    def queues(self) -> list[list[Trial]]:
        """Trials that must run in turn: whether to restart depends on the seeds before."""
        rows = self.rows()
        return rows if self.restart_below else [[trial] for row in rows for trial in row]

    def is_settled_by(self, result: dict[str, Any]) -> bool:
        return 0 < self.restart_below <= result.get("best", {}).get("valid_exact_match", -1)


class TrialFolder(RunDirectory):
    def __init__(self, sweep: Path, trial: Trial) -> None:
        super().__init__(sweep / trial.name)
        self.log, self.failure = self.path.with_suffix(".log"), self.path.with_suffix(".failed")

    def has_finished(self, settings: RunSettings) -> bool:
        """Not if it is now to stop later, to be tested, or to read other files."""
        stored = self.read_result().get("config", {})
        return bool(stored) and not settings.changes_from(stored, free=True)
