# The RNN's state, and its exact matrix products. A matrix here is rows of whole vectors.

from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    BAND = 16  # left rows multiplied at a time, which stay in the cache


def activate(float[:, ::1] sums, float[:, ::1] inputs, const int32_t[::1] words, float gain, float[:, ::1] states):
    """Set states = 2 * sigmoid(gain * (inputs + sums)) - 1, without `sums` where the word is 0, a line's start."""
    cdef Py_ssize_t row, column, columns = states.shape[1] // LANES
    cdef vec carried, value
    with nogil:
        for row in range(states.shape[0]):
            carried = splat(words[row] != 0)
            for column in range(columns):
                value = (<vec*>&inputs[row, 0])[column] + carried * (<vec*>&sums[row, 0])[column]
                value = exponential(splat(-gain) * value)
                (<vec*>&states[row, 0])[column] = (splat(1) - value) / (splat(1) + value)


def activate_back(
    float[:, ::1] errors, float[:, ::1] later, float[:, ::1] states, const int32_t[::1] words, float gain,
    float[:, ::1] carried,
):
    """Add `later` to the errors of the states and take them back through `activate`, in place.

    `carried` gets the part that goes on to the previous states.
    """
    cdef Py_ssize_t row, column, columns = states.shape[1] // LANES
    cdef vec error, state, passes
    with nogil:
        for row in range(states.shape[0]):
            passes = splat(words[row] != 0)
            for column in range(columns):
                state = (<vec*>&states[row, 0])[column]
                error = (<vec*>&errors[row, 0])[column] + (<vec*>&later[row, 0])[column]
                error *= splat(gain / 2) * (splat(1) - state * state)
                (<vec*>&errors[row, 0])[column] = error
                (<vec*>&carried[row, 0])[column] = error * passes


cdef inline void store_products(
    vec** inputs, int height, vec** outputs, Py_ssize_t width, Py_ssize_t columns, float* result, Py_ssize_t stride
) noexcept nogil:
    cdef vec[2 * WIDTH] sums
    cdef float[TILE_FLOATS] products
    cdef Py_ssize_t i, j
    dot_products(inputs, height, outputs, WIDTH, columns, sums)
    for j in range(vectors_in(height * WIDTH)):
        (<vec*>products)[j] = sums[j]
    for i in range(height):
        for j in range(WIDTH):
            if j < width:
                result[i * stride + j] = products[height * j + i]


cdef inline void multiply(
    float* left, const int64_t* picks, Py_ssize_t n_left, float* right, Py_ssize_t n_right,
    Py_ssize_t stride, float* result, Py_ssize_t result_stride,
) noexcept nogil:
    """result[i, j] = left[picks[i]] . right[j]. A ragged tile repeats its last row."""
    cdef (vec*)[2] inputs
    cdef (vec*)[WIDTH] outputs
    cdef Py_ssize_t tile, row, first, i, j, columns = stride // LANES
    cdef float* corner
    for tile in range((n_right + WIDTH - 1) // WIDTH):
        first = tile * WIDTH
        for j in range(WIDTH):
            outputs[j] = <vec*>(right + min(first + j, n_right - 1) * stride)
        for row in range(0, n_left, 2):
            for i in range(2):
                inputs[i] = <vec*>(left + picks[min(row + i, n_left - 1)] * stride)
            corner = result + row * result_stride + first
            if row + 1 < n_left:
                store_products(inputs, 2, outputs, n_right - first, columns, corner, result_stride)
            else:
                store_products(inputs, 1, outputs, n_right - first, columns, corner, result_stride)


def products(float[:, ::1] left, float[:, ::1] right, float[:, ::1] result):
    """Set result = left @ right.T. Unlike BLAS, it rounds a row alike whatever the other rows are."""
    cdef const int64_t[::1] picks = np.arange(left.shape[0])
    cdef Py_ssize_t band, n_rows = left.shape[0]
    with nogil:
        for band in range((n_rows + BAND - 1) // BAND):
            multiply(
                &left[0, 0], &picks[BAND * band], min(<Py_ssize_t>BAND, n_rows - BAND * band),
                &right[0, 0], right.shape[0], left.shape[1], &result[BAND * band, 0], result.shape[1],
            )
