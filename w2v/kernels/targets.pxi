# What a centre word is scored against: itself and noise words, its path in a tree, or both.

cdef enum:
    REUSE = 5  # windows that one noise word serves
    SPACING = 11  # windows between those, so that they seldom share a context word
    DEEP_NODES = 4  # the end of a path, which is likely to be out of cache


@cython.final
cdef class Targets:
    """Builds the tiles for one prediction.

    Noise comes from an alias table: slot s gives word s with probability alias[s, 0] / 2**32, and
    word alias[s, 1] otherwise. With `reuse`, each draw serves several predictions, which keeps
    its row in cache and leaves the distribution exact. The path of word w is
    paths[offsets[w]:offsets[w + 1]], each entry 2 * node + branch.
    """

    cdef Rows outputs, nodes
    cdef const uint32_t[:, ::1] alias
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] paths
    cdef readonly Py_ssize_t n_negatives, max_tiles
    cdef Py_ssize_t fresh  # draws that each prediction adds
    cdef Py_ssize_t reach  # draws before those that it may use
    cdef int64_t[::1] picks  # which of them it uses
    cdef int32_t[::1] noise
    cdef size_t[::1] noise_rows
    cdef bint reuse

    def __init__(self, Rows outputs, alias, Py_ssize_t n_negatives, bint reuse, Rows nodes, offsets, paths):
        self.outputs, self.alias, self.n_negatives, self.reuse = outputs, alias, n_negatives, reuse
        self.nodes, self.offsets, self.paths = nodes, offsets, paths
        self.fresh = (n_negatives + REUSE - 1) // REUSE if reuse else n_negatives
        if n_negatives:
            turn, draw = np.divmod(np.arange(n_negatives), self.fresh)
            self.picks = turn * SPACING * self.fresh + draw
            self.reach = turn.max() * SPACING * self.fresh
            self.max_tiles = n_negatives // WIDTH + 1
        if nodes is not None:
            self.max_tiles += np.diff(offsets).max() // WIDTH + 1

    cdef reserve(self, Py_ssize_t n_predictions):
        self.noise = np.zeros(n_predictions * self.fresh + self.reach + 1, np.int32)
        self.noise_rows = np.zeros(self.noise.shape[0], np.uintp)

    cdef void draw_noise(self, Py_ssize_t n_predictions, uint64_t* state) noexcept nogil:
        cdef Py_ssize_t i
        cdef uint64_t value, slot, random = state[0]
        cdef uint32_t own, word
        for i in range(n_predictions * self.fresh + self.reach):
            value = next_random(&random)
            slot = (value >> 32) * self.alias.shape[0] >> 32
            own = -<uint32_t>(<uint32_t>value < self.alias[slot, 0])
            word = slot & own | self.alias[slot, 1] & ~own
            self.noise[i] = word
            self.noise_rows[i] = <size_t>self.outputs.row(word)
        state[0] = random

    cdef inline Py_ssize_t build(self, int32_t word, Py_ssize_t prediction, Tile* tiles) noexcept nogil:
        """Fill `tiles` and give their number."""
        cdef Py_ssize_t i, j, pick, count = 0, done
        cdef int width, positive, negative
        if self.n_negatives:
            done = -1  # the word itself comes first
            while done < self.n_negatives:
                width = min(<Py_ssize_t>WIDTH, self.n_negatives - done)
                positive, negative = done < 0, 0
                tiles[count].rows[0] = self.outputs.row(word)
                for j in range(positive, width):
                    pick = prediction * self.fresh + self.picks[done + j]
                    tiles[count].rows[j] = <vec*>self.noise_rows[pick]
                    negative |= (self.noise[pick] != word) << j
                tiles[count].width, tiles[count].positive, tiles[count].negative = width, positive, negative
                done += WIDTH
                count += 1
        if self.nodes is not None:
            i = self.offsets[word]
            while i < self.offsets[word + 1]:
                width = min(<Py_ssize_t>WIDTH, self.offsets[word + 1] - i)
                negative = 0
                for j in range(width):
                    tiles[count].rows[j] = self.nodes.row(self.paths[i + j] >> 1)
                    negative |= (self.paths[i + j] & 1) << j
                tiles[count].width, tiles[count].negative = width, negative
                tiles[count].positive = (1 << width) - 1 - negative
                i += WIDTH
                count += 1
        return count

    cdef inline void fetch(self, int32_t word, Py_ssize_t prediction, Py_ssize_t columns) noexcept nogil:
        """Start loading the rows that a later prediction is the first to use."""
        cdef Py_ssize_t i
        if self.n_negatives:
            prefetch_row(self.outputs.row(word), columns)
            for i in range(self.fresh):
                prefetch_row(<vec*>self.noise_rows[prediction * self.fresh + self.reach + i], columns)
        if self.nodes is not None:
            for i in range(max(self.offsets[word], self.offsets[word + 1] - DEEP_NODES), self.offsets[word + 1]):
                prefetch_row(self.nodes.row(self.paths[i] >> 1), columns)

    cdef void merge(self) noexcept nogil:
        if self.n_negatives:
            self.outputs.merge(False)
        if self.nodes is not None:
            self.nodes.merge(False)

    def noise_of(self, Py_ssize_t prediction):
        """Give the noise words of one prediction of the latest draw."""
        return [self.noise[prediction * self.fresh + self.picks[j]] for j in range(self.n_negatives)]
