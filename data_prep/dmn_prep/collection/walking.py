"""Finds the files under some folders, and tells when one has changed."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from dmn_prep.errors import InputError
from dmn_prep.files import stamp

MAX_FILES = 200_000
HIDDEN = (".", "~$")  # Word keeps a lock file named ~$… beside an open document


def expanded(paths: Iterable[str | Path]) -> list[str]:
    """A shell leaves the ~ and the * alone in --page=~/notes/*.md."""
    found = []
    for path in map(os.path.expanduser, paths):
        matches = [] if os.path.lexists(path) else glob.glob(path, recursive=True)  # noqa: PTH207
        found += sorted(matches) or [path]
    return list(dict.fromkeys(found))


def walk(roots: list[str], barred: Path) -> tuple[dict[str, str], list[str]]:
    """Each file's stamp, and what could not be looked at. Links reach nothing a second time."""
    files: dict[str, str] = {}
    problems, seen, waiting = [], {_identity(barred.stat(), str(barred))}, roots[::-1]
    while waiting:
        path = waiting.pop()
        try:
            status = os.stat(path)  # noqa: PTH116
            if (identity := _identity(status, path)) in seen:
                continue
            seen.add(identity)
            if stat.S_ISDIR(status.st_mode):
                waiting += sorted(_visible(path), reverse=True)
            elif stat.S_ISREG(status.st_mode):
                files[path] = stamp(status)
        except OSError as error:
            if not Path(path).is_symlink():  # one that leads nowhere, or round in a circle
                problems.append(f"{path}: cannot be read: {error.strerror}")
        if len(files) + len(waiting) > MAX_FILES:
            raise InputError(f"{roots[0]}: a collection may have up to {MAX_FILES:,} files")
    return files, problems


def _identity(status: os.stat_result, path: str) -> object:
    return status.st_dev, status.st_ino or path  # some file systems number no files


def _visible(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        yield from (entry.path for entry in entries if not entry.name.startswith(HIDDEN))
