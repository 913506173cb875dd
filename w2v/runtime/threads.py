"""Spreading work over threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def parallel_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Map on other threads, in order, drawing only a few items ahead of the results."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def blas_threads(count: int) -> AbstractContextManager[Any]:
    """Limit the threads of NumPy's BLAS, as is needed wherever our own threads call it."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(count, user_api="blas")
