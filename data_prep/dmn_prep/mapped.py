"""Arrays that are slow to make, kept in the cache and mapped, so that only what is used is read."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from dmn_prep.errors import InputError
from dmn_prep.files import making, private_cache, read_json, staged, write_json

KEPT = 3  # of each kind, those used last; one may be hundreds of MB
OUTLINE = "outline.json"


def mapped(kind: str, key: str, make: Callable[[], Any]) -> Any:
    """`make` gives dicts and lists of NumPy arrays. `key` must name all that they depend on."""
    try:
        folder = private_cache(kind) / key
    except (OSError, ImportError):  # a bare machine has no library to find the user's cache with
        return make()
    if folder.exists():
        with contextlib.suppress(OSError, ValueError, EOFError):
            return _read(folder)
        shutil.rmtree(folder, ignore_errors=True)
    tree = make()
    with contextlib.suppress(OSError, InputError), making(folder) as is_missing:  # a full disk
        if is_missing:
            _write(tree, folder)
            for old in sorted(folder.parent.glob("[!.]*"), key=os.path.getmtime)[:-KEPT]:
                shutil.rmtree(old)
    return tree


def _write(tree: Any, folder: Path) -> None:
    numbers = itertools.count()

    def saved(array: np.ndarray) -> str:
        np.save(draft / (name := f"{next(numbers)}.{array.dtype}.npy"), array)
        return name

    with staged(folder) as draft:
        draft.mkdir()
        write_json(draft / OUTLINE, _each(saved, tree))


def _read(folder: Path) -> Any:
    def array(name: str) -> np.ndarray:  # the file does not know bfloat16, but its name does
        return np.asarray(np.load(folder / name, mmap_mode="r")).view(name.split(".")[1])

    folder.touch()
    return _each(array, read_json(folder / OUTLINE))


def _each(change: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {name: _each(change, part) for name, part in tree.items()}
    return [_each(change, part) for part in tree] if isinstance(tree, list) else change(tree)
