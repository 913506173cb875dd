"""Parsing and printing the rows of word2vec's text and binary formats.

A parser fills `matrix` from the top, and stops at the first row that has a problem. It gives how far
it came, the words each followed by LF, and the problem.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

import numpy as np

cdef extern from "<charconv>" namespace "std" nogil:
    ctypedef int errc
    cdef struct from_chars_result:
        const char* ptr
        errc ec
    cdef struct to_chars_result:
        char* ptr
    to_chars_result to_chars(char*, char*, float)

cdef extern from * nogil:
    """
    #if defined(__cpp_lib_to_chars)
    using std::from_chars;
    #else  // Apple's library has to_chars for floats, but no from_chars
    template <class T> std::from_chars_result from_chars(const char* text, const char*, T& value) {
        char* end;
        value = strtof(text, &end);
        return {end, end == text ? std::errc::invalid_argument : std::errc()};
    }
    #endif
    """
    from_chars_result from_chars(const char*, const char*, float&)
    from_chars_result from_chars_double "from_chars"(const char*, const char*, double&)

cpdef enum Problem:
    NONE
    TOO_FEW
    TOO_MANY
    NOT_A_NUMBER
    NOT_FINITE
    NO_WORD
    NO_LINE_END

cdef enum:
    FLOAT_EXPONENT = 0x7F800000  # the bits of a float32's
    FLOAT_EXPONENT_ONE = 0x00800000
    DROPPED_BITS = 0x1FFFFFFF  # of a double, when it is rounded to a float
    HALFWAY = 0x10000000
    LONGEST_NUMBER = 16  # bytes: -1.23456789e-10 and a separator
    LONGEST_SPACED = 256  # bytes of a binary row's word, after its first space


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == c' ' or byte == c'\t'


cdef inline const char* skip_blanks(const char* text, const char* end) noexcept nogil:
    while text < end and is_blank(text[0]):
        text += 1
    return text


cdef inline const char* skip_field(const char* text, const char* end) noexcept nogil:
    while text < end and not is_blank(text[0]):
        text += 1
    return text


cdef inline const char* trim_end(const char* text, const char* end) noexcept nogil:
    while end > text and is_blank((end - 1)[0]):
        end -= 1
    return end


cdef inline bint all_finite(const float* row, Py_ssize_t size) noexcept nogil:
    cdef uint32_t value, overflow = 0
    cdef Py_ssize_t i
    for i in range(size):
        memcpy(&value, &row[i], 4)
        overflow |= (value & FLOAT_EXPONENT) + FLOAT_EXPONENT_ONE  # carries only from infinity or NaN
    return overflow >> 31 == 0


cdef double[16] POWERS_OF_TEN = [10.0**power for power in range(16)]


cdef inline const char* parse_plain(const char* text, float* value) noexcept nogil:
    """Parse a number such as -0.123 in half of from_chars's time, or give NULL. A line ends in LF.

    Up to 15 digits and their power of ten are exact doubles, so the quotient is rounded once. Rounding
    it again to a float is right too, unless it lies just halfway between two floats.
    """
    cdef uint64_t bits, digits = 0, negative = text[0] == c'-'
    cdef const char* start = text + negative
    cdef const char* point = start
    while <uint8_t>(point[0] - c'0') < 10:
        digits = 10 * digits + (point[0] - c'0')
        point += 1
    if point[0] != c'.' or point == start:
        return NULL
    text = point + 1
    while <uint8_t>(text[0] - c'0') < 10:
        digits = 10 * digits + (text[0] - c'0')
        text += 1
    if text - start > 16 or not (text[0] == c' ' or text[0] == c'\n'):
        return NULL
    cdef double quotient = <int64_t>digits / POWERS_OF_TEN[text - point - 1]
    memcpy(&bits, &quotient, 8)
    bits |= negative << 63
    memcpy(&quotient, &bits, 8)
    value[0] = <float>quotient
    if bits & DROPPED_BITS == HALFWAY:
        return NULL
    return text


cdef inline const char* parse_number(const char* text, const char* end, float* value) noexcept nogil:
    """Parse one whole field and give its end, or NULL."""
    cdef double wide = 1e300
    cdef const char* plain_end = parse_plain(text, value)
    if plain_end != NULL:
        return plain_end
    text += text[0] == c'+'
    cdef from_chars_result result = from_chars(text, end, value[0])
    if <int>result.ec:  # out of a float's range: zero or infinity
        if result.ptr == text:
            return NULL
        from_chars_double(text, end, wide)
        value[0] = <float>wide
    return result.ptr if result.ptr == end or is_blank(result.ptr[0]) else NULL


cdef Problem parse_numbers(const char* text, const char* end, float* row, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        text = skip_blanks(text, end)
        if text == end:
            return TOO_FEW
        text = parse_number(text, end, &row[i])
        if text == NULL:
            return NOT_A_NUMBER
    if text != end:
        return TOO_MANY
    return NONE if all_finite(row, size) else NOT_FINITE


cdef Py_ssize_t decimals(const char* field, const char* end) noexcept nogil:
    """Count a number's characters from its point or exponent on."""
    while field < end and field[0] != c'.' and field[0] != c'e':
        field += 1
    return end - field


