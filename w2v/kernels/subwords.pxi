# Words that are sums of subwords. A word's vector is composed just before its first window in a stretch of
# text, and trained like any row. After its last window there, its change is added to each of its subwords.

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

import numpy as np

from w2v.arrays import aligned_zeros

cdef enum:
    NOWHERE = -1

cdef struct Place:
    int32_t earlier  # the word's place before this one, or NOWHERE
    int32_t first, size  # its run of the stretch's subwords
    bint is_last


@cython.final
cdef class Composer:
    """One thread's vectors for the words of a stretch, which has `capacity` places at most.

    Word w is the sum of shares[i] times the subword rows[i], for i from bounds[w] to before bounds[w + 1].
    Subword r takes steps[r] of a word's change; the last entry serves all later subwords.
    """

    cdef Rows subwords
    cdef const int64_t[::1] bounds
    cdef const int32_t[::1] rows
    cdef const float[::1] shares, steps
    cdef Py_ssize_t columns
    cdef float[:, ::1] slots  # each has a word's vector, and then that vector as it was composed
    cdef size_t[::1] free_slots  # a stack, so that the next to be used is still in the cache
    cdef Py_ssize_t n_free
    cdef int32_t[::1] latest  # a hash table of each word's latest place
    cdef int32_t[:, ::1] place_memory
    cdef Place* places
    cdef vec** vectors  # by place
    cdef Py_ssize_t offset, length, n_entered, n_left
    # The subwords of the stretch's distinct words, in order:
    cdef size_t[::1] listed_rows
    cdef float[::1] listed_shares, listed_steps

    def __init__(self, Rows subwords, bounds, rows, shares, steps, Py_ssize_t size, Py_ssize_t capacity):
        self.subwords, self.bounds, self.rows, self.shares, self.steps = subwords, bounds, rows, shares, steps
        self.columns = vectors_in(size)
        self.n_free = min(capacity, len(bounds) - 1)
        self.slots = aligned_zeros(self.n_free, 2 * self.columns * LANES)
        self.free_slots = np.arange(self.n_free, dtype=np.uintp) * self.slots.strides[0] + <size_t>&self.slots[0, 0]
        self.latest = np.zeros(4 * capacity, np.int32)
        self.place_memory = np.zeros((capacity, sizeof(Place) // sizeof(int32_t)), np.int32)
        self.places = <Place*>&self.place_memory[0, 0]
        most = min(len(rows), capacity * np.diff(bounds).max()) + COMPOSE_AHEAD
        self.listed_rows = np.zeros(most, np.uintp)  # whose end is only prefetched
        self.listed_shares, self.listed_steps = np.zeros((2, most), np.float32)

    cdef void start(self, const int32_t* words, vec** vectors, Py_ssize_t offset, Py_ssize_t length) noexcept nogil:
        """Take a stretch that begins at the place `offset`, and want its subwords. `move_to` fills `vectors`."""
        self.vectors, self.offset, self.length = vectors, offset, length
        self.n_entered = self.n_left = 0
        self.link_places(words)
        self.list_subwords(words)

    cdef void link_places(self, const int32_t* words) noexcept nogil:
        cdef Py_ssize_t place, entry, n_entries = 2
        cdef int32_t* latest = &self.latest[0]
        while n_entries < 2 * self.length:
            n_entries *= 2
        memset(latest, NOWHERE, n_entries * sizeof(int32_t))
        for place in range(self.length):
            entry = <size_t>words[place] * 0x9E3779B1UL >> 8 & (n_entries - 1)  # which scatters the commonest ids
            while latest[entry] != NOWHERE and words[latest[entry]] != words[place]:
                entry = (entry + 1) & (n_entries - 1)
            self.places[place].earlier, self.places[place].is_last = latest[entry], True
            if latest[entry] != NOWHERE:
                self.places[latest[entry]].is_last = False
            latest[entry] = place
            prefetch_to_read(&self.bounds[words[place]])

    cdef void list_subwords(self, const int32_t* words) noexcept nogil:
        cdef Py_ssize_t place, ahead, i, start, stop, count = 0, last_step = self.steps.shape[0] - 1
        cdef const int32_t* rows = &self.rows[0]
        cdef const float* shares = &self.shares[0]
        cdef const float* steps = &self.steps[0]
        cdef size_t* listed_rows = &self.listed_rows[0]
        cdef float* listed_shares = &self.listed_shares[0]
        cdef float* listed_steps = &self.listed_steps[0]
        cdef Place* own
        for place in range(self.length):
            ahead = self.bounds[words[min(place + ROWS_AHEAD, self.length - 1)]]
            for i in range(2):
                prefetch_to_read(rows + ahead + LINE_FLOATS * i)
                prefetch_to_read(shares + ahead + LINE_FLOATS * i)
            own = &self.places[place]
            if own.earlier != NOWHERE:
                own.first, own.size = self.places[own.earlier].first, self.places[own.earlier].size
                continue
            start, stop = self.bounds[words[place]], self.bounds[words[place] + 1]
            own.first, own.size = count, stop - start
            for i in range(start, stop):
                listed_rows[count], listed_shares[count] = <size_t>self.subwords.row(rows[i]), shares[i]
                listed_steps[count] = steps[min(<Py_ssize_t>rows[i], last_step)]
                count += 1
            self.subwords.want(rows + start, stop - start, 0)

    cdef void move_to(self, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        """Have vectors for the places from `first` to before `stop`, and no longer for those before them."""
        while self.n_entered < min(stop - self.offset, self.length):
            self.enter(self.n_entered)
            self.n_entered += 1
        while self.n_left < first - self.offset:
            if self.places[self.n_left].is_last:
                self.leave(self.n_left)
            self.n_left += 1

    cdef void finish(self) noexcept nogil:
        self.move_to(self.offset + self.length, self.offset + self.length)

    cdef inline void fill(self, Bag* bag, Py_ssize_t place, const float* shares) noexcept nogil:
        bag.rows, bag.size = <vec**>&self.listed_rows[self.places[place].first], self.places[place].size
        bag.shares = shares + self.places[place].first
        bag.hidden, bag.origin = self.vectors[place], self.vectors[place] + self.columns

    cdef inline void enter(self, Py_ssize_t place) noexcept nogil:
        cdef Bag bag
        if self.places[place].earlier != NOWHERE:
            self.vectors[place] = self.vectors[self.places[place].earlier]
            return
        self.n_free -= 1
        self.vectors[place] = <vec*>self.free_slots[self.n_free]
        self.fill(&bag, place, &self.listed_shares[0])
        by_strips(COMPOSE, &bag, self.columns)

    cdef inline void leave(self, Py_ssize_t place) noexcept nogil:
        cdef Bag bag
        self.fill(&bag, place, &self.listed_steps[0])
        by_strips(SPREAD_CHANGE, &bag, self.columns)
        self.free_slots[self.n_free] = <size_t>self.vectors[place]
        self.n_free += 1
