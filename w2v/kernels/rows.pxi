# The deliberate data race. Threads update one matrix without locks (Hogwild: Niu et al. 2011): two
# seldom meet in a row, and a lost update is noise to SGD. They would meet all the time in the
# commonest rows, so each thread trains a copy of those and now and then adds its change to the matrix.

cimport cython
from libc.stdint cimport int64_t

from w2v.arrays import aligned_zeros


@cython.final
cdef class Rows:
    """One thread's view of a shared matrix.

    Row r < len(periods) is copied. After every periods[r] blocks (a power of two), the copy's change
    is added to the matrix and the copy is renewed. In the first `n_contested` rows all threads make
    much the same change, and the sum would overshoot; there a thread leaves out the part of its
    change that the others have made already.
    """

    cdef float[:, ::1] matrix, copies
    cdef const int64_t[::1] periods
    cdef vec* shared
    cdef vec* own
    cdef vec* base  # the copies as they were last renewed
    cdef Py_ssize_t stride, n_copied, n_contested
    cdef int64_t blocks

    def __init__(self, float[:, ::1] matrix, const int64_t[::1] periods, Py_ssize_t n_contested):
        self.matrix, self.periods = matrix, periods
        self.n_copied, self.n_contested = periods.shape[0], n_contested
        self.stride = matrix.shape[1] // LANES
        self.copies = aligned_zeros(2 * self.n_copied + 1, matrix.shape[1])
        self.shared = <vec*>&matrix[0, 0]
        self.own = <vec*>&self.copies[0, 0]
        self.base = <vec*>&self.copies[self.n_copied, 0]

    cdef inline vec* row(self, Py_ssize_t index) noexcept nogil:
        cdef size_t copied = -<size_t>(index < self.n_copied)  # a mask: a branch would be a coin toss
        return <vec*>(<size_t>self.own & copied | <size_t>self.shared & ~copied) + index * self.stride

    cdef inline bint is_due(self, Py_ssize_t index) noexcept nogil:
        return self.blocks & (self.periods[index] - 1) == 0

    cdef void merge(self, bint everything) noexcept nogil:
        cdef Py_ssize_t index, stride = self.stride
        self.blocks += 1
        for index in range(self.n_copied):
            if index + 16 < self.n_copied and self.is_due(index + 16):
                prefetch_row(self.shared + (index + 16) * stride, stride)
                prefetch_row(self.base + (index + 16) * stride, stride)
            if everything or self.is_due(index):
                self.merge_row(index * stride, index < self.n_contested)

    cdef inline void merge_row(self, Py_ssize_t start, bint contested) noexcept nogil:
        cdef vec* shared = self.shared + start
        cdef vec* own = self.own + start
        cdef vec* base = self.base + start
        cdef vec others, merged, overlap = splat(0), square = splat(0)
        cdef Py_ssize_t i
        if contested:  # the projection of this change on the others', as a fraction of theirs
            for i in range(self.stride):
                others = shared[i] - base[i]
                overlap += others * (own[i] - base[i])
                square += others * others
            overlap = splat(min(max(total(overlap) / (total(square) + <float>1e-30), <float>0), <float>1))
        for i in range(self.stride):
            merged = own[i] + (splat(1) - overlap) * (shared[i] - base[i])
            shared[i] = own[i] = base[i] = merged

    def synchronize(self):
        """Hand over every change and renew every copy: before a thread trains, and after."""
        with nogil:
            self.merge(True)
