# The product that the SVD of a sparse matrix is made of.

from libc.stdint cimport int32_t, int64_t

cdef enum:
    GRAM_WIDTH = 32  # columns of `block`
    ENTRIES_AHEAD = 24  # between a row's prefetch and its use

GRAM_BLOCK_WIDTH = GRAM_WIDTH


def add_gram_product(
    const int64_t[::1] offsets, const int32_t[::1] rows, const float[::1] values,
    float[:, ::1] block, float[:, ::1] result,
):
    """Add M M' block to `result`. M's column c has the entries offsets[c]:offsets[c + 1] of `rows` and `values`."""
    cdef vec[GRAM_WIDTH] sums  # of which GRAM_WIDTH // LANES are used
    cdef vec value
    cdef vec* row
    cdef Py_ssize_t column, entry, ahead, i, last = rows.shape[0] - 1
    with nogil:
        for column in range(offsets.shape[0] - 1):
            for i in range(GRAM_WIDTH // LANES):
                sums[i] = splat(0)
            for entry in range(offsets[column], offsets[column + 1]):
                ahead = rows[min(entry + ENTRIES_AHEAD, last)]
                prefetch_row_to_read(&block[ahead, 0], GRAM_WIDTH)
                row, value = <vec*>&block[rows[entry], 0], splat(values[entry])
                for i in range(GRAM_WIDTH // LANES):
                    sums[i] += value * row[i]
            for entry in range(offsets[column], offsets[column + 1]):
                ahead = rows[min(entry + ENTRIES_AHEAD, last)]
                prefetch_row(<vec*>&result[ahead, 0], GRAM_WIDTH // LANES)
                row, value = <vec*>&result[rows[entry], 0], splat(values[entry])
                for i in range(GRAM_WIDTH // LANES):
                    row[i] += value * sums[i]
