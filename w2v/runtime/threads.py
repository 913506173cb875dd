"""Spreading work over threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def _released(items: list[T]) -> Iterator[T]:
    """Yield a list's items, and let go of each."""
    while items:
        yield items.pop(0)


def parallel_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Map on other threads, in order, drawing only a few items ahead of the results. A lone item needs none."""
    rest = iter(items)
    if len(first := list(islice(rest, 2))) < 2:
        yield from map(function, first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(_released(first), rest):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _blas() -> Any:
    """Finding the library takes longer than a small query does."""
    import numpy  # noqa: F401  # which loads it
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def blas_threads(count: int) -> AbstractContextManager[Any]:
    """Limit the threads of NumPy's BLAS, as is needed wherever our own threads call it."""
    return _blas().limit(limits=count)
