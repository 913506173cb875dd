"""Which rows each thread copies, and how often it merges them (see w2v/kernels/rows.pxi).

A row's *load* is how far training pulls it in some period: the sum of the learning rate over its
updates. Copies that each took a small load changed in ways that simply add up. Copies that each took
a large one have all moved to the same place, and adding their changes overshoots and diverges.
"""

import numpy as np

from w2v.arrays import Doubles, Longs

SAFE_LOAD = 4  # over all the other copies, for their changes to be added in full
WANTED_USES = 16  # of a copy between merges, so that merging costs little
MIN_USES = 2  # of a copy between merges, for it to be worth having
MAX_PERIOD = 16  # blocks between merges
MAX_COPIED_BYTES = 1 << 20  # for each matrix and thread


def plan_copies(uses: Doubles, load_per_use: float, threads: int, row_bytes: int) -> tuple[Longs, int]:
    """From each row's expected uses in a block, give the copied rows' periods, and how many are contested."""
    if threads == 1:
        return np.empty(0, np.int64), 0
    safe_uses = SAFE_LOAD / load_per_use / (threads - 1)
    uses = np.maximum(uses[: MAX_COPIED_BYTES // row_bytes], 1e-30)
    periods = np.clip(2 ** np.floor(np.log2(min(WANTED_USES, safe_uses) / uses)), 1, MAX_PERIOD)
    copied, contested = (np.flatnonzero(uses * periods >= bar).max(initial=-1) + 1 for bar in (MIN_USES, safe_uses))
    return periods[:copied].astype(np.int64), int(contested)
