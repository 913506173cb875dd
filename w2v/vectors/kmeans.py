"""Spherical k-means, and the C tool's file of word classes."""

import numpy as np

from w2v.arrays import Floats, Longs, aligned_zeros, slabs, unit
from w2v.files.decoding import to_bytes
from w2v.files.paths import StrPath
from w2v.files.writing import write_output
from w2v.kernels import core
from w2v.runtime.machine import cores
from w2v.runtime.threads import blas_threads, parallel_map

ROUNDS = 10  # as in the C tool


def _centroids(matrix: Floats, labels: Longs, count: int) -> Floats:
    size = matrix.shape[1]
    parts = slabs(len(matrix), size, 1 << 16)
    sums, rows = aligned_zeros(count, size), aligned_zeros(parts[0].stop, size)
    for part in parts:
        rows[: part.stop - part.start, :size] = matrix[part]
        core.add_rows(sums, labels[part].astype(np.int32), rows, 1, np.ones(count, np.float32))
    return unit(sums[:, :size])


def refine(matrix: Floats, labels: Longs, count: int, rounds: int = ROUNDS) -> Longs:
    """Move each row to the unit centroid with the largest dot product, for so many rounds."""
    parts = slabs(len(matrix), count)
    with blas_threads(1):
        for _ in range(rounds):
            centroids = _centroids(matrix, labels, count).T
            nearest = parallel_map(lambda part: (matrix[part] @ centroids).argmax(axis=1), parts, cores())  # noqa: B023
            labels, before = np.concatenate(list(nearest)), labels
            if np.array_equal(labels, before):
                break
    return labels


def save_classes(words: list[str], matrix: Floats, count: int, path: StrPath) -> None:
    """Cluster as `word2vec -classes` does, starting word i in class i mod count, and write "word class"."""
    count = min(count, len(words))
    labels = refine(matrix, np.arange(len(words)) % count, count)
    with write_output(path) as output:
        output.write(to_bytes("".join(map("{} {}\n".format, words, labels.tolist()))))
