"""Counting the pairs of words that stand near each other, in memory that follows the distinct pairs."""

import numpy as np

from w2v.arrays import Flags, Ids, Longs
from w2v.corpus import _ids
from w2v.corpus.stream import IdStream
from w2v.machine import parallel_map, require_memory

BLOCK_PAIRS = 1 << 21  # sorted at a time by each thread


def count_pairs(stream: IdStream, window: int, wanted: Flags, threads: int) -> tuple[Ids, Ids, Longs]:
    """Count how often one wanted word precedes another in a line by at most `window` words.

    Gives the first words, the second words and the counts, ordered by first and then second word.
    """
    step = max(1, BLOCK_PAIRS // window)

    def count(start: int) -> tuple[Longs, Longs]:
        ids = stream.read(start - window, start + step)
        keys = _ids.pair_keys(ids, min(start, window), window, wanted.view(np.uint8))
        return np.unique(keys, return_counts=True)

    # Tallies of like size are merged, so that each pair is copied only a logarithmic number of times.
    tallies = [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for tally in parallel_map(count, range(0, len(stream), step), threads):
        while tallies and len(tallies[-1][0]) < 2 * len(tally[0]):
            tally = _ids.merge_counts(*tallies.pop(), *tally)
        tallies.append(tally)
        distinct = sum(len(keys) for keys, _ in tallies)
        require_memory(40 * distinct, f"counting over {distinct:,} distinct pairs (raise --min-count)")
    keys, counts = tallies.pop()
    while tallies:
        keys, counts = _ids.merge_counts(*tallies.pop(), keys, counts)
    return (keys >> 32).astype(np.int32), keys.astype(np.int32), counts
