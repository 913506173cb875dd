# The deliberate data race. Threads update one matrix without locks (Hogwild: Niu et al. 2011): two
# seldom meet in a row, and a lost update is noise to SGD. They would meet all the time in the
# commonest rows, so a thread borrows those: it trains a copy, and later adds its change to the matrix.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from w2v.arrays import aligned_zeros

cdef enum:
    ROWS_AHEAD = 8  # between a row's prefetch and its copying

cdef struct Layout:  # where a thread finds its rows; a loop that copies this keeps it in registers
    size_t shared, to_own  # the matrix's address, and the distance from there to the copies
    size_t row_bytes
    Py_ssize_t n_copied


cdef inline vec* locate(Layout* layout, Py_ssize_t index) noexcept nogil:
    cdef size_t copied = -<size_t>(index < layout.n_copied)  # a mask: a branch would be a coin toss
    return <vec*>(layout.shared + (layout.to_own & copied) + index * layout.row_bytes)


@cython.final
cdef class Rows:
    """One thread's view of a shared matrix.

    Row r < len(shares) must be borrowed before it is used: `want` it, and then `borrow`. `hand_back`
    adds shares[r] of the copy's change to the matrix. w2v/models/staleness.py chooses the shares.
    The first `n_kept` rows are used so often that they are always wanted.
    """

    cdef float[:, ::1] matrix, copies
    cdef const float[::1] shares
    cdef vec* shared
    cdef vec* own
    cdef vec* base  # the copies as they were borrowed
    cdef Layout layout
    cdef Py_ssize_t stride
    cdef Py_ssize_t n_copied, n_kept
    cdef int32_t[::1] wanted  # rows, of which the first `n_borrowed` have been copied
    cdef Py_ssize_t n_wanted, n_borrowed
    cdef uint8_t[::1] is_wanted  # by row; the last entry stands for all rows that are not copied, and stays 1
    cdef readonly int64_t n_merges  # of a row, so far

    def __init__(self, float[:, ::1] matrix, const float[::1] shares, Py_ssize_t n_kept):
        self.matrix, self.shares = matrix, shares
        self.n_copied, self.n_kept = shares.shape[0], n_kept
        self.stride = matrix.shape[1] // LANES
        self.copies = aligned_zeros(2 * self.n_copied + 1, matrix.shape[1])
        self.shared = <vec*>&matrix[0, 0]
        self.own = <vec*>&self.copies[0, 0]
        self.base = <vec*>&self.copies[self.n_copied, 0]
        self.layout = Layout(
            <size_t>self.shared, <size_t>self.own - <size_t>self.shared, self.stride * sizeof(vec), self.n_copied
        )
        self.wanted = np.arange(self.n_copied + 1, dtype=np.int32)
        self.n_wanted = n_kept
        self.is_wanted = (np.arange(self.n_copied + 1) < n_kept).astype(np.uint8)
        self.is_wanted[self.n_copied] = 1

    cdef inline vec* row(self, Py_ssize_t index) noexcept nogil:
        return locate(&self.layout, index)

    cdef inline bint has_optional_rows(self) noexcept nogil:
        return self.n_kept < self.n_copied

    cdef inline void want(self, const int32_t* indices, Py_ssize_t count, int shift) noexcept nogil:
        """Note that the rows indices[i] >> shift will be used."""
        cdef int32_t* wanted = &self.wanted[0]
        cdef uint8_t* is_wanted = &self.is_wanted[0]
        cdef Py_ssize_t i, index, n_wanted = self.n_wanted, n_copied = self.n_copied
        for i in range(count if self.has_optional_rows() else 0):
            index = min(<Py_ssize_t>(indices[i] >> shift), n_copied)
            wanted[n_wanted] = index
            n_wanted += 1 - is_wanted[index]
            is_wanted[index] = 1
        self.n_wanted = n_wanted

    cdef void borrow(self) noexcept nogil:
        """Copy the wanted rows that this thread does not hold yet."""
        cdef Py_ssize_t place, start, i, stride = self.stride
        cdef vec* shared = self.shared
        cdef vec* own = self.own
        cdef vec* base = self.base
        for place in range(self.n_borrowed, self.n_wanted):
            start = self.wanted[min(place + ROWS_AHEAD, self.n_wanted - 1)] * stride
            prefetch_row_to_read(<float*>(shared + start), stride * LANES)
            start = self.wanted[place] * stride
            for i in range(start, start + stride):
                own[i] = base[i] = shared[i]
        self.n_borrowed = self.n_wanted

    cdef void hand_back(self, bint goes_on) noexcept nogil:
        """Add the copies' changes to the matrix, and give them up. A thread that goes on renews those it keeps."""
        cdef Py_ssize_t place, index, i, stride = self.stride, n_renewed = self.n_kept if goes_on else 0
        cdef vec* shared = self.shared
        cdef vec* own = self.own
        cdef vec* base = self.base
        cdef vec share, merged
        for place in range(self.n_borrowed):
            index = self.wanted[min(place + ROWS_AHEAD, self.n_borrowed - 1)]
            prefetch_row(shared + index * stride, stride)
            index = self.wanted[place]
            share = splat(self.shares[index])
            for i in range(index * stride, (index + 1) * stride):
                merged = shared[i] + share * (own[i] - base[i])
                shared[i] = merged
                if index < n_renewed:
                    own[i] = base[i] = merged
            self.is_wanted[index] = index < self.n_kept
        self.n_merges += self.n_borrowed
        self.n_wanted, self.n_borrowed = self.n_kept, min(self.n_borrowed, n_renewed)
