"""Ctrl-C, SIGTERM, SIGHUP and Ctrl-Break as a request to stop, so that none lands in the middle of a save."""

import signal
import threading
from contextlib import ExitStack
from signal import Signals
from typing import Self

STOP_SIGNALS = [number for number in Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


class StopRequest(ExitStack):
    """While this is entered, the signals only set `signal`."""

    signal: Signals | None = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                before = signal.getsignal(number)
                # Under nohup, a batch is meant to outlive its terminal.
                if not (number.name == "SIGHUP" and before == signal.SIG_IGN):
                    self.callback(signal.signal, number, before or signal.SIG_DFL)
                    signal.signal(number, self._note)
        return self

    def _note(self, number: int, frame: object) -> None:
        self.signal = self.signal or Signals(number)
