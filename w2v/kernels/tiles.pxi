# Logistic regression between one or two input rows and up to six output rows, fused in registers.
#
# The score of input i and output j is float j * height + i of a tile. Every function is inlined
# where `height` and `width` are constants, so its inner loops unroll and its arrays are registers.

cdef enum:
    WIDTH = 6
    TILE_FLOATS = 16  # 2 * WIDTH, rounded up to whole vectors

cdef struct Tile:
    vec* rows[WIDTH]
    int width
    int positive, negative  # a bit for each row; a row with neither is skipped

cdef struct Steps:  # rate * (label - sigmoid(score)) for each pair of a tile
    float of[TILE_FLOATS]

cdef struct Loss:  # the product of 1 / probability over all pairs, kept in range by splitting it
    vec mantissa
    bits exponent
    int64_t factors

# SPREAD[height - 1][mask] is 1 for the pairs whose output row is in the mask.
cdef float[2][1 << WIDTH][TILE_FLOATS] SPREAD
for height in (1, 2):
    for mask in range(1 << WIDTH):
        for pair in range(height * WIDTH):
            SPREAD[height - 1][mask][pair] = mask >> pair // height & 1


cdef inline void dot_products(
    vec** inputs, int height, vec** outputs, int width, Py_ssize_t columns, vec* scores
) noexcept nogil:
    cdef Py_ssize_t column
    cdef int i, j
    for i in range(height * width):
        scores[i] = splat(0)
    for column in range(columns):
        for j in range(width):
            for i in range(height):
                scores[j * height + i] += inputs[i][column] * outputs[j][column]
    sum_each(scores, height * width)


cdef inline void clear_loss(Loss* loss) noexcept nogil:
    loss.mantissa = splat(1)
    loss.exponent = as_bits(splat(0))
    loss.factors = 0


cdef inline double loss_in_nats(Loss* loss) noexcept nogil:
    cdef uint32_t[LANES] exponents
    cdef double result = 0
    cdef int i
    memcpy(exponents, &loss.exponent, sizeof(exponents))
    for i in range(LANES):
        result += log(lane(loss.mantissa, i)) + M_LN2 * <uint32_t>(exponents[i] - 127 * loss.factors)
    return result


cdef inline void score_shape(
    vec** inputs, int height, Tile* tile, int width, Py_ssize_t columns, float rate, Steps* steps, Loss* loss
) noexcept nogil:
    cdef vec[2 * WIDTH] scores
    cdef vec positive, negative, odds, product
    cdef Py_ssize_t part
    dot_products(inputs, height, tile.rows, width, columns, scores)
    for part in range(vectors_in(height * width)):
        positive = (<vec*>SPREAD[height - 1][tile.positive])[part]
        negative = (<vec*>SPREAD[height - 1][tile.negative])[part]
        odds = exponential((negative - positive) * scores[part]) * (positive + negative)  # against the label
        (<vec*>steps.of)[part] = (positive - negative) * splat(rate) * odds / (odds + splat(1))
        product = loss.mantissa * (odds + splat(1))
        loss.exponent += as_bits(product) >> 23
        loss.mantissa = as_vec(as_bits(product) & 0x007FFFFF | 0x3F800000)
        loss.factors += 1


cdef inline void update_shape(
    vec** inputs, vec** sinks, int height, Tile* tile, int width, Py_ssize_t columns, Steps* steps
) noexcept nogil:
    cdef vec[2 * WIDTH] step
    cdef vec[2] value, change
    cdef (vec*)[2] source, sink
    cdef (vec*)[WIDTH] outputs
    cdef vec output
    cdef Py_ssize_t column
    cdef int i, j
    for i in range(height * width):
        step[i] = splat(steps.of[i])
    for i in range(height):
        source[i], sink[i] = inputs[i], sinks[i]
    for j in range(width):
        outputs[j] = tile.rows[j]
    for column in range(columns):
        for i in range(height):
            value[i] = source[i][column]
        for j in range(width):  # each row is stored before the next is loaded, since two may be one word
            output = outputs[j][column]
            for i in range(height):
                change[i] = step[i] * output if j == 0 else change[i] + step[j * height + i] * output
            for i in range(height):
                output += step[j * height + i] * value[i]
            outputs[j][column] = output
        for i in range(height):
            sink[i][column] += change[i]


cdef inline void score(
    vec** inputs, int height, Tile* tile, Py_ssize_t columns, float rate, Steps* steps, Loss* loss
) noexcept nogil:
    """Find the step for each pair, and add its loss."""
    if tile.width == 6:
        score_shape(inputs, height, tile, 6, columns, rate, steps, loss)
    elif tile.width == 5:
        score_shape(inputs, height, tile, 5, columns, rate, steps, loss)
    elif tile.width == 4:
        score_shape(inputs, height, tile, 4, columns, rate, steps, loss)
    elif tile.width == 3:
        score_shape(inputs, height, tile, 3, columns, rate, steps, loss)
    elif tile.width == 2:
        score_shape(inputs, height, tile, 2, columns, rate, steps, loss)
    else:
        score_shape(inputs, height, tile, 1, columns, rate, steps, loss)


cdef inline void update(
    vec** inputs, vec** sinks, int height, Tile* tile, Py_ssize_t columns, Steps* steps
) noexcept nogil:
    """For each pair, add step * input to the output row, and step * output to the input's sink."""
    if tile.width == 6:
        update_shape(inputs, sinks, height, tile, 6, columns, steps)
    elif tile.width == 5:
        update_shape(inputs, sinks, height, tile, 5, columns, steps)
    elif tile.width == 4:
        update_shape(inputs, sinks, height, tile, 4, columns, steps)
    elif tile.width == 3:
        update_shape(inputs, sinks, height, tile, 3, columns, steps)
    elif tile.width == 2:
        update_shape(inputs, sinks, height, tile, 2, columns, steps)
    else:
        update_shape(inputs, sinks, height, tile, 1, columns, steps)
