# Logistic regression between up to HEIGHT input rows and up to six output rows, fused in registers.
#
# The score of input i and output j is float j * height + i of a tile. The `_shape` functions are
# inlined where `height` and `width` are constants, so their inner loops unroll and their arrays are
# registers. Many tiles are scored, then all turned into steps, then all applied: one tile alone would
# leave the core waiting on the sigmoid.

from libc.math cimport M_LN2, log
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

cdef enum:
    WIDTH = 6
    TILE_FLOATS = 8 * HEIGHT  # HEIGHT * WIDTH, rounded up to whole vectors
    FLOATS_PER_PREFETCH = 128  # of a row, in an update

cdef struct Tile:
    vec* rows[WIDTH]
    int width
    int positive, negative  # a bit for each row; a row with neither is skipped

cdef struct Scores:
    float* values  # first scores, then steps: rate * (label - sigmoid(score))
    float* signs  # 1 for label 1, -1 for label 0, and 0 to skip
    Py_ssize_t count  # of both; the signs after them are 0
    # The loss is the log of the product of 1 / probability over all pairs, which needs only one logarithm.
    # To stay in range, each lane's product is kept as a mantissa and the sum of `factors` biased exponents.
    vec mantissa
    bits exponent
    int64_t factors

# SPREAD[height - 1][mask] is 1 for the pairs whose output row is in the mask.
cdef float[HEIGHT][1 << WIDTH][TILE_FLOATS] SPREAD
for height in range(1, HEIGHT + 1):
    for mask in range(1 << WIDTH):
        for pair in range(height * WIDTH):
            SPREAD[height - 1][mask][pair] = (mask >> (pair // height)) & 1


cdef inline void dot_products(
    vec** inputs, int height, vec** outputs, int width, Py_ssize_t columns, vec* sums
) noexcept nogil:
    """A product's rounding does not depend on its place in the tile, or on the tile's shape."""
    cdef vec output
    cdef Py_ssize_t column
    cdef int i, j
    for j in range(width):
        for i in range(height):
            sums[j * height + i] = splat(0)
    for column in range(columns):
        for j in range(width):
            output = in_register(outputs[j][column]) if height > 1 else outputs[j][column]
            for i in range(height):
                sums[j * height + i] += inputs[i][column] * output
    sum_each(sums, height * width)


cdef inline void score_shape(
    vec** inputs, int height, Tile* tile, int width, Py_ssize_t columns, Scores* scores
) noexcept nogil:
    cdef vec[HEIGHT * WIDTH] sums
    cdef vec* positive = <vec*>SPREAD[height - 1][tile.positive]
    cdef vec* negative = <vec*>SPREAD[height - 1][tile.negative]
    cdef Py_ssize_t part
    dot_products(inputs, height, tile.rows, width, columns, sums)
    for part in range(vectors_in(height * width)):
        (<vec*>(scores.values + scores.count))[part] = sums[part]
        (<vec*>(scores.signs + scores.count))[part] = positive[part] - negative[part]
    scores.count += height * width


cdef inline float* score(vec** inputs, int height, Tile* tile, Py_ssize_t columns, Scores* scores) noexcept nogil:
    """Append a tile's scores, and give the place where its steps will be."""
    cdef float* place = scores.values + scores.count
    if tile.width == 6:
        score_shape(inputs, height, tile, 6, columns, scores)
    elif tile.width == 5:
        score_shape(inputs, height, tile, 5, columns, scores)
    elif tile.width == 4:
        score_shape(inputs, height, tile, 4, columns, scores)
    elif tile.width == 3:
        score_shape(inputs, height, tile, 3, columns, scores)
    elif tile.width == 2:
        score_shape(inputs, height, tile, 2, columns, scores)
    else:
        score_shape(inputs, height, tile, 1, columns, scores)
    return place


cdef inline void start_scores(Scores* scores, float[:, ::1] memory) noexcept nogil:
    scores.values, scores.signs = &memory[0, 0], &memory[1, 0]
    scores.mantissa, scores.exponent = splat(1), as_bits(splat(0))
    scores.count = scores.factors = 0


cdef inline void find_steps(Scores* scores, float rate) noexcept nogil:
    """Turn the appended scores into steps, and add their loss."""
    cdef vec sign, odds, product, mantissa = scores.mantissa
    cdef bits exponent = scores.exponent
    cdef vec* values = <vec*>scores.values
    cdef vec* signs = <vec*>scores.signs
    cdef Py_ssize_t i, count = vectors_in(scores.count)
    for i in range(count):  # in two passes, since a core overlaps short chains of operations better than long ones
        values[i] = exponential(-signs[i] * values[i])
    for i in range(count):
        sign, signs[i] = signs[i], splat(0)
        odds = values[i] * (sign * sign)  # against the label
        values[i] = sign * splat(rate) * odds / (odds + splat(1))
        product = mantissa * (odds + splat(1))
        exponent += as_bits(product) >> MANTISSA_BITS
        mantissa = as_vec(as_bits(product) & MANTISSA_MASK | BITS_OF_ONE)
    scores.mantissa, scores.exponent = mantissa, exponent
    scores.factors += count
    scores.count = 0


cdef inline double loss_in_nats(Scores* scores) noexcept nogil:
    cdef uint32_t[LANES] exponents
    cdef bits exponent = scores.exponent
    cdef double mantissas = 1, doublings = 0
    cdef int i
    memcpy(exponents, &exponent, sizeof(exponents))
    for i in range(LANES):
        mantissas *= lane(scores.mantissa, i)
        doublings += <uint32_t>(exponents[i] - EXPONENT_BIAS * scores.factors)
    return log(mantissas) + M_LN2 * doublings


cdef inline void update_shape(
    vec** inputs, int height, Tile* tile, int width, Py_ssize_t columns, float* steps, vec* later
) noexcept nogil:
    cdef vec[HEIGHT * WIDTH] step
    cdef vec[HEIGHT] value, change
    cdef (vec*)[HEIGHT] rows
    cdef (vec*)[WIDTH] outputs
    cdef vec output
    cdef Py_ssize_t column, stop, start = 0
    cdef int i, j
    for i in range(height * width):
        step[i] = splat(steps[i])
    for i in range(height):
        rows[i] = inputs[i]
    for j in range(width):
        outputs[j] = tile.rows[j]
    while start < columns:
        stop = min(start + FLOATS_PER_PREFETCH // LANES, columns)
        prefetch_row(later + start, stop - start)
        for column in range(start, stop):
            for i in range(height):
                value[i] = rows[i][column]
            for j in range(width):  # each row is stored before the next is loaded, since two may be one word
                output = in_register(outputs[j][column])
                for i in range(height):
                    change[i] = step[i] * output if j == 0 else change[i] + step[j * height + i] * output
                for i in range(height):
                    output += step[j * height + i] * value[i]
                outputs[j][column] = output
            for i in range(height):
                rows[i][column] += change[i]
        start = stop


cdef inline void update(
    vec** inputs, int height, Tile* tile, Py_ssize_t columns, float* steps, vec* later
) noexcept nogil:
    """For each pair, add step * input to the output row, and step * output to the input row. Prefetch `later`."""
    if tile.width == 6:
        update_shape(inputs, height, tile, 6, columns, steps, later)
    elif tile.width == 5:
        update_shape(inputs, height, tile, 5, columns, steps, later)
    elif tile.width == 4:
        update_shape(inputs, height, tile, 4, columns, steps, later)
    elif tile.width == 3:
        update_shape(inputs, height, tile, 3, columns, steps, later)
    elif tile.width == 2:
        update_shape(inputs, height, tile, 2, columns, steps, later)
    else:
        update_shape(inputs, height, tile, 1, columns, steps, later)
