"""Ctrl-C and SIGTERM: put off until the weights can be saved, or heard during a library's long call."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self, TypeVar

T = TypeVar("T")

_ASIDE = "w2v-aside"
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
            number, self.pending = self.pending, 0
            signal.raise_signal(number)

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """Deliver any pending signal, and those that come within this inner block."""
        try:
            self.__exit__()
            yield
        finally:
            self.__enter__()

    def deliver(self, number: int) -> None:
        """Let a signal take its course now."""
        self.pending = number
        with self.lifted():
            pass


def interruptibly(work: Callable[[], T]) -> T:
    """Run a call that would ignore or mangle an interruption on another thread, which one leaves behind."""
    from concurrent.futures import Future

    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=_ASIDE, daemon=True).start()
    return future.result()


def work_was_left_behind() -> bool:
    """Tell whether such a call is still running. BLAS cannot shut down under it."""
    return any(thread.name == _ASIDE for thread in threading.enumerate())
