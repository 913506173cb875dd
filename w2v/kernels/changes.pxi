# Changes to rows as ranks send them: in bfloat16, the upper half of a float.
#
# Within an epoch, what a rank rounds off stays in its live row, and is sent with the next change.

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memcpy


cdef inline uint16_t narrowed(float value) noexcept nogil:
    cdef uint32_t whole
    memcpy(&whole, &value, 4)
    return (whole + 0x8000) >> 16  # rounded to the nearest


cdef inline float widened(uint16_t half) noexcept nogil:
    cdef uint32_t whole = <uint32_t>half << 16
    cdef float value
    memcpy(&value, &whole, 4)
    return value


def pack_changes(const int64_t[::1] rows, const float[:, :] live, const float[:, ::1] base, uint16_t[:, ::1] sent):
    """Write live - base for these rows. Here and below, the rows of `live` may be spaced apart."""
    cdef Py_ssize_t place, row, i
    cdef const float* values
    with nogil:
        for place in range(rows.shape[0]):
            row = rows[place]
            values = &live[row, 0]
            for i in range(base.shape[1]):
                sent[place, i] = narrowed(values[i] - base[row, i])


def sum_packed(const uint16_t[:, :, ::1] changes, Py_ssize_t first, float[:, ::1] sums):
    """Add up the ranks' changes to the rows from `first` on, as far as `sums` reaches."""
    cdef Py_ssize_t rank, i, count = sums.shape[0] * sums.shape[1]
    cdef float* totals = &sums[0, 0]
    cdef const uint16_t* own
    with nogil:
        for rank in range(changes.shape[0]):
            own = &changes[rank, first, 0]
            for i in range(count):
                totals[i] = widened(own[i]) + (totals[i] if rank else 0)


cdef inline float share(float load, float steepness, float ranks) noexcept nogil:
    """The part of the ranks' summed changes that one process would have made, along one axis.

    One rank's training closes 1 - exp(-c) of the gap to the minimum, where c is load times steepness.
    All ranks' in turn would close 1 - exp(-ranks * c). This is close to the second over `ranks` times
    the first: 1 for a small c, and for a large one an average.
    """
    return (<float>2 + load * steepness) / (<float>2 + ranks * load * steepness)


def take_shares(
    float[:, ::1] sums, float[:, ::1] along, const float[::1] loads, const float[::1] steepness, float ranks
):
    """Scale each sum by its share at the last steepness, and its parts `along` the axes to what that leaves over."""
    cdef Py_ssize_t row, i
    cdef float common, load
    with nogil:
        for row in range(sums.shape[0]):
            load = loads[row]
            common = share(load, steepness[along.shape[1]], ranks)
            for i in range(sums.shape[1]):
                sums[row, i] *= common
            for i in range(along.shape[1]):
                along[row, i] *= common - share(load, steepness[i], ranks)


def apply_agreed(
    const int64_t[::1] rows, float[:, :] live, float[:, ::1] base,
    const uint16_t[:, ::1] sent, const uint16_t[:, ::1] agreed, bint exactly,
):
    """Add the agreed change to `base`, and put it in the place of the sent one in `live`.

    What the threads have done meanwhile stays, unless `live` is to equal `base` exactly.
    """
    cdef Py_ssize_t place, row, i
    cdef float* values
    cdef float change
    with nogil:
        for place in range(rows.shape[0]):
            row = rows[place]
            values = &live[row, 0]
            for i in range(base.shape[1]):
                change = widened(agreed[place, i])
                base[row, i] += change
                values[i] = base[row, i] if exactly else values[i] + (change - widened(sent[place, i]))
