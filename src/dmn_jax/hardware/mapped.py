"""Arrays that are slow to make, kept in the cache and mapped, so that only what is used is read."""

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from dmn_prep.errors import InputError
from dmn_prep.files import making, private_cache, read_json, staged, write_json

KEPT = 3  # those used last; each may be hundreds of MB
OUTLINE = "outline.json"


def mapped(key: str, make: Callable[[], Any]) -> Any:
    """`make` gives dicts and lists of NumPy arrays. `key` must name all that they depend on."""
    try:
        folder = private_cache("weights") / key
    except OSError:
        return make()
    if folder.exists():
        with contextlib.suppress(OSError, ValueError, EOFError):
            return _read(folder)
        shutil.rmtree(folder, ignore_errors=True)
    tree = make()
    with contextlib.suppress(OSError, InputError), making(folder) as is_missing:  # a full disk
        if is_missing:
            _write(tree, folder)
            others = sorted(folder.parent.glob("[!.]*"), key=os.path.getmtime)
            for old in others[:-KEPT]:
                shutil.rmtree(old)
    return tree


def _write(tree: Any, folder: Path) -> None:
    arrays, structure = jax.tree.flatten(tree)
    names = [f"{number}.{array.dtype}.npy" for number, array in enumerate(arrays)]
    with staged(folder) as draft:
        draft.mkdir()
        for name, array in zip(names, arrays, strict=True):
            np.save(draft / name, array)
        write_json(draft / OUTLINE, jax.tree.unflatten(structure, names))


def _read(folder: Path) -> Any:
    def array(name: str) -> np.ndarray:  # the file does not know bfloat16, but its name does
        return np.asarray(np.load(folder / name, mmap_mode="r")).view(name.split(".")[1])

    folder.touch()
    return jax.tree.map(array, read_json(folder / OUTLINE))
