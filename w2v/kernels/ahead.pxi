# Rows that will soon be needed. Prefetching them can stall a core in two ways, whose cures are opposites:
#
# - The core waits while it finds a row's page. Searches that begin together overlap, so rows are added in bunches,
#   and then `find_pages` asks for the first cache line of each.
# - Only about 20 lines can be on their way. So the rows wait their turn, and the loops that do the arithmetic ask
#   for a few lines at a time.

cdef enum:
    AHEAD_SLOTS = 64

cdef struct Ahead:
    vec* rows[AHEAD_SLOTS]  # a ring
    size_t n_added, n_taken
    Py_ssize_t columns


cdef inline vec* take_ahead(Ahead* ahead) noexcept nogil:
    """Give the row that has waited longest, for the caller to prefetch. If none waits, give the last one again."""
    ahead.n_taken += ahead.n_taken < ahead.n_added
    return ahead.rows[ahead.n_taken % AHEAD_SLOTS]


cdef inline void catch_up(Ahead* ahead, size_t most_waiting) noexcept nogil:
    while ahead.n_added - ahead.n_taken > most_waiting:
        prefetch_row(take_ahead(ahead), ahead.columns)


cdef inline void fetch_row(Ahead* ahead, vec* row, bint at_once) noexcept nogil:
    if at_once:
        prefetch_row(row, ahead.columns)
    else:
        catch_up(ahead, AHEAD_SLOTS - 1)
        ahead.n_added += 1
        ahead.rows[ahead.n_added % AHEAD_SLOTS] = row


cdef inline void find_pages(Ahead* ahead, size_t n_earlier) noexcept nogil:
    """Do so for the rows that were added after the first `n_earlier`."""
    cdef size_t number
    for number in range(n_earlier + 1, ahead.n_added + 1):
        prefetch(ahead.rows[number % AHEAD_SLOTS])
