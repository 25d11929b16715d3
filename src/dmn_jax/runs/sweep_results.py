"""What a sweep has found so far, read from its folders. Only validation ever chooses or ranks."""

import collections
import dataclasses
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dmn_jax.runs.directory import merit
from dmn_jax.runs.sweep_plan import Plan, Trial, TrialFolder
from dmn_prep.config import DataConfig
from dmn_prep.errors import InputError

DATA_FLAGS = {field.name for field in dataclasses.fields(DataConfig)} - {"max_examples"}


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # the sample's; None for a single value

    @classmethod
    def of(cls, values: Sequence[float | None]) -> "Spread | None":
        if not (known := [value for value in values if value is not None]):
            return None
        return cls(statistics.fmean(known), statistics.stdev(known) if len(known) > 1 else None)


@dataclasses.dataclass(frozen=True)
class Outcome:
    trial: Trial
    folder: TrialFolder
    result: dict[str, Any]

    @property
    def valid(self) -> float | None:
        return self.result["best"].get("valid_exact_match")

    @property
    def test(self) -> float | None:
        return self.result.get("exact_match")


@dataclasses.dataclass(frozen=True)
class Row:
    """One setting, with the seeds that have finished."""

    setting: dict[str, str]
    outcomes: list[Outcome]

    @property
    def best(self) -> Outcome | None:
        """Without validation data there is no choosing among seeds."""
        if validated := [outcome for outcome in self.outcomes if outcome.valid is not None]:
            return max(validated, key=lambda outcome: merit(outcome.result["best"]))
        return self.outcomes[0] if len(self.outcomes) == 1 else None

    @property
    def valid(self) -> Spread | None:
        return Spread.of([outcome.valid for outcome in self.outcomes])

    @property
    def test(self) -> Spread | None:
        return Spread.of([outcome.test for outcome in self.outcomes])

    def mean_of(self, key: str) -> float | None:
        spread = Spread.of([outcome.result.get(key) for outcome in self.outcomes])
        return spread.mean if spread else None


@dataclasses.dataclass(frozen=True)
class Results:
    plan: Plan
    rows: list[Row]
    absent: dict[str, str]  # each trial that should have a result and has none, and why

    @classmethod
    def read(cls, folders: list[Path]) -> "Results":
        """Shards may have written to one folder, or each to its own."""
        plan = Plan.read(folders[0])
        for other in folders[1:]:
            if Plan.read(other) != plan:
                raise InputError(f"{other}: not a shard of the same sweep as {folders[0]}")
        rows, absent = [], {}
        for trials in plan.rows():
            rows.append(Row(dict(trials[0].setting), []))
            for trial in trials:
                places = [TrialFolder(folder, trial) for folder in folders]
                if found := next((place for place in places if place.result.exists()), None):
                    rows[-1].outcomes.append(Outcome(trial, found, found.read_result()))
                    if plan.is_settled_by(rows[-1].outcomes[-1].result):
                        break
                elif failure := next((p.failure for p in places if p.failure.exists()), None):
                    absent[trial.name] = f"failed: {failure.read_text(encoding='utf-8')}"
                else:
                    absent[trial.name] = "missing"
                    if plan.restart_below:  # whether later seeds are needed is not yet known
                        break
        return cls(plan, rows, absent)

    def best_seed(self, folder: Path) -> TrialFolder:
        if len(self.rows) == 1 and (best := self.rows[0].best):
            return best.folder
        example = folder / self.plan.rows()[0][0].name
        raise InputError(f"{folder}: holds several runs; name one of them, such as {example}")

    def ranks(self) -> list[int | None]:
        """By mean validation score, among the settings that were validated on the same data."""
        ranks: list[int | None] = [None] * len(self.rows)
        rivals = collections.defaultdict(list)
        for number, row in enumerate(self.rows):
            if row.valid:
                data = tuple(value for name, value in row.setting.items() if name in DATA_FLAGS)
                rivals[data].append((-round(row.valid.mean, 6), number))
        for scores in rivals.values():
            ordered = sorted(score for score, _ in scores)
            for score, number in scores if len(scores) > 1 else ():
                ranks[number] = 1 + ordered.index(score)
        return ranks
