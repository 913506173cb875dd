"""The largest eigenvalues of a symmetric matrix, by the block Lanczos method with thick restarts (Wu and Simon 2000).

ARPACK multiplies one vector at a time. A block of them costs a sparse matrix little more than that one does.
"""

from collections.abc import Callable

import numpy as np

from w2v.arrays import Doubles, Floats, slabs
from w2v.kernels import core

BLOCK = core.GRAM_BLOCK_WIDTH
# An eigenvalue's error, as a share of it. So the last singular values are right to 1%, and the others far better.
# Of one that is repeated exactly, more than BLOCK times, some copies may be missed.
TOLERANCE = 0.02
NOISE = 1e-7  # of the matrix's size, as much as rounding adds; it keeps a block's vectors independent
SMALL_OVERLAP = 0.1  # of a block with the basis; taking away a larger one leaves errors that need another pass


def basis_size(count: int) -> int:
    """Give the vectors that are held while so many eigenvalues are found."""
    return (5 * count // (2 * BLOCK) + 5) * BLOCK


def _orthonormal(block: Floats) -> tuple[Floats, Doubles]:
    """Factor a block as Q R."""
    exact = block.astype(np.float64)
    squares, axes = np.linalg.eigh(exact.T @ exact)
    lengths = np.sqrt(np.maximum(squares, squares[-1] * NOISE**2))
    return block @ (axes / lengths).astype(np.float32), (axes * lengths).T


def _orthogonal_to(basis: Floats, block: Floats) -> Floats:
    """Take from an orthonormal block what rounding has left of the basis in it."""
    while True:
        overlap = basis.T @ block
        block = _orthonormal(block - basis @ overlap)[0]
        if not np.linalg.norm(overlap) > SMALL_OVERLAP:
            return block


def leading_eigenpairs(
    product: Callable[[Floats], Floats], length: int, count: int, seed: int
) -> tuple[Doubles, Floats]:
    """Give `count` eigenvalues, largest first, and their vectors as columns. `product` multiplies a block."""
    random, size = np.random.default_rng(seed), basis_size(count)
    basis, projected = np.empty((length, size), np.float32), np.zeros((size, size))  # the matrix, in that basis
    block, kept = _orthonormal(random.standard_normal((length, BLOCK), np.float32))[0], 0
    while True:
        for start in range(kept, size, BLOCK):
            stop = start + BLOCK
            recent = slice(0 if start == kept else start - BLOCK, stop)  # the product is orthogonal to the rest
            basis[:, start:stop], block = block, product(block)
            projected[recent, start:stop] = overlap = basis[:, recent].T @ block
            block -= basis[:, recent] @ overlap
            block += (random.random(block.shape, np.float32) - 0.5) * float(NOISE * projected.max() / length**0.5)
            block, remainder = _orthonormal(block)
            block = _orthogonal_to(basis[:, :stop], block)

        values, vectors = (np.flip(part, -1) for part in np.linalg.eigh(projected, "U"))
        errors = np.linalg.norm(remainder @ vectors[-BLOCK:, :count], axis=0)
        if not (errors > TOLERANCE * values[:count] + 10 * NOISE * values[0]).any():
            return values[:count], basis @ vectors[:, :count].astype(np.float32)
        kept = (2 * count + size) // (3 * BLOCK) * BLOCK
        best = vectors[:, :kept].astype(np.float32)
        for part in slabs(length, size, 1 << 22):
            basis[part, :kept] = basis[part] @ best
        projected[:] = 0
        projected[:kept, :kept] = np.diag(values[:kept])
