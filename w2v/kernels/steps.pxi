# Gradient steps for the models that run on matrix products. A matrix here is rows of whole vectors.

from libc.math cimport sqrtf
from libc.stdint cimport int32_t

cdef enum:
    UPDATES_AHEAD = 4  # between a row's prefetch and its update


def add_rows(
    float[:, ::1] matrix, const int32_t[::1] rows, float[:, ::1] changes, float rate,
    const float[::1] shares, float[::1] energy=None,
):
    """Add rate * shares[row] * changes[i] to each row = rows[i]. Given `energy`, scale by row as ClassLayer does."""
    cdef Py_ssize_t i, column, columns = matrix.shape[1] // LANES
    cdef bint adaptive = energy is not None
    cdef vec step, squares
    cdef vec* change
    with nogil:
        for i in range(rows.shape[0]):
            change = <vec*>&changes[i, 0]
            prefetch_row(<vec*>&matrix[rows[min(i + UPDATES_AHEAD, rows.shape[0] - 1)], 0], columns)
            step = splat(rate * shares[rows[i]])
            if adaptive:
                squares = splat(0)
                for column in range(columns):
                    squares += change[column] * change[column]
                energy[rows[i]] += total(squares)
                step /= splat(sqrtf(energy[rows[i]]))
            for column in range(columns):
                (<vec*>&matrix[rows[i], 0])[column] += step * change[column]


def adam(float[:, ::1] weights, float[:, ::1] gradient, float[:, :, ::1] moments, float rate, float decay):
    """Take one step of Adam (Kingma and Ba 2015) up the gradient, and shrink the weights by `decay` of it."""
    cdef Py_ssize_t i
    cdef float* weight = &weights[0, 0]
    cdef float* slope = &gradient[0, 0]
    cdef float* mean = &moments[0, 0, 0]
    cdef float* square = &moments[1, 0, 0]
    cdef float value
    cdef float mean_rate = 0.1, square_rate = 0.01  # 1 - beta1 and 1 - beta2
    cdef float least_square = 1e-12  # so that nothing is divided by 0
    with nogil:
        for i in range(weights.shape[0] * weights.shape[1]):
            value = slope[i]
            mean[i] += mean_rate * (value - mean[i])
            square[i] += square_rate * (value * value + least_square - square[i])
            weight[i] += rate * (mean[i] / sqrtf(square[i]) - decay * weight[i])
