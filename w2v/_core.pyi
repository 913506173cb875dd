"""The interface of every build in w2v/kernels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2v.arrays import Floats, Ids, Longs

def supported_variants() -> list[str]: ...

class Rows:
    n_merges: int
    def __init__(self, matrix: Floats, shares: Floats, n_kept: int) -> None: ...

class Windows:
    capacity: int
    def __init__(
        self,
        descriptor: int,
        length: int,
        block: int,
        keep: NDArray[np.uint32],
        radius: int,
        shortest: int,
        look_ahead: bool,
        margin: int,
        shuffles: bool,
    ) -> None: ...
    def draw(self, start: int, seed: int) -> tuple[Ids, Ids]: ...

class Targets:
    def __init__(
        self,
        outputs: Rows | None,
        alias: NDArray[np.uint32] | None,
        n_negatives: int,
        reuse: bool,
        nodes: Rows | None,
        offsets: Longs | None,
        paths: Ids | None,
    ) -> None: ...
    def noise_of(self, prediction: int) -> list[int]: ...

class Composer:
    def __init__(
        self, subwords: Rows, bounds: Longs, rows: Ids, shares: Floats, steps: Floats, size: int, capacity: int
    ) -> None: ...

class Trainer:
    def __init__(
        self,
        plan: Windows,
        inputs: Rows,
        composer: Composer | None,
        targets: Targets,
        size: int,
        skipgram: bool,
        positions: Rows | None,
        position_rate: float,
        origin: ArrayLike,
        parts_per_block: int,
        parts_held: int,
    ) -> None: ...
    def train(self, starts: Longs, rates: Floats, seed: int, first: int, stop: int) -> tuple[float, int]: ...
    def finish(self) -> None: ...

class ClassLayer:
    def __init__(self, weights: Floats, bounds: Longs, energy: Floats | None, least: float) -> None: ...
    def run(
        self,
        states: Floats,
        classes: Ids,
        rows: Ids,
        logs: Floats,
        errors: Floats | None = None,
        rate: float = 0,
        draws: Floats | None = None,
    ) -> None: ...

def sum_rows(matrix: NDArray[np.uint8], bounds: Longs, rows: Ids, shares: Floats, sums: Floats) -> None: ...

MULTIPLIES_PAIRS: bool
GRAM_BLOCK_WIDTH: int
SEARCH_RUN: int

class RoundingMultiplier:
    def take(self, right: Floats) -> None: ...
    def multiply(self, left: Floats, result: Floats) -> None: ...

def add_gram_product(offsets: Longs, rows: Ids, values: Floats, block: Floats, result: Floats) -> None: ...
def activate(sums: Floats, inputs: Floats, words: Ids, gain: float, states: Floats) -> None: ...
def activate_back(errors: Floats, later: Floats, states: Floats, words: Ids, gain: float, carried: Floats) -> None: ...
def products(left: Floats, right: Floats, result: Floats) -> None: ...
def softmax(scores: Floats, count: int, targets: Ids, logs: Floats) -> None: ...
def add_rows(
    matrix: Floats, rows: Ids, changes: Floats, rate: float, shares: Floats, energy: Floats | None = None
) -> None: ...
def adam(weights: Floats, gradient: Floats, moments: Floats, rate: float, decay: float) -> None: ...
def keep_best(
    method: int,
    cosines: Floats,
    first_row: int,
    groups: Longs,
    terms: Longs,
    offsets: Floats,
    excluded: Longs,
    best_scores: Floats,
    best_rows: Longs,
) -> None: ...
def keep_mutual(
    cosines: Floats,
    top: int,
    left: int,
    width: int,
    never: int,
    row_scores: Floats,
    row_best: Longs,
    column_scores: Floats | None,
    column_best: Longs | None,
) -> None: ...
def pack_changes(rows: Longs, live: Floats, base: Floats, sent: NDArray[np.uint16]) -> None: ...
def sum_packed(changes: NDArray[np.uint16], first: int, sums: Floats) -> None: ...
def take_shares(sums: Floats, along: Floats, loads: Floats, steepness: Floats, ranks: float) -> None: ...
def apply_agreed(
    rows: Longs, live: Floats, base: Floats, sent: NDArray[np.uint16], agreed: NDArray[np.uint16], exactly: bool
) -> None: ...
