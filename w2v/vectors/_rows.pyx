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
    BLANK

cdef enum:
    LONGEST_NUMBER = 16  # bytes: -1.23456789e-10 and a separator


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


cdef inline bint all_finite(const float* row, Py_ssize_t size) noexcept nogil:
    cdef uint32_t value, overflow = 0
    cdef Py_ssize_t i
    for i in range(size):
        memcpy(&value, &row[i], 4)
        overflow |= (value & 0x7F800000) + 0x00800000  # carries only from an exponent of all ones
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
    if bits & 0x1FFFFFFF == 0x10000000:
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


cdef Problem parse_line(
    const char* line, const char* end, float* row, Py_ssize_t size, const char** word_end
) noexcept nogil:
    """Parse a line that has no blanks at its ends.

    A word may hold spaces (". . ." in GloVe), unless it would end in a number: that is a long row.
    """
    cdef const char* field
    cdef const char* field_end
    cdef float number
    cdef Py_ssize_t _
    word_end[0] = skip_field(line, end)
    cdef Problem problem = parse_numbers(word_end[0], end, row, size)
    if problem != NOT_A_NUMBER and problem != TOO_MANY:
        return problem
    field = end
    for _ in range(size + 1):
        while field > line and is_blank((field - 1)[0]):
            field -= 1
        field_end = field
        while field > line and not is_blank((field - 1)[0]):
            field -= 1
    if field == line:
        return problem
    if parse_number(field, field_end, &number) != NULL:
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
    """Parse a line for each row of `matrix`; `data` has that many. How far is the rows and the bytes used."""
    cdef uint8_t[::1] words = np.empty(data.shape[0], np.uint8)
    cdef const char* start = <const char*>&data[0]
    cdef const char* line = start
    cdef const char* line_end
    cdef const char* end
    cdef const char* word_end
    cdef Py_ssize_t rows = 0, used = 0
    cdef Problem problem = NONE
    with nogil:
        while rows < matrix.shape[0]:
            end = line_end = <const char*>memchr(line, c'\n', start + data.shape[0] - line)
            while end > line and is_blank((end - 1)[0]):
                end -= 1
            line = skip_blanks(line, end)
            problem = BLANK if line == end else parse_line(line, end, &matrix[rows, 0], matrix.shape[1], &word_end)
            if problem != NONE:
                break
            memcpy(&words[used], line, word_end - line)
            used += word_end - line + 1
            words[used - 1] = c'\n'
            line = line_end + 1
            rows += 1
    return rows, line - start, words.base[:used].tobytes(), problem


def parse_binary(const uint8_t[::1] data, float[:, ::1] matrix):
    """Parse as many whole rows as `data` holds and `matrix` takes. How far is each row's length.

    A row may start with line ends.
    """
    cdef uint8_t[::1] words = np.empty(data.shape[0], np.uint8)
    cdef int64_t[::1] lengths = np.empty(matrix.shape[0], np.int64)
    cdef Py_ssize_t rows = 0, used = 0, done = 0, start, end, row_bytes = 4 * matrix.shape[1]
    cdef Problem problem = NONE
    with nogil:
        while rows < matrix.shape[0]:
            start = done
            while start < data.shape[0] and data[start] == c'\n':
                start += 1
            end = start
            while end < data.shape[0] and data[end] != c' ' and data[end] != c'\n' and data[end] != 0:
                end += 1
            if end + 1 + row_bytes > data.shape[0]:
                break
            if end == start or data[end] != c' ':
                problem = NO_WORD
                break
            memcpy(&matrix[rows, 0], &data[end + 1], row_bytes)
            if not all_finite(&matrix[rows, 0], matrix.shape[1]):
                problem = NOT_FINITE
                break
            memcpy(&words[used], &data[start], end - start)
            used += end - start + 1
            words[used - 1] = c'\n'
            lengths[rows] = end + 1 + row_bytes - done
            done += lengths[rows]
            rows += 1
    return lengths.base[:rows], words.base[:used].tobytes(), problem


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
