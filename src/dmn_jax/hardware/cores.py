"""The CPU cores that this process may use."""

import math
import os
from pathlib import Path

QUOTA = Path("/sys/fs/cgroup/cpu.max")  # microseconds of CPU time in each period, and the period


def usable_cores() -> list[int]:
    """A container sees all of its host's, but may have the time of only a few."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = sorted(os.sched_getaffinity(0) if has_affinity else range(os.cpu_count() or 1))
    time, period = QUOTA.read_text().split() if QUOTA.exists() else ("max", "")
    return cores if time == "max" else cores[: math.ceil(int(time) / int(period))]
