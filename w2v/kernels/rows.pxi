# The deliberate data race. Threads update one matrix without locks (Hogwild: Niu et al. 2011): two
# seldom meet in a row, and a lost update is noise to SGD. They would meet all the time in the
# commonest rows, so each thread trains a copy of those and now and then adds its change to the matrix.


@cython.final
cdef class Rows:
    """One thread's view of a shared matrix.

    Row r < len(periods) is copied. After every periods[r] blocks (a power of two), shares[r] times
    the copy's change is added to the matrix, and the copy is renewed.
    """

    cdef float[:, ::1] matrix, copies
    cdef const int64_t[::1] periods
    cdef const float[::1] shares
    cdef vec* shared
    cdef vec* own
    cdef vec* base  # the copies as they were last renewed
    cdef Py_ssize_t stride, n_copied
    cdef int64_t blocks

    def __init__(self, float[:, ::1] matrix, const int64_t[::1] periods, const float[::1] shares):
        self.matrix, self.periods, self.shares = matrix, periods, shares
        self.n_copied = periods.shape[0]
        self.stride = matrix.shape[1] // LANES
        self.copies = aligned_zeros(2 * self.n_copied + 1, matrix.shape[1])
        self.shared = <vec*>&matrix[0, 0]
        self.own = <vec*>&self.copies[0, 0]
        self.base = <vec*>&self.copies[self.n_copied, 0]

    cdef inline vec* row(self, Py_ssize_t index) noexcept nogil:
        cdef size_t copied = -<size_t>(index < self.n_copied)  # a mask: a branch would be a coin toss
        return <vec*>(<size_t>self.own & copied | <size_t>self.shared & ~copied) + index * self.stride

    cdef void merge(self, bint everything) noexcept nogil:
        cdef Py_ssize_t index, i, stride = self.stride
        cdef vec share, merged
        self.blocks += 1
        for index in range(self.n_copied):
            if index + 16 < self.n_copied and self.is_due(index + 16):
                prefetch_row(self.shared + (index + 16) * stride, stride)
                prefetch_row(self.base + (index + 16) * stride, stride)
            if everything or self.is_due(index):
                share = splat(self.shares[index])
                for i in range(index * stride, (index + 1) * stride):
                    merged = self.shared[i] + share * (self.own[i] - self.base[i])
                    self.shared[i] = merged
                    self.own[i] = merged
                    self.base[i] = merged

    cdef inline bint is_due(self, Py_ssize_t index) noexcept nogil:
        return self.blocks & (self.periods[index] - 1) == 0

    def synchronize(self):
        """Hand over every change and renew every copy: before a thread trains, and after."""
        with nogil:
            self.merge(True)
