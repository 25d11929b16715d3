"""Reading users' files as text, and writing ours so that a crash leaves no half of one."""

import contextlib
import functools
import glob
import hashlib
import importlib
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

from dmn_prep.errors import InputError


def cache_dir() -> Path:
    """The per-user folder for what can be made again."""
    import platformdirs

    return Path(os.environ.get("DMN_CACHE_DIR") or platformdirs.user_cache_dir("dmn-jax"))


def private_cache(name: str) -> Path:
    """A folder in it that no other user can look into."""
    (folder := cache_dir() / name).mkdir(0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def decode(data: bytes, name: str, charset: str | None = None) -> str:
    """What is not Unicode is in `charset`, or that of its `<meta>`, or else Windows-1252."""
    try:  # the library is slow to import, and a bare machine lacks it for its flag files
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4.dammit import EncodingDetector, UnicodeDammit

        charset = charset or EncodingDetector.find_declared_encoding(data[:16_384], True, True)
        # Browsers take these labels, too, to mean Windows-1252.
        declared = [] if charset in (None, "iso-8859-1", "latin1", "utf-16") else [str(charset)]
        encodings = [*declared, "windows-1252", "latin-1"]  # the last never fails
        text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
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
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(draft)):
            raise
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextlib.contextmanager
def making(path: Path) -> Iterator[bool]:
    """Yields whether `path` is still to be made, after waiting for any process that is at it."""
    if path.exists():
        yield False
        return

    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        for draft in path.parent.glob(f".{glob.escape(path.name)}.*.part"):  # of a killed process
            _remove(draft)
        yield not path.exists()


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:20]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_version(package: str) -> str:
    """Changes with any of a package's code."""
    root = Path(str(importlib.import_module(package).__file__)).parent
    return digest([checksum(path) for path in sorted(root.rglob("*.py"))])


def stamp(status: os.stat_result) -> str:
    """Changes when a file does. Programs can set back its `mtime`, but not its `ctime`."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def remembered[T](path: Path, name: str, work_out: Callable[[], T]) -> T:
    """A fact about a large file, worked out once for as long as the file stays as it is."""
    try:
        note = cache_dir() / "remembered" / digest(name, str(path.resolve()), stamp(path.stat()))
    except ImportError:  # a bare machine has no library to find the user's cache with
        return work_out()
    with contextlib.suppress(OSError, InputError):
        return read_json(note)
    fact = work_out()
    with contextlib.suppress(OSError, InputError):
        write_json(note, fact)
    return fact


def write_json(path: Path, value: Any) -> None:
    with staged(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


@contextlib.contextmanager
def intact(path: Path, advice: str = "") -> Iterator[None]:
    """Names a stored file as damaged if reading it fails."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, BadZipFile, TarError, zlib.error):
        raise InputError(f"{path}: damaged{advice}") from None


def read_json(path: Path) -> Any:
    with intact(path):
        return json.loads(path.read_bytes())


def read_versioned(path: Path, newest: int, *needed: str) -> dict[str, Any]:
    """One of our own JSON files, which carry a format version."""
    stored = read_json(path)
    with intact(path):
        if (version := stored["format"]) > newest:
            raise InputError(f"{path}: format {version} is newer than {newest}; upgrade dmn-jax")
        return {name: stored[name] for name in needed} | stored
