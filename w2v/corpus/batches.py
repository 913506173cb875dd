"""Spreading a corpus over threads, in batches whose bounds and order do not depend on the threads."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from w2v.corpus.sources.source import BATCH_BYTES, Batch, Source
from w2v.errors import UsageError
from w2v.runtime.streams import map_streams
from w2v.runtime.threads import parallel_map
from w2v.settings import TextSettings

R = TypeVar("R")

# Reading a smaller file is mostly Python's work, so threads that shared such files would only fight over its lock.
SMALL_FILE_BYTES = 1 << 14


def _groups(sources: Sequence[Source], settings: TextSettings) -> Iterator[list[Source]]:
    """Cut large files into parts, and gather small ones, so that each group is worth a thread's while."""
    group, length = [], 0
    for source in chain.from_iterable(source.parts(settings) for source in sources):
        group.append(source)
        length += source.length if source.length > SMALL_FILE_BYTES else 0
        if length >= BATCH_BYTES:
            yield group
            group, length = [], 0
    yield group


def _batches(group: Iterable[Source], settings: TextSettings) -> Iterator[Batch]:
    """Read a group, and join its small batches."""
    pending: list[Batch] = []
    length = 0
    for batch in chain.from_iterable(source.batches(settings) for source in group):
        if pending and batch.is_split != pending[0].is_split:
            yield Batch.joined(pending)
            pending, length = [], 0
        pending.append(batch)
        length += len(batch.data)
        if length >= BATCH_BYTES:
            yield Batch.joined(pending)
            pending, length = [], 0
    if pending:
        yield Batch.joined(pending)


def map_batches(
    work: Callable[[Batch], R], sources: Sequence[Source], settings: TextSettings
) -> Generator[R, None, None]:
    """Read the sources and work on their batches, on all threads. Yield the results in the corpus's order."""
    if settings.group_by is not None:
        from w2v.corpus.sources.events import EventLog

        sources = [EventLog(sources)]
    elif settings.field is not None and not any(source.may_have_fields for source in sources):
        raise UsageError("--field is for files; from data in memory, pass that field itself")
    if any(source.needs_caller for source in sources):
        yield from parallel_map(work, _batches(sources, settings), settings.thread_count)
    else:
        streams = (_batches(group, settings) for group in _groups(sources, settings))
        yield from map_streams(work, streams, settings.thread_count)
