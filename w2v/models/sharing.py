"""Which rows each thread copies, and how the changes to a row's copies are combined.

A row's *load* is how far training pulls it in some period: the sum of the learning rate over its
updates. Copies that each took a small load changed in ways that simply add up. Copies that each took
a large one have all moved to the same place, and adding their changes overshoots and diverges.
"""

import os

import numpy as np

from w2v.arrays import Doubles, Floats, Longs

SAFE_LOAD = float(os.environ.get("SAFE", 4))  # over all the other copies, for their changes to be added in full
WANTED_USES = float(os.environ.get("USES", 16))  # of a copy between merges, so that merging costs little
MIN_USES = 2  # of a copy between merges, for it to be worth having
MAX_PERIOD = int(os.environ.get("PERIOD", 16))  # blocks between merges
MAX_COPIED_BYTES = int(os.environ.get("COPIED", 1 << 20))  # for each matrix and thread


def shares(loads: Doubles, copies: int) -> Floats:
    """Give the weight of each copy's change: 1 under a safe load, and towards an average beyond it."""
    others = max(copies - 1, 1)
    return np.clip(SAFE_LOAD / np.maximum(loads * others, 1e-30), 1 / others, 1).astype(np.float32)


def plan_copies(uses: Doubles, load_per_use: float, threads: int, row_bytes: int) -> tuple[Longs, Floats]:
    """Give the period and the share of each row that threads copy, from its expected uses in a block."""
    wanted = WANTED_USES if threads == 2 else min(WANTED_USES, SAFE_LOAD / load_per_use / max(threads - 1, 1))
    uses = np.maximum(uses[: MAX_COPIED_BYTES // row_bytes], 1e-30)
    periods = np.clip(2 ** np.floor(np.log2(wanted / uses)), 1, MAX_PERIOD)
    worthwhile = np.flatnonzero(uses * periods >= MIN_USES)
    count = worthwhile[-1] + 1 if threads > 1 and len(worthwhile) else 0
    return periods[:count].astype(np.int64), shares((uses * periods * load_per_use)[:count], threads)
