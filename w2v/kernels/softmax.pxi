# The two factors of the RNN's softmax. A matrix here is rows of whole vectors.

cimport cython
from libc.math cimport INFINITY, fabsf, logf, sqrtf
from libc.stdint cimport int32_t, int64_t

import numpy as np

from w2v.arrays import aligned_zeros

cdef enum:
    CLASS_BATCH = 32  # tokens of one class that are scored together
    CERTAIN_BITS = 24
    CERTAIN = 1 << CERTAIN_BITS  # a chance of 1, as a whole number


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
    vec** states, vec** errors, int height, vec** outputs, float* gradients, float* rates, Py_ssize_t columns
) noexcept nogil:
    """For `height` states and WIDTH output rows: add to the states' errors, and move the rows along the states."""
    cdef vec[2 * WIDTH] gradient
    cdef vec[2] state, error
    cdef vec output, change
    cdef Py_ssize_t column
    cdef int i, j
    for i in range(height * WIDTH):
        gradient[i] = splat(gradients[i])
    for column in range(columns):
        for i in range(height):
            state[i], error[i] = states[i][column], errors[i][column]
        for j in range(WIDTH):
            output = in_register(outputs[j][column])
            for i in range(height):
                error[i] += gradient[i * WIDTH + j] * output
                change = gradient[j] * state[0] if i == 0 else change + gradient[i * WIDTH + j] * state[i]
            outputs[j][column] = output + splat(rates[j]) * change
        for i in range(height):
            errors[i][column] = error[i]


@cython.final
cdef class ClassLayer:
    """The second factor of a class softmax, P(word | class, state), with scratch space for one thread.

    Class c has the rows bounds[c]:bounds[c + 1] of `weights`. A row's rate is divided by the root of
    its entry in `energy`, which sums its squared gradients (Adagrad).

    Most rows of a class have next to no gradient. Those with less than `least` are sampled: the chance of each
    is in proportion to its gradient, which is then raised to `least`. So the expected step is the exact one.
    """

    cdef float[:, ::1] weights, scores, spare
    cdef const int64_t[::1] bounds
    cdef float[::1] energy, chances
    cdef int32_t[::1] chosen
    cdef float least

    def __init__(self, float[:, ::1] weights, const int64_t[::1] bounds, float[::1] energy, float least):
        self.weights, self.bounds, self.energy, self.least = weights, bounds, energy, least
        self.scores = aligned_zeros(CLASS_BATCH, np.diff(bounds).max())
        self.chances, self.chosen = np.zeros(self.scores.shape[1], np.float32), np.zeros(self.scores.shape[1], np.int32)
        self.spare = aligned_zeros(1, weights.shape[1])  # stands in for the missing rows of a ragged tile

    def run(
        self, float[:, ::1] states, const int32_t[::1] classes, const int32_t[::1] rows, float[::1] logs,
        float[:, ::1] errors=None, float rate=0, const float[::1] draws=None,
    ):
        """Add each target row's log probability to `logs`. Given `errors`, add to them and learn too.

        For that, `draws` has a random number between 0 and 1 for each token.
        """
        cdef const int64_t[::1] order = np.argsort(classes, kind="stable")
        cdef Py_ssize_t i, first, size, start = 0, count, n_chosen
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
                        n_chosen = self.choose_rows(count, size, draws[order[start]])
                        self.learn(&states[0, 0], &errors[0, 0], &order[start], count, first, n_chosen, rate)
                start += count

    cdef Py_ssize_t choose_rows(self, Py_ssize_t count, Py_ssize_t size, float draw) noexcept nogil:
        """Fill `chosen` by systematic sampling, and leave each word's chance in `chances`."""
        cdef float* chances = &self.chances[0]
        cdef float* gradients
        cdef Py_ssize_t token, word, n_chosen = 0
        cdef float scale = 1 / self.least
        for word in range(size):
            chances[word] = 0
        for token in range(count):
            gradients = &self.scores[token, 0]
            for word in range(size):
                chances[word] += fabsf(gradients[word])
        for word in range(size):
            chances[word] = chances[word] * scale if chances[word] * scale < 1 else 1
        cdef int32_t* chosen = &self.chosen[0]
        cdef int64_t reached = <int64_t>(draw * CERTAIN)
        for word in range(size):  # a word stays in `chosen` if it takes the sum of chances past a whole number
            reached += <int64_t>(chances[word] * CERTAIN)
            chosen[n_chosen] = word
            n_chosen = reached >> CERTAIN_BITS
        return n_chosen

    cdef void learn(
        self, float* states, float* errors, const int64_t* tokens, Py_ssize_t count,
        Py_ssize_t first, Py_ssize_t n_chosen, float rate,
    ) noexcept nogil:
        cdef (vec*)[2] state_rows, error_rows
        cdef (vec*)[WIDTH] outputs
        cdef float[2 * WIDTH] gradients
        cdef float[WIDTH] rates, boosts  # a boost is 1 / the chance that the row had
        cdef Py_ssize_t[WIDTH] words
        cdef Py_ssize_t tile, token, i, j, word, stride = self.weights.shape[1]
        cdef float squares
        for tile in range((n_chosen + WIDTH - 1) // WIDTH):
            for j in range(WIDTH):
                outputs[j], words[j], rates[j], boosts[j] = <vec*>&self.spare[0, 0], 0, 0, 0
            for j in range(min(<Py_ssize_t>WIDTH, n_chosen - tile * WIDTH)):
                words[j] = word = self.chosen[tile * WIDTH + j]
                outputs[j], boosts[j] = <vec*>&self.weights[first + word, 0], 1 / self.chances[word]
                squares = 0
                for token in range(count):
                    squares += self.scores[token, word] * self.scores[token, word]
                self.energy[first + word] += squares * boosts[j]
                rates[j] = rate / sqrtf(self.energy[first + word])
            for token in range(0, count, 2):
                for i in range(min(2, count - token)):
                    state_rows[i] = <vec*>(states + tokens[token + i] * stride)
                    error_rows[i] = <vec*>(errors + tokens[token + i] * stride)
                    for j in range(WIDTH):
                        gradients[i * WIDTH + j] = self.scores[token + i, words[j]] * boosts[j]
                if token + 1 < count:
                    learn_tile(state_rows, error_rows, 2, outputs, gradients, rates, stride // LANES)
                else:
                    learn_tile(state_rows, error_rows, 1, outputs, gradients, rates, stride // LANES)
