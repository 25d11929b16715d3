"""Mends JAX's cache of compiled programs.

JAX writes an entry in place and never replaces one. So one that a kill or a full disk cut short
would be warned about, and compiled again, on every later run.
"""

from contextlib import suppress
from pathlib import Path

from dmn_prep.errors import InputError
from dmn_prep.files import read_json, write_json

LEDGER = "whole.json"  # the size and time of each entry that has been checked


def drop_damaged_entries(folder: Path) -> None:
    checked, whole = {}, {}
    with suppress(OSError, InputError):
        checked = read_json(folder / LEDGER)
    for entry in folder.glob("*-cache"):
        with suppress(OSError):  # another process may be mending it too
            status = entry.stat()
            mark = [status.st_size, status.st_mtime_ns]
            if checked.get(entry.name) == mark or _is_whole(entry.read_bytes()):
                whole[entry.name] = mark
            else:
                entry.unlink()
    if whole != checked:
        with suppress(OSError, InputError):  # the cache may be read-only
            write_json(folder / LEDGER, whole)


def _is_whole(content: bytes) -> bool:
    from jax._src.compilation_cache import decompress_executable  # it knows which codec it used

    try:
        return bool(decompress_executable(content))
    except Exception:  # each codec has its own
        return False
