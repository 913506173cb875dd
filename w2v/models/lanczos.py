"""The largest eigenvalues of a symmetric matrix, by the block Lanczos method with thick restarts (Wu and Simon 2000).

ARPACK multiplies one vector at a time. A block of them costs a sparse matrix little more than that one does.
"""

from collections.abc import Callable

import numpy as np

from w2v.arrays import Doubles, Floats, slabs
from w2v.kernels import core

BLOCK = core.GRAM_VECTORS
TOLERANCE = 0.02  # of each eigenvalue: the last singular values are right to 1%, and the others far better
NOISE = 1e-7  # of the matrix's size, as much as rounding adds; it keeps a block's vectors independent


def basis_size(count: int) -> int:
    """Give the vectors that are held while so many eigenvalues are found."""
    return (5 * count // (2 * BLOCK) + 5) * BLOCK


def _orthonormal(block: Floats) -> tuple[Floats, Doubles]:
    """Factor a block as Q R."""
    exact = block.astype(np.float64)
    squares, axes = np.linalg.eigh(exact.T @ exact)
    lengths = np.sqrt(np.maximum(squares, squares[-1] * NOISE**2))
    return block @ (axes / lengths).astype(np.float32), (axes * lengths).T


def leading_eigenpairs(
    product: Callable[[Floats], Floats], length: int, count: int, floor: float, seed: int
) -> tuple[Doubles, Floats]:
    """Give `count` eigenvalues, largest first, and their vectors as columns. `floor` is an error that is no matter.

    `product` multiplies the matrix by a block.
    """
    random, size = np.random.default_rng(seed), basis_size(count)
    basis, projected = np.empty((length, size), np.float32), np.zeros((size, size))
    block, kept = _orthonormal(random.standard_normal((length, BLOCK), np.float32))[0], 0
    while True:
        for start in range(kept, size, BLOCK):
            own, so_far = slice(start, start + BLOCK), slice(start + BLOCK)
            linked = slice(0 if start == kept else start - BLOCK, start + BLOCK)  # the rest are orthogonal to it
            basis[:, own], block = block, product(block)
            projected[linked, own] = parts = basis[:, linked].T @ block
            block -= basis[:, linked] @ parts
            block += (random.random(block.shape, np.float32) - 0.5) * float(NOISE * projected.max() / length**0.5)
            block, remainder = _orthonormal(block)
            block -= basis[:, so_far] @ (basis[:, so_far].T @ block)  # but for rounding
            block = _orthonormal(block)[0]

        values, mixes = (np.flip(part, -1) for part in np.linalg.eigh(projected, "U"))
        errors = np.linalg.norm(remainder @ mixes[-BLOCK:, :count], axis=0)
        if (errors <= TOLERANCE * (values[:count] + floor)).all():
            return values[:count], basis @ mixes[:, :count].astype(np.float32)
        kept = (2 * count + size) // (3 * BLOCK) * BLOCK
        best = mixes[:, :kept].astype(np.float32)
        for part in slabs(length, size, 1 << 22):
            basis[part, :kept] = basis[part] @ best
        projected[:] = 0
        projected[:kept, :kept] = np.diag(values[:kept])
