"""Each epoch's metrics as TensorBoard events."""

import contextlib
import functools
import time
from pathlib import Path
from typing import Any


class Events:
    """Writes nothing without the `plots` extra."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._writer: Any = None

    def add(self, line: dict[str, Any]) -> None:
        """On disk when it returns, unlike with the library's usual writer and its queue."""
        with contextlib.suppress(ImportError):
            from tensorboardX.event_file_writer import EventsWriter
            from tensorboardX.proto.event_pb2 import Event, SessionLog
            from tensorboardX.summary import scalar

            event = functools.partial(Event, wall_time=time.time(), step=line["step"])
            if not self._writer:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._writer = EventsWriter(str(self.folder / "events"))
                # This hides what an interrupted attempt wrote past its last checkpoint.
                self._writer.write_event(event(session_log=SessionLog(status=SessionLog.START)))
            for name, value in line.items():
                if name.startswith(("train_", "valid_")):
                    self._writer.write_event(
                        event(summary=scalar(name.replace("_", "/", 1), value))
                    )
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
