"""Counting the pairs of words that stand near each other, in memory that follows the distinct pairs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from w2v.arrays import Flags, Ids, Longs
from w2v.corpus import _ids
from w2v.corpus.id_stream import IdStream
from w2v.runtime.machine import require_memory
from w2v.runtime.threads import parallel_map

BLOCK_PAIRS = 1 << 21  # sorted at a time by each thread
BYTES_PER_PAIR = 40  # a key and a count, twice during a merge, and the result


def _spans(stream: IdStream, window: int) -> Iterator[tuple[int, int, int]]:
    """Cut the stream after about BLOCK_PAIRS pairs. Give each start, stop, and reach back from the start."""
    offset = in_line = 0
    for ids in stream.blocks(BLOCK_PAIRS):
        if window == 1:
            yield offset, offset + len(ids), 1
            offset += len(ids)
            continue
        places = np.arange(len(ids) + 1)
        line_starts = np.maximum.accumulate(np.append(-in_line, np.where(ids == 0, places[1:], -in_line)))
        reach = np.minimum(places - line_starts, window)
        cuts = np.flatnonzero(np.diff(np.cumsum(reach[:-1]) // BLOCK_PAIRS)) + 1
        for start, stop in pairwise([0, *cuts.tolist(), len(ids)]):
            yield offset + start, offset + stop, int(reach[start])
        offset, in_line = offset + len(ids), int(reach[-1])


def count_pairs(stream: IdStream, window: int, wanted: Flags, threads: int) -> tuple[Ids, Ids, Longs]:
    """Count how often one wanted word precedes another in a line by at most `window` words.

    Gives the first words, the second words and the counts, ordered by first and then second word.
    """

    def count(span: tuple[int, int, int]) -> tuple[Longs, Longs]:
        start, stop, reach = span
        keys = _ids.pair_keys(stream.read(start - reach, stop), min(start, reach), window, wanted.view(np.uint8))
        return np.unique(keys, return_counts=True)

    # Tallies of like size are merged, so that each pair is copied only a logarithmic number of times.
    tallies = [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for tally in parallel_map(count, _spans(stream, window), threads):
        while tallies and len(tallies[-1][0]) < 2 * len(tally[0]):
            tally = _ids.merge_counts(*tallies.pop(), *tally)
        tallies.append(tally)
        distinct = sum(len(keys) for keys, _ in tallies)
        require_memory(BYTES_PER_PAIR * distinct, f"counting over {distinct:,} distinct pairs (raise --min-count)")
    keys, counts = tallies.pop()
    while tallies:
        keys, counts = _ids.merge_counts(*tallies.pop(), keys, counts)
    return (keys >> 32).astype(np.int32), keys.astype(np.int32), counts
