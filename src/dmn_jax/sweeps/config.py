"""The flags that turn one run into many."""

import dataclasses
import re

from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class Seeds(Settings):
    """Seeds"""

    seeds: int = setting(
        1, "How many seeds to train, counting up from --seed.", minimum=1, below=2**31
    )
    restart_below: float = setting(
        0.0,
        "Try another seed only while validation exact match is below this; 0 trains them all.",
        below=101,
    )
    workers: int = setting(0, "Runs at a time; 0 is one a CPU core, up to 8, or one a GPU.")


@dataclasses.dataclass(frozen=True)
class Grid(Settings):
    """Sweep"""

    vary: tuple[str, ...] = setting(
        (), "A flag and its values, as hops=1,2,3 or tasks=1..20. Repeat it for each flag."
    )
    shard: str = setting("0/1", "i/n: run only the i-th of n shares, counting from 0.")
    dry_run: bool = setting(False, "List the trials, and run none.")

    def values(self) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for text in self.vary:
            name, _, listed = text.lstrip("-").partition("=")
            if not listed:
                raise InputError(f"--vary={text}: write it as --vary=hops=1,2,3")
            if name in values:
                raise InputError(f"--vary={text}: {name} is varied twice")
            expanded = (value for part in listed.split(",") for value in _expand(part.strip()))
            values[name] = list(dict.fromkeys(expanded))
        return values

    def share(self) -> tuple[int, int]:
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", self.shard)
        if not match or int(match[1]) >= int(match[2]):
            raise InputError(f"--shard={self.shard}: write it as i/n, with i from 0 to n - 1")
        return int(match[1]), int(match[2])


def _expand(value: str) -> list[str]:
    match = re.fullmatch(r"(\d{1,4})\.\.(\d{1,4})", value)
    return (match and [str(n) for n in range(int(match[1]), int(match[2]) + 1)]) or [value]
