"""One side of a ping-pong over a cache line, which measures how far apart two cores are."""

cdef extern from *:
    long load "__atomic_load_n"(long*, int) noexcept nogil
    void store "__atomic_store_n"(long*, long, int) noexcept nogil
    int ACQUIRE "__ATOMIC_ACQUIRE", RELEASE "__ATOMIC_RELEASE"

cdef long ball = 0


def play(long first, long last):
    """Wait for each second number from `first` to `last`, and answer with the next."""
    global ball
    with nogil:
        while first <= last:
            while load(&ball, ACQUIRE) != first:
                pass
            store(&ball, first + 1 if first < last else 0, RELEASE)
            first += 2
