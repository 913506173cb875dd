# What a centre word is scored against: itself and noise words, its path in a tree, or both.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

import numpy as np

cdef enum:
    REUSE = 10  # windows that one noise word serves, at most
    SPACING = 11  # windows between those, so that they seldom share a context word
    SHALLOW_NODES = 9  # the start of a path, which is likely to be in the cache


@cython.final
cdef class Targets:
    """Builds the tiles for one prediction.

    Noise comes from an alias table: slot s gives word s with probability alias[s, 0] / 2**32, and
    word alias[s, 1] otherwise. With `reuse`, each draw serves several predictions, which keeps
    its row in cache and leaves the distribution exact. The path of word w is
    paths[offsets[w]:offsets[w + 1]], each entry 2 * node + branch.

    With 3 negatives, each prediction adds one draw, and `picks` is 0, 11, 22 from its own place:

        draws          0  1  2 ... 11 12 13 ... 22 23 24
        prediction 0   x           x            x
        prediction 1      x           x            x
    """

    cdef Rows outputs, nodes
    cdef const uint32_t[:, ::1] alias
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] paths
    cdef readonly Py_ssize_t n_negatives, max_tiles
    cdef Py_ssize_t fresh  # draws that each prediction adds
    cdef Py_ssize_t reach  # draws before those that it may use
    cdef int64_t[::1] picks  # which of them it uses, after a place for the word itself
    cdef int32_t[::1] noise
    cdef size_t[::1] noise_rows
    cdef bint reuse

    def __init__(self, Rows outputs, alias, Py_ssize_t n_negatives, bint reuse, Rows nodes, offsets, paths):
        self.outputs, self.alias, self.n_negatives, self.reuse = outputs, alias, n_negatives, reuse
        self.nodes, self.offsets, self.paths = nodes, offsets, paths
        self.fresh = (n_negatives + REUSE - 1) // REUSE if reuse else n_negatives
        if n_negatives:
            turn, draw = np.divmod(np.arange(n_negatives), self.fresh)
            self.picks = np.pad(turn * SPACING * self.fresh + draw, (1, WIDTH))
            self.reach = turn.max() * SPACING * self.fresh
            self.max_tiles = n_negatives // WIDTH + 1
        if nodes is not None:
            self.max_tiles += np.diff(offsets).max() // WIDTH + 1

    cdef reserve(self, Py_ssize_t n_predictions):
        self.noise = np.zeros(n_predictions * self.fresh + self.reach + 1, np.int32)
        self.noise_rows = np.zeros(self.noise.shape[0], np.uintp)

    cdef void draw_noise(self, Py_ssize_t n_predictions, uint64_t* state) noexcept nogil:
        cdef Py_ssize_t i, count = n_predictions * self.fresh + self.reach
        cdef uint64_t value, random = state[0], n_slots = self.alias.shape[0]
        cdef const uint32_t* alias = &self.alias[0, 0] if count else NULL
        cdef uint32_t slot, own
        for i in range(count):  # first the slots, so that the table's cache misses overlap
            value = next_random(&random)
            self.noise[i] = slot = (value >> 32) * n_slots >> 32
            self.noise_rows[i] = <uint32_t>value  # kept here until the next loop
            prefetch_to_read(alias + 2 * <size_t>slot)
        for i in range(count):
            slot = self.noise[i]
            own = -<uint32_t>(self.noise_rows[i] < alias[2 * <size_t>slot])  # all ones if the slot gives itself
            self.noise[i] = slot & own | alias[2 * <size_t>slot + 1] & ~own
            self.noise_rows[i] = <size_t>self.outputs.row(self.noise[i])
        state[0] = random

    cdef inline Py_ssize_t build(self, int32_t word, Py_ssize_t prediction, Tile* tiles) noexcept nogil:
        """Fill `tiles` and give their number."""
        cdef Py_ssize_t count = self.build_noise(word, prediction, tiles) if self.n_negatives else 0
        return count + (self.build_path(word, tiles + count) if self.nodes is not None else 0)

    cdef inline Py_ssize_t build_noise(self, int32_t word, Py_ssize_t prediction, Tile* tiles) noexcept nogil:
        cdef Py_ssize_t j, count = 0
        cdef int width, negative
        cdef size_t row, own = <size_t>self.outputs.row(word)
        cdef size_t* noise_rows = &self.noise_rows[prediction * self.fresh]
        cdef int64_t* picks = &self.picks[0]
        while count * WIDTH <= self.n_negatives:
            negative = 0
            for j in range(WIDTH):
                row = noise_rows[picks[count * WIDTH + j]]
                tiles[count].rows[j] = <vec*>row
                negative |= (row != own) << j  # noise that is the word itself is skipped
            width = min(<Py_ssize_t>WIDTH, self.n_negatives + 1 - count * WIDTH)
            tiles[count].width = width
            tiles[count].positive = count == 0  # the first tile's first row is the word's own
            tiles[count].negative = negative & ((1 << width) - 1 - tiles[count].positive)
            count += 1
        tiles[0].rows[0] = <vec*>own
        return count

    cdef inline Py_ssize_t build_path(self, int32_t word, Tile* tiles) noexcept nogil:
        cdef Layout nodes = self.nodes.layout
        cdef const int32_t* path = &self.paths[0] + self.offsets[word]
        cdef Py_ssize_t j, count = 0, left = self.offsets[word + 1] - self.offsets[word]
        cdef int width, negative, turn
        while left > 0:
            negative, width = 0, min(<Py_ssize_t>WIDTH, left)
            for j in range(WIDTH):  # the end of a loop as long as `width` would be mispredicted
                turn = path[min(j, width - 1)]
                tiles[count].rows[j] = locate(&nodes, turn >> 1)
                negative |= (turn & 1) << j
            tiles[count].width = width
            tiles[count].negative = negative & ((1 << width) - 1)
            tiles[count].positive = ~negative & ((1 << width) - 1)
            path, left, count = path + WIDTH, left - WIDTH, count + 1
        return count

    cdef inline void fetch_paths(self, int32_t word, int32_t later_word) noexcept nogil:
        """Start loading one word's path, and the place of a later one's."""
        prefetch_to_read(&self.paths[0] + self.offsets[word])
        prefetch_to_read(&self.paths[0] + self.offsets[word + 1])
        prefetch_to_read(&self.offsets[later_word])

    cdef inline void fetch(self, int32_t word, Py_ssize_t prediction, Ahead* ahead, bint at_once) noexcept nogil:
        """Start loading the rows that a later prediction is the first to use."""
        cdef Py_ssize_t i
        if self.n_negatives:
            fetch_row(ahead, self.outputs.row(word), at_once)
            for i in range(self.fresh):
                fetch_row(ahead, <vec*>self.noise_rows[prediction * self.fresh + self.reach + i], at_once)
        if self.nodes is not None:
            for i in range(self.offsets[word] + SHALLOW_NODES, self.offsets[word + 1]):
                fetch_row(ahead, self.nodes.row(self.paths[i] >> 1), at_once)

    cdef void want(self, const int32_t* words, Py_ssize_t count) noexcept nogil:
        """Note that these words will be predicted."""
        cdef Py_ssize_t i, start
        if self.n_negatives:
            self.outputs.want(words, count, 0)
        if self.nodes is not None and self.nodes.has_optional_rows():
            for i in range(count):
                start = self.offsets[words[i]]
                self.nodes.want(&self.paths[start], self.offsets[words[i] + 1] - start, 1)

    cdef void borrow(self, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        """Borrow the wanted words' rows, and the noise rows of these predictions of the latest draw."""
        if self.n_negatives:
            if first < stop:
                self.outputs.want(&self.noise[first * self.fresh], (stop - first) * self.fresh + self.reach, 0)
            self.outputs.borrow()
        if self.nodes is not None:
            self.nodes.borrow()

    cdef void hand_back(self, bint goes_on) noexcept nogil:
        if self.n_negatives:
            self.outputs.hand_back(goes_on)
        if self.nodes is not None:
            self.nodes.hand_back(goes_on)

    def noise_of(self, Py_ssize_t prediction):
        """Give the noise words of one prediction of the latest draw."""
        return [self.noise[prediction * self.fresh + self.picks[1 + j]] for j in range(self.n_negatives)]
