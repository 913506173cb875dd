# The RNN's work between its matrix products, and sparse updates for the models that run on BLAS.
# A matrix here is rows of whole vectors.

cimport cython
from libc.math cimport INFINITY, logf, sqrtf
from libc.stdint cimport int32_t, int64_t

import numpy as np

from w2v.arrays import aligned_zeros

cdef enum:
    BAND = 16  # left rows multiplied at a time, which stay in the cache
    CLASS_BATCH = 32  # tokens of one class that are scored together
    UPDATES_AHEAD = 4  # between a row's prefetch and its update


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


cdef inline void multiply(
    float* left, const int64_t* picks, Py_ssize_t n_left, float* right, Py_ssize_t n_right,
    Py_ssize_t stride, float* result, Py_ssize_t result_stride,
) noexcept nogil:
    """result[i, j] = left[picks[i]] . right[j]. A ragged tile repeats its last row."""
    cdef (vec*)[2] inputs
    cdef (vec*)[WIDTH] outputs
    cdef vec[2 * WIDTH] sums
    cdef float[TILE_FLOATS] products
    cdef Py_ssize_t pair, tile, i, j, first
    for tile in range((n_right + WIDTH - 1) // WIDTH):
        first = tile * WIDTH
        for j in range(WIDTH):
            outputs[j] = <vec*>(right + min(first + j, n_right - 1) * stride)
        for pair in range((n_left + 1) // 2):
            for i in range(2):
                inputs[i] = <vec*>(left + picks[min(2 * pair + i, n_left - 1)] * stride)
            dot_products(inputs, 2, outputs, WIDTH, stride // LANES, sums)
            for j in range(vectors_in(2 * WIDTH)):
                (<vec*>products)[j] = sums[j]
            for i in range(min(2, n_left - 2 * pair)):
                for j in range(WIDTH):
                    if first + j < n_right:
                        result[(2 * pair + i) * result_stride + first + j] = products[2 * j + i]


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


cdef inline float softmax_row(float* scores, Py_ssize_t count, Py_ssize_t target) noexcept nogil:
    """Give the log probability of `target`, and replace the scores by its gradient. The row is padded."""
    cdef vec* values = <vec*>scores
    cdef Py_ssize_t i, columns = vectors_in(count)
    cdef vec top = splat(-INFINITY), sums = splat(0)
    cdef float score = scores[target]
    for i in range(count, columns * LANES):
        scores[i] = -INFINITY
    for i in range(columns):
        top = greater(values[i], top)
    top = splat(largest(top))
    for i in range(columns):
        values[i] = exponential(values[i] - top)
        sums += values[i]
    cdef float mass = total(sums)
    for i in range(columns):
        values[i] = greater(values[i], splat(1e-12)) * splat(-1 / mass)  # subnormal floats would be slow
    scores[target] += 1
    return score - lane(top, 0) - logf(mass)


def softmax(float[:, ::1] scores, Py_ssize_t count, const int32_t[::1] targets, float[::1] logs):
    """Add each target's log probability to `logs`, and replace the first `count` scores by its gradient."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(scores.shape[0]):
            logs[row] += softmax_row(&scores[row, 0], count, targets[row])


cdef inline void learn_tile(
    vec** states, vec** errors, vec** outputs, float* gradients, float* rates, Py_ssize_t columns
) noexcept nogil:
    """For two states and WIDTH output rows: add to the states' errors, and move the rows along the states."""
    cdef vec[2 * WIDTH] gradient
    cdef vec[2] state, error
    cdef vec output
    cdef Py_ssize_t column
    cdef int i, j
    for i in range(2 * WIDTH):
        gradient[i] = splat(gradients[i])
    for column in range(columns):
        for i in range(2):
            state[i], error[i] = states[i][column], errors[i][column]
        for j in range(WIDTH):
            output = in_register(outputs[j][column])
            for i in range(2):
                error[i] += gradient[2 * j + i] * output
            output += splat(rates[j]) * (gradient[2 * j] * state[0] + gradient[2 * j + 1] * state[1])
            outputs[j][column] = output
        for i in range(2):
            errors[i][column] = error[i]


@cython.final
cdef class ClassLayer:
    """The second factor of a class softmax, P(word | class, state), with scratch space for one thread.

    Class c has the rows bounds[c]:bounds[c + 1] of `weights`. A row's rate is divided by the root of
    its entry in `energy`, which sums its squared gradients (Adagrad).
    """

    cdef float[:, ::1] weights, scores, spare
    cdef const int64_t[::1] bounds
    cdef float[::1] energy

    def __init__(self, float[:, ::1] weights, const int64_t[::1] bounds, float[::1] energy):
        self.weights, self.bounds, self.energy = weights, bounds, energy
        self.scores = aligned_zeros(CLASS_BATCH, np.diff(bounds).max())
        self.spare = aligned_zeros(2, weights.shape[1])  # stand in for the missing rows of a ragged tile

    def run(
        self, float[:, ::1] states, const int32_t[::1] classes, const int32_t[::1] rows, float[::1] logs,
        float[:, ::1] errors=None, float rate=0,
    ):
        """Add each target row's log probability to `logs`; given `errors`, add to them and learn too."""
        cdef const int64_t[::1] order = np.argsort(classes, kind="stable")
        cdef Py_ssize_t i, first, size, start = 0, count
        cdef bint learns = errors is not None
        with nogil:
            while start < order.shape[0]:
                first = self.bounds[classes[order[start]]]
                size = self.bounds[classes[order[start]] + 1] - first
                count = 1
                while count < min(self.scores.shape[0], order.shape[0] - start):
                    if classes[order[start + count]] != classes[order[start]]:
                        break
                    count += 1
                if size > 1:
                    multiply(
                        &states[0, 0], &order[start], count, &self.weights[first, 0], size, states.shape[1],
                        &self.scores[0, 0], self.scores.shape[1],
                    )
                    for i in range(count):
                        logs[order[start + i]] += softmax_row(&self.scores[i, 0], size, rows[order[start + i]] - first)
                    if learns:
                        self.learn(&states[0, 0], &errors[0, 0], &order[start], count, first, size, rate)
                start += count

    cdef void learn(
        self, float* states, float* errors, const int64_t* tokens, Py_ssize_t count,
        Py_ssize_t first, Py_ssize_t size, float rate,
    ) noexcept nogil:
        cdef (vec*)[2] state_rows, error_rows
        cdef (vec*)[WIDTH] outputs
        cdef float[2 * WIDTH] gradients
        cdef float[WIDTH] rates
        cdef Py_ssize_t tile, pair, i, j, word, token, stride = self.weights.shape[1]
        cdef float* energy = &self.energy[first]
        cdef float* scores
        for token in range(count):
            scores = &self.scores[token, 0]
            for word in range(size):
                energy[word] += scores[word] * scores[word]
        for tile in range((size + WIDTH - 1) // WIDTH):
            for j in range(WIDTH):
                word = tile * WIDTH + j
                outputs[j] = <vec*>(&self.weights[first + word, 0] if word < size else &self.spare[0, 0])
                rates[j] = rate / sqrtf(energy[word]) if word < size else 0
            for pair in range((count + 1) // 2):
                for i in range(2):
                    token = 2 * pair + i
                    state_rows[i] = <vec*>(states + tokens[token] * stride if token < count else &self.spare[0, 0])
                    error_rows[i] = <vec*>(errors + tokens[token] * stride if token < count else &self.spare[1, 0])
                    for j in range(WIDTH):
                        word = tile * WIDTH + j
                        gradients[2 * j + i] = self.scores[token, word] if token < count and word < size else 0
                learn_tile(state_rows, error_rows, outputs, gradients, rates, stride // LANES)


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
    cdef float mean_rate = 0.1, square_rate = 0.01  # the paper's 1 - beta1 and 1 - beta2
    cdef float least_square = 1e-12  # so that nothing is divided by 0
    with nogil:
        for i in range(weights.shape[0] * weights.shape[1]):
            value = slope[i]
            mean[i] += mean_rate * (value - mean[i])
            square[i] += square_rate * (value * value + least_square - square[i])
            weight[i] += rate * (mean[i] / sqrtf(square[i]) - decay * weight[i])
