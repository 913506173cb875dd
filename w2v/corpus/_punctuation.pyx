"""Splitting punctuation from words, without splitting what a reader sees as one character."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp

import numpy as np

cpdef enum Kind:
    LETTER
    DIGIT
    SPACE
    PUNCTUATION
    WORD_JOINER  # punctuation, except inside a word: don't, well-known
    NUMBER_JOINER  # punctuation, except between digits: 3.14, 1,000
    INVISIBLE  # dropped: a soft hyphen, a direction mark
    MARK  # part of the character before it: an accent, a skin tone
    LINK  # a zero-width joiner, which also makes one of the symbols on its two sides
    HALF_FLAG  # a regional indicator; two make a flag

cdef enum:
    FIRST_TAG = 0xE0000  # from here on, code points modify the character before them


cdef inline Py_ssize_t classify(
    const uint8_t[::1] text, Py_ssize_t position, const uint8_t[::1] kinds, uint8_t* kind
) noexcept nogil:
    """Set the kind of the character at `position` and give its length. A stray byte is a letter."""
    cdef uint32_t code
    cdef Py_ssize_t i, length
    if position == text.shape[0]:
        kind[0] = SPACE
        return 0
    code = text[position]
    if code < 0x80:
        kind[0] = kinds[code]
        return 1
    kind[0] = LETTER
    # UTF-8: the first byte gives the length, and each later one is 10xxxxxx.
    length = 2 + (code >= 0xE0) + (code >= 0xF0)
    if code < 0xC2 or position + length > text.shape[0]:
        return 1
    code &= 0x7F >> length
    for i in range(1, length):
        if text[position + i] & 0xC0 != 0x80:
            return 1
        code = code << 6 | text[position + i] & 0x3F
    if 0x80 <= code < kinds.shape[0]:
        kind[0] = kinds[code]
    elif code >= FIRST_TAG:
        kind[0] = MARK
    return length


cdef inline Py_ssize_t marker_length(const uint8_t* text, Py_ssize_t available) noexcept nogil:
    """Give the length of a <s>, </s> or <unk> that starts here, or 0. These stay whole."""
    if available >= 3 and memcmp(text, b"<s>", 3) == 0:
        return 3
    if available >= 4 and memcmp(text, b"</s>", 4) == 0:
        return 4
    if available >= 5 and (memcmp(text, b"<unk>", 5) == 0 or memcmp(text, b"<UNK>", 5) == 0):
        return 5
    return 0


def separate_punctuation(const uint8_t[::1] text, const uint8_t[::1] kinds):
    """Put spaces around punctuation. `kinds` holds the Kind of each code point."""
    cdef uint8_t[::1] result = np.empty(3 * text.shape[0] + 1, np.uint8)
    cdef Py_ssize_t i, length, next_length, position = 0, used = 0
    cdef uint8_t before = SPACE, kind, after
    cdef bint apart = False, is_part
    with nogil:
        length = classify(text, 0, kinds, &kind)
        while length:
            if text[position] == c'<':
                length = max(length, marker_length(&text[position], text.shape[0] - position))
            next_length = classify(text, position + length, kinds, &after)
            if kind == SPACE:
                result[used] = c'\n' if text[position] == c'\n' else c' '
                used += 1
                apart, before = False, SPACE
            elif kind != INVISIBLE:
                is_part = apart and (
                    kind == MARK or kind == LINK
                    or kind == PUNCTUATION and before == LINK
                    or kind == HALF_FLAG and before == HALF_FLAG
                )
                if is_part:
                    used -= 1  # the space after the symbol that this belongs to
                else:
                    apart = (
                        kind == PUNCTUATION or kind == HALF_FLAG
                        or kind == WORD_JOINER and (before > DIGIT or after > DIGIT)
                        or kind == NUMBER_JOINER and (before != DIGIT or after != DIGIT)
                    )
                    result[used] = c' '
                    used += apart
                for i in range(length):
                    result[used + i] = text[position + i]
                used += length
                result[used] = c' '
                used += apart
                if kind == HALF_FLAG and is_part:
                    before = PUNCTUATION
                elif kind != MARK and (kind != LINK or apart):
                    before = kind
            position += length
            kind, length = after, next_length
    return result.base[:used].tobytes()