cdef bint is_part_of_word(const char* number, const char* number_end, const char* end) noexcept nogil:
    """Tell the 66 of "route 66", or the 2.0 of "web 2.0", from a value too many: it is spelt unlike those after it."""
    cdef Py_ssize_t own = decimals(number, number_end), most = 0
    cdef const char* field
    if own > 3 or number[0] == c'-' or (number[0] == c'0' and own):
        return False
    while number_end < end:
        field = skip_blanks(number_end, end)
        number_end = skip_field(field, end)
        if not decimals(field, number_end):
            return False
        most = max(most, decimals(field, number_end))
    return own < most


cdef Problem parse_line(
    const char* line, const char* end, float* row, Py_ssize_t size, const char** word_end
) noexcept nogil:
    """Parse a line that has no blanks at its ends. A word may hold spaces. If there is one tab, the word ends at it."""
    cdef const char* field = <const char*>memchr(line, c'\t', end - line)
    cdef const char* field_end = end
    cdef float number
    cdef Py_ssize_t _
    if field != NULL and memchr(field + 1, c'\t', end - field - 1) == NULL:
        word_end[0] = trim_end(line, field)
        return parse_numbers(field, end, row, size)
    word_end[0] = skip_field(line, end)
    cdef Problem problem = parse_numbers(word_end[0], end, row, size)
    if problem != NOT_A_NUMBER and problem != TOO_MANY:
        return problem
    field = end
    for _ in range(size + 1):
        field = field_end = trim_end(line, field)
        while field > line and not is_blank((field - 1)[0]):
            field -= 1
    if field == line:
        return problem
    if parse_number(field, field_end, &number) != NULL and not is_part_of_word(field, field_end, end):
        return TOO_MANY
    word_end[0] = field_end
    return parse_numbers(field_end, end, row, size)


def count_lines(const uint8_t[::1] data):
    """Count the LFs."""
    cdef const char* text = <const char*>&data[0]
    cdef const char* end = text + data.shape[0]
    cdef Py_ssize_t count = 0
    with nogil:
        text = <const char*>memchr(text, c'\n', end - text)
        while text != NULL:
            count += 1
            text = <const char*>memchr(text + 1, c'\n', end - text - 1)
    return count


def parse_text(const uint8_t[::1] data, float[:, ::1] matrix):
    """Parse whole lines, and skip blank ones. How far is the rows and the bytes used.

    A line with a blank where its word should be gets an empty word.
    """
    cdef uint8_t[::1] words = np.empty(data.shape[0], np.uint8)
    cdef const char* start = <const char*>&data[0]
    cdef const char* line = start
    cdef const char* line_end
    cdef const char* end
    cdef const char* word
    cdef const char* word_end
    cdef Py_ssize_t rows = 0, used = 0, size = matrix.shape[1]
    cdef Problem problem = NONE
    with nogil:
        while line < start + data.shape[0] and rows < matrix.shape[0]:
            line_end = <const char*>memchr(line, c'\n', start + data.shape[0] - line)
            end = trim_end(line, line_end)
            word = word_end = skip_blanks(line, end)
            if word < end:
                if word == line or parse_numbers(word, end, &matrix[rows, 0], size) != NONE:
                    problem = parse_line(word, end, &matrix[rows, 0], size, &word_end)
                if problem != NONE:
                    break
                memcpy(&words[used], word, word_end - word)
                used += word_end - word + 1
                words[used - 1] = c'\n'
                rows += 1
            line = line_end + 1
    return rows, line - start, words.base[:used].tobytes(), problem


