# Keeping the best rows for many queries, from their words' cosines to a slab of the vocabulary.

from libc.stdint cimport int64_t

cdef enum:
    RUN = 256  # rows scored before any is compared with the best so far

SEARCH_RUN = RUN

cdef enum Method:  # in the order of `METHODS` in w2v/vectors/search.py
    ADD
    MULTIPLY
    DIRECTION
    NEAREST


cdef inline vec combine(Method method, vec a, vec b, vec c, vec offset) noexcept nogil:
    """Score x for "a is to b as c is to x", from its cosines to the three."""
    cdef double epsilon = 1e-3  # of 3CosMul (Levy and Goldberg 2014)
    if method == NEAREST:
        return a
    if method == ADD:
        return b - a + c
    if method == MULTIPLY:  # b * c / (a + epsilon), with each cosine x taken as (x + 1) / 2
        return (b + splat(1)) * (c + splat(1)) / (splat(2) * a + splat(2 + 4 * epsilon))
    # The signed square of (x - c) . (b - a) / |x - c|, which ranks alike and needs no root.
    cdef vec along = b - a - offset
    cdef vec squared_distance = greater(splat(2) - splat(2) * c, splat(1e-6))
    return along * greater(along, -along) / squared_distance


cdef inline bint any_above(
    Method method, vec* a, vec* b, vec* c, vec offset, float threshold, vec* scores
) noexcept nogil:
    """Score a run of rows, and tell whether any beats the threshold."""
    cdef vec top = splat(threshold)
    cdef int i
    for i in range(RUN // LANES):
        scores[i] = combine(method, a[i], b[i], c[i], offset)
        top = greater(top, scores[i])
    return total(top - splat(threshold)) > 0


cdef inline bint is_worse(float score, int64_t row, float other_score, int64_t other_row) noexcept nogil:
    return score < other_score or score == other_score and row > other_row


cdef void replace_worst(float* scores, int64_t* rows, Py_ssize_t size, float score, int64_t row) noexcept nogil:
    """Put a row in the place of the root of a heap that has its worst row on top."""
    cdef Py_ssize_t place = 0, child = 1
    while child < size:
        if child + 1 < size:
            child += is_worse(scores[child + 1], rows[child + 1], scores[child], rows[child])
        if not is_worse(scores[child], rows[child], score, row):
            break
        scores[place], rows[place] = scores[child], rows[child]
        place, child = child, 2 * child + 1
    scores[place], rows[place] = score, row


def keep_best(
    int method, float[:, ::1] cosines, int64_t first_row, const int64_t[::1] groups,
    const int64_t[:, ::1] terms, const float[::1] offsets, const int64_t[:, ::1] excluded,
    float[:, ::1] best_scores, int64_t[:, ::1] best_rows,
):
    """Update each query's heap of best rows with one slab.

    cosines: (terms, slab rows rounded up to 256). groups: for each slab row, the row that stands for
    it in `excluded`, or -1 if it is never an answer. terms: (queries, 3), rows of `cosines`.
    """
    cdef vec[RUN] scores
    cdef float* values = <float*>scores
    cdef Py_ssize_t query, run, i, j, start, size = best_scores.shape[1]
    cdef vec* a
    cdef vec* b
    cdef vec* c
    cdef vec offset
    cdef float* worst
    cdef bint promising
    with nogil:
        for query in range(terms.shape[0]):
            offset, worst = splat(offsets[query]), &best_scores[query, 0]
            for run in range((groups.shape[0] + RUN - 1) // RUN):
                start = run * RUN
                a = <vec*>&cosines[terms[query, 0], start]
                b = <vec*>&cosines[terms[query, 1], start]
                c = <vec*>&cosines[terms[query, 2], start]
                if method == ADD:
                    promising = any_above(ADD, a, b, c, offset, worst[0], scores)
                elif method == NEAREST:
                    promising = any_above(NEAREST, a, b, c, offset, worst[0], scores)
                else:
                    promising = any_above(<Method>method, a, b, c, offset, worst[0], scores)
                for i in range(min(<Py_ssize_t>RUN, groups.shape[0] - start) if promising else 0):
                    if values[i] > worst[0] and groups[start + i] >= 0:
                        for j in range(excluded.shape[1]):
                            if excluded[query, j] == groups[start + i]:
                                break
                        else:
                            replace_worst(worst, &best_rows[query, 0], size, values[i], first_row + start + i)
