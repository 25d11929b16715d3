"""Orbax checkpoints of host arrays, which restore on any kind or number of devices."""

import contextlib
import errno
import os
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp
from absl import logging

from dmn_prep.errors import InputError

CHECKSUM = "checksum"
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SPARE_BYTES = 1_000_000  # for Orbax's own files

# Older Orbax warns users that arrays may not suit their devices. Ours are all on the host.
logging.get_absl_logger().addFilter(lambda record: "expects a target tree" not in str(record.msg))


class Checkpoints:
    """A folder that keeps what was saved last: a tree of arrays and some JSON notes."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.folder = folder
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, create=not read_only, cleanup_tmp_directories=not read_only
        )
        with self._reading(folder):
            self._manager = ocp.CheckpointManager(folder.resolve(), options=options)

    @property
    def step(self) -> int | None:
        return self._manager.latest_step()

    def save(self, step: int, arrays: Any, notes: dict[str, Any]) -> None:
        """Returns at once. The step before is deleted only when this one is whole."""
        # Orbax would silently skip a step that is not past its last, as after a fresh start.
        step = step if self.step is None else max(step, self.step + 1)
        notes = notes | {CHECKSUM: _checksum(arrays)}
        items = {"arrays": ocp.args.StandardSave(arrays), "notes": ocp.args.JsonSave(notes)}
        size = sum(array.nbytes for array in jax.tree.leaves(arrays))
        with self._writing():
            # A save that fails half way is safe too, but prints pages of tracebacks.
            if shutil.disk_usage(self.folder).free < size + SPARE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            self._manager.save(step, args=ocp.args.Composite(**items))

    def restore(self, like: Any = None) -> tuple[Any, dict[str, Any]]:
        """Without a tree of NumPy arrays to be `like`, the arrays come as nested dicts."""
        items = {"arrays": ocp.args.StandardRestore(like), "notes": ocp.args.JsonRestore()}
        with self._reading(self.folder / str(self.step)):
            restored = self._manager.restore(self.step, args=ocp.args.Composite(**items))
            arrays, notes = restored["arrays"], restored["notes"]
            # Orbax does not notice a changed byte.
            if notes.pop(CHECKSUM, None) not in (None, _checksum(arrays)):
                raise ValueError
        return arrays, notes

    def wait(self) -> None:
        with self._writing():
            self._manager.wait_until_finished()

    def close(self) -> None:
        with self._writing():
            self._manager.close()

    @contextlib.contextmanager
    def _reading(self, place: Path) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except Exception as error:  # Orbax and TensorStore raise many kinds
            advice = "to train on without it, delete it"
            raise InputError(f"{place}: damaged checkpoint; {advice}") from error

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # TensorStore gives the system's error only as text
            causes = (text for text in map(os.strerror, FULL) if text in str(error))
            raise InputError(
                f"{self.folder}: cannot save ({next(causes, type(error).__name__)}); the last "
                "checkpoint is kept, and the same command resumes from it"
            ) from error


def _checksum(arrays: Any) -> int:
    """A sum, because a tree's leaves come in another order when it is restored as dicts."""
    return sum(zlib.crc32(array.tobytes()) for array in jax.tree.leaves(arrays))
