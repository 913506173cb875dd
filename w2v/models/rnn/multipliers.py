"""Three ways to multiply matrices by one that stays the same for a while."""

from typing import Protocol

import numpy as np

from w2v.arrays import Floats
from w2v.kernels import core

LONGEST_ROUNDED = 4096  # numbers in a sum; in a longer one, too many would round to nothing


class Multiplier(Protocol):
    """A result's rows are padded."""

    def take(self, right: Floats) -> None: ...

    def multiply(self, left: Floats, result: Floats) -> None: ...


class BlasMultiplier:
    """Fast, but its rounding of a row depends on the other rows."""

    def take(self, right: Floats) -> None:
        self._right = right

    def multiply(self, left: Floats, result: Floats) -> None:
        np.matmul(left, self._right, out=result[:, : self._right.shape[1]])


class SteadyMultiplier:
    """Gives a row the same result in any batch. It takes only transposed matrices."""

    def take(self, right: Floats) -> None:
        self._columns = right.T

    def multiply(self, left: Floats, result: Floats) -> None:
        core.products(left, self._columns, result)


def fastest_multiplier(longest_sum: int) -> Multiplier:
    """Choose for training, which needs only a few digits."""
    return core.RoundingMultiplier() if core.MULTIPLIES_PAIRS and longest_sum <= LONGEST_ROUNDED else BlasMultiplier()
