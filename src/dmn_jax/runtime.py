"""Process and compiler settings that make training on a CPU fast. None changes the mathematics."""

import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import jax

# More devices would leave each too few examples to multiply efficiently, and each holds its own
# copy of the parameters. Further cores help within each product.
MAX_CPU_DEVICES = 8

_CPU_OPTIONS: dict[str, str | int] = {
    # XLA stops at 256 bits even where AVX-512 is available.
    "xla_cpu_prefer_vector_width": 512,
    # The default order keeps more arrays alive so that idle cores can help, but none is idle.
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}

# With a device on every core, threads within a product only get in each other's way.
_DEVICE_PER_CORE_OPTIONS: dict[str, str | int] = {
    "xla_cpu_multi_thread_eigen": False,
    # Eigen in place of YNNPACK, which is no faster then and holds hundreds of MB more.
    "xla_cpu_experimental_ynn_fusion_type": "",
}


def configure(restart: bool = False) -> None:
    """Sets the process up for training. Call it before JAX computes anything.

    `restart` lets it start the command over, once, to change what the C library reads only at
    launch. Pass it only from a program's `__main__` block, before any input or output.
    """
    if restart:
        _restart_with_huge_pages()
    _use_a_device_per_core()


@cache
def compiler_options() -> dict[str, str | int]:
    """For the outermost `jax.jit` of a step whose batch is split over all devices."""
    if jax.default_backend() != "cpu":
        return {}
    options = dict(_CPU_OPTIONS)
    if jax.local_device_count() >= _cores():
        options |= _DEVICE_PER_CORE_OPTIONS
    chosen = os.environ.get("XLA_FLAGS", "")
    return {k: v for k, v in options.items() if k not in chosen and _is_known(k, v)}


def _is_known(option: str, value: str | int) -> bool:
    """XLA's options come and go between releases."""
    try:
        jax.jit(lambda: 0, compiler_options={option: value}).lower().compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _use_a_device_per_core() -> None:
    """A recurrent step is too small to share among threads, so cores share the batch instead."""
    flags = os.environ.get("XLA_FLAGS", "")
    if jax.config.values["jax_num_cpu_devices"] > 0 or "host_platform_device_count" in flags:
        return
    # A power of two divides the usual batch sizes.
    devices = min(2 ** (_cores().bit_length() - 1), MAX_CPU_DEVICES)
    # Once the back end has started, its devices are fixed.
    with suppress(RuntimeError):
        jax.config.update("jax_num_cpu_devices", devices)


def _restart_with_huge_pages() -> None:
    """XLA maps its workspace afresh at every step; in 4 KB pages the faults are slow.

    Telling `mallopt` to keep freed memory is as fast, but fragments the heap until it holds
    several workspaces.
    """
    tunables = os.environ.get("GLIBC_TUNABLES", "")
    watched = sys.gettrace() or sys.getprofile() or sys.flags.inspect
    if "glibc.malloc.hugetlb" in tunables or watched or not _huge_pages_need_asking():
        return
    tunables = f"{tunables}:glibc.malloc.hugetlb=1".lstrip(":")
    with suppress(OSError):
        os.execve(
            sys.executable,
            [sys.executable, *sys.orig_argv[1:]],
            os.environ | {"GLIBC_TUNABLES": tunables},
        )


def _huge_pages_need_asking() -> bool:
    """Whether the kernel gives huge pages only on request, and the C library can make it."""
    try:
        policy = Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text()
    except OSError:
        return False
    library, version = platform.libc_ver()
    recent = library == "glibc" and [int(n) for n in version.split(".")[:2]] >= [2, 35]
    return recent and "[madvise]" in policy
