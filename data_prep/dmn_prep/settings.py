"""Configuration fields that carry their own help and limits, so flags and checks come free."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any, Self

from dmn_prep.errors import InputError


def setting[T](
    default: T,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    minimum: float = 0,
    below: float = math.inf,
    free: bool = False,
    tunable: bool = False,
) -> T:
    """A dataclass field, and a flag.

    A `free` one may differ when a run resumes. No trained parameter depends on a `tunable` one, so
    it may differ in fine-tuning.
    """
    rule = {"choices": choices, "minimum": minimum, "below": below}
    rule |= {"free": free, "tunable": tunable}
    return dataclasses.field(default=default, metadata={"help": help, **rule})


def settings_of(group: "type[Settings] | Settings") -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(group) if "help" in field.metadata]


def check_known(stored: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(stored).difference(known):
        raise InputError(f"the stored setting {min(unknown)} is unknown; upgrade dmn-jax")


@dataclasses.dataclass(frozen=True)
class Settings:
    """A frozen group of `setting` fields, checked as it is made."""

    def __post_init__(self) -> None:
        for field in settings_of(self):
            value, rule = getattr(self, field.name), field.metadata
            if rule["choices"] and value not in rule["choices"]:
                raise InputError(f"--{field.name}={value}: choose {', '.join(rule['choices'])}")
            if type(value) in (int, float) and not rule["minimum"] <= value < rule["below"]:
                ceiling = f" and below {rule['below']}" if rule["below"] < math.inf else ""
                raise InputError(
                    f"--{field.name}={value}: must be at least {rule['minimum']}{ceiling}"
                )

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        check_known(values, (field.name for field in settings_of(cls)))
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})

    def to_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in settings_of(self)}

    def fixed(self) -> dict[str, Any]:
        """The settings that decide the outcome: paths and stopping points are left out."""
        return {f.name: getattr(self, f.name) for f in settings_of(self) if not f.metadata["free"]}
