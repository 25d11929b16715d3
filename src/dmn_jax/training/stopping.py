"""Decides when to pause for a checkpoint, and turns Ctrl-C and SIGTERM into a request to stop."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import jax

from dmn_jax.hardware.devices import gather_from_processes

CALLS_BETWEEN_VOTES = 16


class Interrupted(KeyboardInterrupt):
    """Training was stopped by a signal, and has saved its place."""


class Alarm:
    def __init__(self, seconds: float) -> None:
        self.seconds, self.stop_requested = seconds, False
        self._signalled, self._calls, self._last = False, 0, time.monotonic()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """A second signal acts as it would have without us."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        before = {number: signal.getsignal(number) or signal.SIG_DFL for number in numbers}

        def handle(number: Any, frame: Any) -> None:
            self._signalled = True
            signal.signal(number, before[number])

        for number in before:
            signal.signal(number, handle)
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def rings(self) -> bool:
        """Whether to save now. Processes must agree, so several of them vote now and then."""
        self._calls += 1
        if jax.process_count() > 1 and self._calls % CALLS_BETWEEN_VOTES:
            return False
        is_due = time.monotonic() - self._last >= self.seconds
        due, stop = map(any, zip(*gather_from_processes([is_due, self._signalled]), strict=True))
        self.stop_requested = stop
        if due:
            self._last = time.monotonic()
        return due or stop
