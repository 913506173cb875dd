# Passes over a bag of rows, a strip of columns at a time, so that sums stay in registers. CBOW gathers and
# scatters a window's context words. A word's subwords are composed and spread.

cdef enum:
    STRIP = 8  # vectors
    # Rows between a subword's prefetch and its use. `Bag.rows` goes on with those of the next words.
    COMPOSE_AHEAD = 24
    SPREAD_AHEAD = 4

cdef enum Pass:
    GATHER
    SCATTER
    COMPOSE
    SPREAD_CHANGE

cdef struct Bag:
    vec** rows  # size + 1 of them: the one at `centre` is passed over
    vec** weights  # one for each row, or NULL
    Py_ssize_t size, centre
    vec* origin
    vec* hidden
    vec* later[2]  # rows to prefetch: one while gathering, and two while scattering
    Tile* tiles
    float* steps  # of the first tile; the others' follow
    Py_ssize_t n_tiles
    float position_rate
    const float* shares  # of a word's subwords, which have no `centre`


cdef inline void prefetch_strip(const vec* strip, int count) noexcept nogil:
    prefetch_lines(<const char*>strip, (count * LANES + LINE_FLOATS - 1) // LINE_FLOATS)


cdef inline void gather(Bag* bag, Py_ssize_t start, int count) noexcept nogil:
    """Set `hidden` to the origin plus the mean of the weighted rows."""
    cdef vec[WIDEST_STRIP] sums
    cdef vec share = splat(<float>1 / bag.size)
    cdef vec* row
    cdef vec* weight
    cdef Py_ssize_t i, k
    for k in range(count):
        sums[k] = splat(0)
    prefetch_strip(bag.later[0] + start, count)
    if bag.weights == NULL:
        for i in range(bag.size):
            row = bag.rows[i + (i >= bag.centre)] + start
            for k in range(count):
                sums[k] += row[k]
    else:
        for i in range(bag.size):
            row, weight = bag.rows[i + (i >= bag.centre)] + start, bag.weights[i + (i >= bag.centre)] + start
            for k in range(count):
                sums[k] += row[k] * weight[k]
    for k in range(count):
        bag.hidden[start + k] = bag.origin[start + k] + share * sums[k]


cdef inline void scatter(Bag* bag, Py_ssize_t start, int count) noexcept nogil:
    """Move the output rows along `hidden`, and give the error that they make to every context row."""
    cdef vec[WIDEST_STRIP] hidden, error
    cdef vec step, value, weighting
    cdef vec* row
    cdef vec* weight
    cdef float* steps = bag.steps
    cdef Py_ssize_t tile, i, k
    for k in range(count):
        hidden[k], error[k] = bag.hidden[start + k], splat(0)
    prefetch_strip(bag.later[0] + start, count)
    for tile in range(bag.n_tiles):
        for i in range(bag.tiles[tile].width):
            row, step = bag.tiles[tile].rows[i] + start, splat(steps[i])
            for k in range(count):
                value = in_register(row[k])
                error[k] += step * value
                row[k] = value + step * hidden[k]
        steps += bag.tiles[tile].width
    prefetch_strip(bag.later[1] + start, count)
    if bag.weights == NULL:
        for i in range(bag.size):
            row = bag.rows[i + (i >= bag.centre)] + start
            for k in range(count):
                row[k] += error[k]
    else:
        step = splat(bag.position_rate)
        for i in range(bag.size):
            row, weight = bag.rows[i + (i >= bag.centre)] + start, bag.weights[i + (i >= bag.centre)] + start
            for k in range(count):
                value, weighting = in_register(row[k]), in_register(weight[k])
                row[k] = value + weighting * error[k]
                weight[k] = weighting + step * value * error[k]


cdef inline void compose(Bag* bag, Py_ssize_t start, int count) noexcept nogil:
    """Set both `hidden` and `origin` to the sum of the rows, each times its share."""
    cdef vec[WIDEST_STRIP] sums
    cdef vec share
    cdef vec* row
    cdef Py_ssize_t i, k
    for k in range(count):
        sums[k] = splat(0)
    for i in range(bag.size):
        row, share = bag.rows[i] + start, splat(bag.shares[i])
        prefetch_strip(bag.rows[i + COMPOSE_AHEAD] + start, count)
        for k in range(count):
            sums[k] += share * row[k]
    for k in range(count):
        bag.hidden[start + k] = bag.origin[start + k] = sums[k]


cdef inline void spread_change(Bag* bag, Py_ssize_t start, int count) noexcept nogil:
    """Add to each row its share of the way from `origin` to `hidden`."""
    cdef vec[WIDEST_STRIP] change
    cdef vec share
    cdef vec* row
    cdef Py_ssize_t i, k
    for k in range(count):
        change[k] = bag.hidden[start + k] - bag.origin[start + k]
    for i in range(bag.size):
        row, share = bag.rows[i] + start, splat(bag.shares[i])
        prefetch_strip(bag.rows[i + SPREAD_AHEAD] + start, count)
        for k in range(count):
            row[k] += share * change[k]


cdef inline void on_strip(Pass which, Bag* bag, Py_ssize_t start, int count) noexcept nogil:
    if which == GATHER:
        gather(bag, start, count)
    elif which == SCATTER:
        scatter(bag, start, count)
    elif which == COMPOSE:
        compose(bag, start, count)
    else:
        spread_change(bag, start, count)


cdef inline void by_strips(Pass which, Bag* bag, Py_ssize_t columns) noexcept nogil:
    """Make a pass over all columns, with the width of each strip a constant."""
    cdef Py_ssize_t start = 0
    while columns - start >= WIDEST_STRIP:
        on_strip(which, bag, start, WIDEST_STRIP)
        start += WIDEST_STRIP
    if WIDEST_STRIP > STRIP and columns - start >= STRIP:
        on_strip(which, bag, start, STRIP)
        start += STRIP
    columns -= start
    if columns == 7:
        on_strip(which, bag, start, 7)
    elif columns == 6:
        on_strip(which, bag, start, 6)
    elif columns == 5:
        on_strip(which, bag, start, 5)
    elif columns == 4:
        on_strip(which, bag, start, 4)
    elif columns == 3:
        on_strip(which, bag, start, 3)
    elif columns == 2:
        on_strip(which, bag, start, 2)
    elif columns == 1:
        on_strip(which, bag, start, 1)
