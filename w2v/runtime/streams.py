"""Reading several streams at once, while their items are still used in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 4  # items that a stream may run ahead, beyond its share of the threads


class _Reader(Generic[R]):
    """A thread that hands a stream's items to a pool. It is a daemon, since a download may block for minutes."""

    def __init__(self, stream: Iterator[T], submit: Callable[[T], Future[R]]) -> None:
        self._results: SimpleQueue[Future[R] | BaseException | None] = SimpleQueue()
        self._room, self._is_wanted = threading.Semaphore(AHEAD), True
        threading.Thread(target=self._read, args=(stream, submit), daemon=True).start()

    def _read(self, stream: Iterator[T], submit: Callable[[T], Future[R]]) -> None:
        try:
            for item in stream:
                self._room.acquire()
                if not self._is_wanted:
                    return
                self._results.put(submit(item))
            self._results.put(None)
        except BaseException as error:
            self._results.put(error)

    def results(self, more_room: int) -> Iterator[R]:
        self._room.release(more_room)
        while (result := self._results.get()) is not None:
            if isinstance(result, BaseException):
                raise result
            yield result.result()
            self._room.release()

    def abandon(self) -> None:
        self._is_wanted = False
        self._room.release()


def map_streams(function: Callable[[T], R], streams: Iterable[Iterator[T]], threads: int) -> Iterator[R]:
    """Map over each stream's items in turn. The next few streams are read meanwhile, each on a thread of its own."""
    pool = ThreadPoolExecutor(threads)
    readers: deque[_Reader[R]] = deque()
    try:
        for stream in streams:
            readers.append(_Reader(stream, lambda item: pool.submit(function, item)))
            if len(readers) > threads + 1:
                yield from readers[0].results(more_room=threads)
                readers.popleft()
        while readers:
            yield from readers[0].results(more_room=threads)
            readers.popleft()
    finally:
        for reader in readers:
            reader.abandon()
        pool.shutdown(cancel_futures=True)
