"""Keeps traced programs on disk. JAX keeps compiled ones, but has to trace before it can look."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from jax import export

from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir, digest, staged

CHECK_BYTES = 4


def traced_once(function: Callable[..., Any], key: str, *arguments: Any) -> Callable[..., Any]:
    """`function` for arguments shaped like these. `key` must name all else that it depends on."""
    shapes = str(jax.tree.map(lambda array: f"{array.dtype}{array.shape}", arguments))
    settings = jax.__version__, jax.default_backend(), str(jax.config.jax_default_matmul_precision)
    path = cache_dir() / "traced" / digest(key, shapes, settings)
    if not (program := _read(path)):
        program = bytes(export.export(jax.jit(function))(*arguments).serialize())
        with contextlib.suppress(OSError, InputError), staged(path) as draft:
            draft.write_bytes(_check(program) + program)
    return export.deserialize(bytearray(program)).call


def can_pass(*kinds: type) -> None:
    """Lets such programs take and give these named tuples."""
    for kind in kinds:
        export.register_namedtuple_serialization(kind, serialized_name=f"dmn.{kind.__name__}")


def _read(path: Path) -> bytes:
    """Empty if it is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return b""
    return stored[CHECK_BYTES:] if stored[:CHECK_BYTES] == _check(stored[CHECK_BYTES:]) else b""


def _check(program: bytes) -> bytes:
    return zlib.crc32(program).to_bytes(CHECK_BYTES)
