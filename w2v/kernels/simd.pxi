# Arithmetic on vectors of LANES floats. Cython takes `vec` for a float, and so passes its operators to C.

from libc.math cimport M_LN2

cdef extern from "simd.h" nogil:
    enum: LANES, HEIGHT, WIDEST_STRIP
    ctypedef float vec
    ctypedef unsigned int bits
    vec splat(float)
    bits splat_bits(unsigned int)
    vec signed_as_floats(bits)
    void store_lower_halves(void*, bits)
    bits add_pair_products(bits, bits, bits)
    bits as_bits(vec)
    vec as_vec(bits)
    float lane(vec, int)
    vec fold_near(vec, vec)
    vec fold_far(vec, vec)
    vec in_register(vec)
    vec lesser(vec, vec)
    vec greater(vec, vec)
    void prefetch(const void*)
    void prefetch_to_read(const void*)
    bint cpu_multiplies_pairs()
    bint cpu_has_avx2()
    bint cpu_has_avx512()

cdef enum:
    LINE_BYTES = 64  # of the cache
    LINE_FLOATS = 16
    # The parts of a float32.
    MANTISSA_BITS = 23
    MANTISSA_MASK = 0x007FFFFF
    EXPONENT_BIAS = 127
    BITS_OF_ONE = 0x3F800000
    ROUNDER = 12582912  # adding 1.5 * 2**23 rounds a float to a whole number, in its low bits


cdef inline Py_ssize_t vectors_in(Py_ssize_t floats) noexcept nogil:
    return (floats + LANES - 1) // LANES


cdef inline vec exponential(vec x) noexcept nogil:
    """exp(x) to 3 parts in a million, with x held within ±60. NaN counts as 60.

    With x = k * log(2) + r for a whole k, it is 2**k times Taylor's series for exp(r).
    """
    x = greater(lesser(x, splat(60)), splat(-60))
    cdef vec power = x * splat(1 / M_LN2) + splat(ROUNDER)
    x -= (power - splat(ROUNDER)) * splat(M_LN2)
    cdef vec series = (x * splat(1.0 / 120) + splat(1.0 / 24)) * x + splat(1.0 / 6)
    series = ((series * x + splat(0.5)) * x + splat(1)) * x + splat(1)
    return as_vec(as_bits(series) + (as_bits(power) << MANTISSA_BITS))


cdef inline int fold(vec* sums, int count, bint far) noexcept nogil:
    """Halve the number of vectors, by adding neighbouring lanes of each two."""
    cdef int i
    cdef vec a, b
    for i in range((count + 1) // 2):
        a = sums[2 * i]
        b = sums[2 * i + 1] if 2 * i + 1 < count else splat(0)
        sums[i] = fold_far(a, b) if far else fold_near(a, b)
    return (count + 1) // 2


cdef inline void sum_each(vec* sums, int count) noexcept nogil:
    """Add up the lanes of each of `count` vectors. The totals become the first `count` floats."""
    count = fold(sums, count, False)
    count = fold(sums, count, False)
    if LANES >= 8:
        count = fold(sums, count, True)
    if LANES == 16:
        fold(sums, count, True)


cdef inline float total(vec values) noexcept nogil:
    sum_each(&values, 1)
    return lane(values, 0)


cdef inline float largest(vec values) noexcept nogil:
    cdef float result = lane(values, 0)
    cdef int i
    for i in range(1, LANES):
        result = max(result, lane(values, i))
    return result


cdef inline const char* prefetch_lines(const char* line, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        prefetch(line + LINE_BYTES * i)
    return line + LINE_BYTES * count


cdef inline void prefetch_row_to_read(const float* row, Py_ssize_t floats) noexcept nogil:
    """Unlike `prefetch_row`, this lets other cores keep their lines."""
    cdef Py_ssize_t i
    for i in range(floats // LINE_FLOATS):
        prefetch_to_read(row + LINE_FLOATS * i)


cdef inline void prefetch_row(const vec* row, Py_ssize_t columns) noexcept nogil:
    """Prefetch in runs of constant length, which the compiler unrolls."""
    cdef const char* line = <const char*>row
    cdef size_t _, count = <size_t>(columns * LANES + LINE_FLOATS - 1) // LINE_FLOATS
    for _ in range(count // 8):
        line = prefetch_lines(line, 8)
    if count & 4:
        line = prefetch_lines(line, 4)
    if count & 2:
        line = prefetch_lines(line, 2)
    if count & 1:
        prefetch_lines(line, 1)
