"""Gets huge pages for XLA's workspace on Linux, where they make a CPU step up to a third faster.

XLA maps its workspace afresh at every step, and in 4 KB pages the faults are slow. Telling
`mallopt` to keep freed memory is as fast, but fragments the heap until it holds several
workspaces.
"""

import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

TUNABLE = "glibc.malloc.hugetlb"


def restart_with_huge_pages() -> None:
    """Starts the command over, once: the C library reads the setting only at launch.

    Call it only from a program's `__main__` block, before any input or output.
    """
    tunables = os.environ.get("GLIBC_TUNABLES", "")
    if TUNABLE not in tunables and _owns_the_process() and _must_be_asked_for():
        environment = os.environ | {"GLIBC_TUNABLES": f"{tunables}:{TUNABLE}=1".lstrip(":")}
        with suppress(OSError):
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def _owns_the_process() -> bool:
    """False under a debugger or a notebook's %run, which a restart would take down with it."""
    spec = sys.modules["__main__"].__spec__
    program = spec.name if spec else sys.argv[0]
    return sys.orig_argv[-len(sys.argv) :] == [program, *sys.argv[1:]] and not sys.gettrace()


def _must_be_asked_for() -> bool:
    """Whether the kernel gives huge pages only on request, and the C library can make it."""
    policy = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    library, version = platform.libc_ver()
    is_recent = library == "glibc" and [int(n) for n in version.split(".")[:2]] >= [2, 35]
    return is_recent and policy.exists() and "[madvise]" in policy.read_text()
