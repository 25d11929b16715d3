"""Orbax checkpoints of host arrays, which restore on any kind or number of devices."""

from pathlib import Path
from typing import Any

import orbax.checkpoint as ocp

from dmn_prep.errors import InputError


class Checkpoints:
    """A folder that keeps its newest step: a tree of arrays and some JSON notes."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.folder = folder
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, create=not read_only, cleanup_tmp_directories=not read_only
        )
        self._manager = ocp.CheckpointManager(folder.resolve(), options=options)

    @property
    def step(self) -> int | None:
        return self._manager.latest_step()

    def save(self, step: int, arrays: Any, notes: dict[str, Any]) -> None:
        """Returns at once. The step before is deleted only when this one is whole."""
        items = {"arrays": ocp.args.StandardSave(arrays), "notes": ocp.args.JsonSave(notes)}
        self._manager.save(step, args=ocp.args.Composite(**items))

    def restore(self, like: Any = None) -> tuple[Any, dict[str, Any]]:
        """Without a tree of NumPy arrays to be `like`, the arrays come as nested dicts."""
        items = {"arrays": ocp.args.StandardRestore(like), "notes": ocp.args.JsonRestore()}
        try:
            restored = self._manager.restore(self.step, args=ocp.args.Composite(**items))
        except Exception as error:  # Orbax and TensorStore raise many kinds
            place = self.folder / str(self.step)
            raise InputError(f"{place}: damaged checkpoint ({type(error).__name__})") from error
        return restored["arrays"], restored["notes"]

    def wait(self) -> None:
        self._manager.wait_until_finished()

    def close(self) -> None:
        self._manager.close()
