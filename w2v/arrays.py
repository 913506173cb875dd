"""Names for the array types, and the matrix layout that the kernels need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]

LINE = 16  # floats in a cache line, and in the widest vector register


def padded(size: int) -> int:
    """Round a row length up to whole cache lines."""
    return -(-size // LINE) * LINE


def aligned_zeros(rows: int, size: int) -> Floats:
    """Make a matrix whose rows are `padded(size)` long and start on a cache line."""
    count = rows * padded(size)
    memory = np.zeros(count + LINE, np.float32)
    start = -memory.ctypes.data // 4 % LINE
    return memory[start : start + count].reshape(rows, padded(size))


def slabs(rows: int, size: int, numbers: int = 1 << 18) -> list[slice]:
    """Cut a matrix into runs of rows that hold about so many numbers each."""
    step = max(1, numbers // max(1, size))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def inverse_norms(matrix: Floats) -> Floats:
    """Give 1 / length for each row, and 0 for a zero row, so that its cosines are 0."""
    squares = np.einsum("ij,ij->i", matrix, matrix).astype(np.float64)
    extreme = np.flatnonzero((squares < 1e-30) | (squares > 1e30))  # beyond single precision
    for part in slabs(len(extreme), matrix.shape[1]):
        squares[extreme[part]] = np.square(matrix[extreme[part]], dtype=np.float64).sum(axis=1)
    return np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 1e-76).astype(np.float32)


def unit(matrix: Floats) -> Floats:
    """Scale each row to length 1; a zero row stays zero."""
    return matrix * inverse_norms(matrix)[:, None]