cdef bint all_plausible(const uint8_t* row, Py_ssize_t size) noexcept nogil:
    """Tell whether these could be trained values. Text read as floats, or floats read out of step, are not."""
    cdef float value
    cdef Py_ssize_t i
    for i in range(size):
        memcpy(&value, row + 4 * i, 4)
        if value != 0 and not 1e-15 < abs(value) < 1e6:
            return False
    return True


cdef Py_ssize_t rest_of_word(const uint8_t* row, Py_ssize_t available, Py_ssize_t size) noexcept nogil:
    """Count the bytes after a word's first space that are more of the word. gensim writes such words."""
    cdef Py_ssize_t length = 0
    while length < min(available - 4 * size, LONGEST_SPACED) and row[length] >= c' ':
        length += 1
        if row[length - 1] == c' ' and not all_plausible(row, size) and all_plausible(row + length, size):
            return length
    return 0


def parse_binary(const uint8_t[::1] data, float[:, ::1] matrix, bint has_line_ends, bint is_last):
    """Parse as many rows as `data` is sure to hold whole and `matrix` takes. How far is each row's length.

    A row's length includes the line end before it.
    """
    cdef uint8_t[::1] words = np.empty(data.shape[0], np.uint8)
    cdef int64_t[::1] lengths = np.empty(matrix.shape[0], np.int64)
    cdef Py_ssize_t rows = 0, used = 0, done = 0, start, end, size = matrix.shape[1], total = data.shape[0]
    cdef Problem problem = NONE
    with nogil:
        while rows < matrix.shape[0]:
            start = done
            while start < total and data[start] == c'\n':
                start += 1
            end = start
            while end < total and data[end] != c' ' and data[end] != c'\n' and data[end] != 0:
                end += 1
            if end + 1 + 4 * size + (0 if is_last else LONGEST_SPACED) > total:
                break
            if end == start or data[end] != c' ':
                problem = NO_WORD
                break
            if not has_line_ends:
                end += rest_of_word(&data[end + 1], total - end - 1, size)
            elif end + 1 + 4 * size < total and data[end + 1 + 4 * size] != c'\n':
                problem = NO_LINE_END
                break
            memcpy(&matrix[rows, 0], &data[end + 1], 4 * size)
            if not all_finite(&matrix[rows, 0], size):
                problem = NOT_FINITE
                break
            memcpy(&words[used], &data[start], end - start)
            used += end - start + 1
            words[used - 1] = c'\n'
            lengths[rows] = end + 1 + 4 * size - done
            done += lengths[rows]
            rows += 1
    return lengths.base[:rows], words.base[:used].tobytes(), problem


def copy_rows(const uint8_t[::1] data, const int64_t[::1] ends, float[:, ::1] matrix):
    """Fill `matrix` with the binary rows that end at these offsets."""
    cdef Py_ssize_t row, row_bytes = 4 * matrix.shape[1]
    with nogil:
        for row in range(matrix.shape[0]):
            memcpy(&matrix[row, 0], &data[ends[row] - row_bytes], row_bytes)


def print_rows(const uint8_t[::1] words, const float[:, :] matrix, bint binary, char separator):
    """Print each word, its row and LF. Each of `words` ends in LF; an empty one gets no separator.

    Text has the shortest digits that read back to the same float. A row's floats are adjacent.
    """
    cdef Py_ssize_t row, i, size = matrix.shape[1], position = 0
    cdef int64_t room = words.shape[0] + matrix.shape[0] * (size * (4 if binary else LONGEST_NUMBER) + 1)
    cdef uint8_t[::1] result = np.empty(room + 1, np.uint8)
    cdef char* start = <char*>&result[0]
    cdef char* text = start
    cdef bint named
    with nogil:
        for row in range(matrix.shape[0]):
            named = words[position] != c'\n'
            while words[position] != c'\n':
                text[0] = words[position]
                text += 1
                position += 1
            position += 1
            text[0] = separator
            text += named
            if binary:
                memcpy(text, &matrix[row, 0], 4 * size)
                text += 4 * size + 1
            else:
                for i in range(size):
                    text = to_chars(text, text + LONGEST_NUMBER, matrix[row, i]).ptr + 1
                    (text - 1)[0] = separator
            (text - 1)[0] = c'\n'
    return result.base[:text - start].data
