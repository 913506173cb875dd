"""Putting off Ctrl-C and SIGTERM until the weights are in a state that can be saved."""

import signal
import threading
from types import FrameType
from typing import Any, Self

STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class HeldSignals:
    """Within the block a signal only sets `pending`. It is delivered when the block ends."""

    def __init__(self) -> None:
        self.pending = 0
        self._handlers: dict[int, Any] = {}

    def _hold(self, number: int, _frame: FrameType | None) -> None:
        self.pending = number

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in STOPPING_SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self.pending:
            signal.raise_signal(self.pending)
