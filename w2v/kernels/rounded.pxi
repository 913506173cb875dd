# Matrix products in 16-bit integers, of which a core with AVX2 or VNNI multiplies twice as many as floats.
#
# Each row of the left matrix and each column of the right one is scaled to one length, and rounded. No dot product
# of two such vectors overflows 32 bits, and it is right to about 1e-5 of the product of their lengths.
# Two neighbouring numbers of a vector share a 32-bit word, a *pair*.

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport uint32_t
from libc.string cimport memset

from w2v.arrays import aligned_zeros

cdef enum:
    ROUNDED_LENGTH = 32000
    TILE_ROWS = 6  # of the result, which stay in registers
    PANEL = 2 * LANES  # a tile's columns

MULTIPLIES_PAIRS = bool(cpu_multiplies_pairs())


cdef inline bits whole_numbers(vec values) noexcept nogil:
    """Round each lane into its lower 16 bits."""
    return as_bits(values + splat(ROUNDER))


@cython.final
cdef class RoundedVectors:
    """Vectors in panels of PANEL, each of which has their first pairs side by side, then their second, and so on.

    `units` has what 1 stands for in each vector.
    """

    cdef float[:, ::1] memory
    cdef uint32_t* pairs
    cdef float* units
    cdef float* scales
    cdef Py_ssize_t count, n_pairs

    def __init__(self):
        self.memory = aligned_zeros(1, 1)

    cdef make_room(self, const float[:, :] vectors):
        self.count, self.n_pairs = vectors.shape[0], (vectors.shape[1] + 1) // 2
        cdef Py_ssize_t places = (self.count + PANEL - 1) // PANEL * PANEL
        if places * (self.n_pairs + 2) > self.memory.shape[1]:
            self.memory = aligned_zeros(1, places * (self.n_pairs + 2))
        self.units, self.scales = &self.memory[0, 0], &self.memory[0, places]
        self.pairs = <uint32_t*>(self.scales + places)
        memset(self.units, 0, places * sizeof(float))

    cdef void take(self, const float[:, :] vectors) noexcept nogil:
        """Round the rows of a padded matrix, or of a transposed one, for which room has been made."""
        cdef Py_ssize_t i, to_next_vector = vectors.strides[0] // sizeof(float)
        cdef Py_ssize_t to_next_number = vectors.strides[1] // sizeof(float)
        if to_next_vector == 1:
            self.round_columns(&vectors[0, 0], to_next_number, vectors.shape[1])
        else:
            for i in range(self.count):
                self.round_row(i, &vectors[0, 0] + i * to_next_vector, vectors.shape[1])

    cdef inline uint32_t* first_pair(self, size_t vector) noexcept nogil:
        return self.pairs + vector // PANEL * PANEL * self.n_pairs + vector % PANEL

    cdef inline void set_unit(self, Py_ssize_t vector, float squared_length) noexcept nogil:
        self.units[vector] = sqrtf(squared_length + <float>1e-30) / ROUNDED_LENGTH
        self.scales[vector] = 1 / self.units[vector]

    cdef void round_row(self, Py_ssize_t vector, const float* row, Py_ssize_t length) noexcept nogil:
        cdef vec squares = splat(0)
        cdef Py_ssize_t i, n_pairs = self.n_pairs
        for i in range(vectors_in(length)):
            squares += (<vec*>row)[i] * (<vec*>row)[i]
        self.set_unit(vector, total(squares))
        cdef vec scale = splat(self.scales[vector])
        cdef uint32_t* pairs = self.first_pair(vector)
        cdef uint32_t[LANES] found
        cdef Py_ssize_t j, done = 0
        for i in range(vectors_in(length)):
            store_lower_halves(found, whole_numbers((<vec*>row)[i] * scale))
            if done + LANES // 2 <= n_pairs:
                for j in range(LANES // 2):
                    pairs[(done + j) * PANEL] = found[j]
            else:
                for j in range(n_pairs - done):
                    pairs[(done + j) * PANEL] = found[j]
            done += LANES // 2
        if length % 2:
            pairs[(n_pairs - 1) * PANEL] &= 0xFFFF

    cdef void round_columns(self, const float* matrix, Py_ssize_t stride, Py_ssize_t length) noexcept nogil:
        cdef Py_ssize_t row, i, columns = vectors_in(self.count)
        cdef vec* squares = <vec*>self.units  # which then take their roots
        cdef vec* scales = <vec*>self.scales
        cdef vec* values
        cdef bits pair
        for row in range(length):
            values = <vec*>(matrix + row * stride)
            for i in range(columns):
                squares[i] += values[i] * values[i]
        for i in range(columns * LANES):
            self.set_unit(i, self.units[i])
        for row in range(0, length, 2):
            values = <vec*>(matrix + row * stride)
            for i in range(columns):
                pair = whole_numbers(values[i] * scales[i]) & 0xFFFF
                if row + 1 < length:
                    pair |= whole_numbers(values[i + stride // LANES] * scales[i]) << 16
                (<bits*>(self.first_pair(i * LANES) + row // 2 * PANEL))[0] = pair


cdef inline void multiply_tile(uint32_t** left, bits* right, Py_ssize_t n_pairs, vec* products) noexcept nogil:
    cdef bits[2 * TILE_ROWS] sums
    cdef bits first, second, factor
    cdef Py_ssize_t place, i
    for i in range(2 * TILE_ROWS):
        sums[i] = splat_bits(0)
    for place in range(n_pairs):
        first, second = right[2 * place], right[2 * place + 1]
        for i in range(TILE_ROWS):
            factor = splat_bits(left[i][place * PANEL])
            sums[2 * i] = add_pair_products(sums[2 * i], factor, first)
            sums[2 * i + 1] = add_pair_products(sums[2 * i + 1], factor, second)
    for i in range(2 * TILE_ROWS):
        products[i] = signed_as_floats(sums[i])


@cython.final
cdef class RoundingMultiplier:
    """Multiplies matrices by the one that it has taken. Each is padded, or is the transpose of one that is."""

    cdef RoundedVectors left, right

    def __init__(self):
        self.left, self.right = RoundedVectors(), RoundedVectors()

    def take(self, right):
        cdef const float[:, :] columns = right.T
        self.right.make_room(columns)
        with nogil:
            self.right.take(columns)

    def multiply(self, const float[:, :] left, float[:, ::1] result):
        self.left.make_room(left)
        cdef Py_ssize_t panel, tile
        with nogil:
            self.left.take(left)
            for panel in range((self.right.count + PANEL - 1) // PANEL):
                for tile in range((self.left.count + TILE_ROWS - 1) // TILE_ROWS):
                    self.fill_tile(tile * TILE_ROWS, panel * PANEL, result)

    cdef inline void fill_tile(self, Py_ssize_t row, Py_ssize_t column, float[:, ::1] result) noexcept nogil:
        """A ragged tile repeats its last row."""
        cdef (uint32_t*)[TILE_ROWS] left
        cdef vec[2 * TILE_ROWS] products
        cdef vec* units = <vec*>(self.right.units + column)
        cdef Py_ssize_t i, j
        for i in range(TILE_ROWS):
            left[i] = self.left.first_pair(min(row + i, self.left.count - 1))
        multiply_tile(left, <bits*>self.right.first_pair(column), self.right.n_pairs, products)
        for i in range(min(<Py_ssize_t>TILE_ROWS, self.left.count - row)):
            for j in range(1 + (column + LANES < self.right.count)):
                (<vec*>&result[row + i, column])[j] = products[2 * i + j] * splat(self.left.units[row + i]) * units[j]
