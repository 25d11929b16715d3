"""Configuration fields that carry their own help and limits, so flags and checks come free."""

import dataclasses
import math
from typing import Any, Self, TypeVar

from dmn_prep.errors import InputError

T = TypeVar("T")


def setting(
    default: T,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    minimum: float = 0,
    below: float = math.inf,
    free: bool = False,
) -> T:
    """A dataclass field. A `free` one may differ when a run resumes."""
    limits = {"choices": choices, "minimum": minimum, "below": below}
    return dataclasses.field(default=default, metadata={"help": help, "free": free, **limits})


@dataclasses.dataclass(frozen=True)
class Settings:
    """A frozen group of `setting` fields, checked as it is made."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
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
        if unknown := values.keys() - {field.name for field in dataclasses.fields(cls)}:
            raise InputError(f"the stored setting {min(unknown)} is unknown; upgrade dmn-jax")
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})

    def fixed(self) -> dict[str, Any]:
        """The settings that decide the outcome: paths and stopping points are left out."""
        fields = dataclasses.fields(self)
        return {f.name: getattr(self, f.name) for f in fields if not f.metadata["free"]}
