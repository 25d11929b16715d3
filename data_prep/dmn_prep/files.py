"""Reading users' files as text, and writing ours so that a crash leaves no half of one."""

import contextlib
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmn_prep.errors import InputError


def cache_dir() -> Path:
    """The per-user folder for what can be made again."""
    import platformdirs

    return Path(os.environ.get("DMN_CACHE_DIR") or platformdirs.user_cache_dir("dmn-jax"))


def decode(data: bytes, name: str) -> str:
    from bs4 import UnicodeDammit

    if not data:  # UnicodeDammit would warn of characters that it could not decode
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{name}: this is a binary file, not text")
    return text


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), str(path))


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a place to write a file or folder, which becomes `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def making(path: Path) -> Iterator[bool]:
    """Yields whether `path` is still to be made, after waiting for any process that is at it."""
    if path.exists():
        yield False
        return

    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        yield not path.exists()


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:20]


def write_json(path: Path, value: Any) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """One of our own JSON files, which carry a format version."""
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        version = int(stored["format"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: damaged") from None
    if version > newest:
        raise InputError(f"{path}: format {version} is newer than {newest}; upgrade dmn-jax")
    return stored
