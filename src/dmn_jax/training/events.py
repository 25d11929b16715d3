"""Each epoch's metrics as TensorBoard events."""

import contextlib
from pathlib import Path
from typing import Any


class Events:
    """Writes nothing without the `plots` extra."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._writer: Any = None

    def add(self, line: dict[str, Any]) -> None:
        with contextlib.suppress(ImportError):
            from tensorboardX import SummaryWriter

            # Purging hides what an interrupted attempt wrote past its last checkpoint.
            self._writer = self._writer or SummaryWriter(str(self.folder), purge_step=line["step"])
            for name, value in line.items():
                if name.startswith(("train_", "valid_")):
                    self._writer.add_scalar(name.replace("_", "/", 1), value, line["step"])
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
