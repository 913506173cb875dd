"""Loops over blocks of word ids. A pair of ids is the key `first << 32 | second`."""

from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t
from libc.string cimport memcpy

import numpy as np

cpdef enum Spelling:
    SLACK = 16  # bytes: a word up to this long is copied as so many


def renumber(int32_t[::1] ids, const int32_t[::1] mapping):
    """Replace each id in place, dropping those that map to -1, and give the number left."""
    cdef Py_ssize_t i, count = 0
    cdef int32_t word
    with nogil:
        for i in range(ids.shape[0]):
            word = mapping[ids[i]]
            ids[count] = word
            count += word >= 0
    return count


def pair_keys(const int32_t[::1] ids, Py_ssize_t start, Py_ssize_t window, const uint8_t[::1] wanted):
    """Pair each wanted word from `start` on with the wanted words up to `window` before it in its line."""
    cdef Py_ssize_t i, j, line_start = 0, count = 0, in_line = 0, most = 0
    with nogil:
        for i in range(ids.shape[0]):
            most += min(in_line, window) * (i >= start)
            in_line = in_line + 1 if ids[i] else 0
    cdef int64_t[::1] keys = np.empty(most + 1, np.int64)
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] == 0:
                line_start = i + 1
            elif i >= start:
                for j in range(max(line_start, i - window), i):
                    keys[count] = <int64_t>ids[j] << 32 | ids[i]
                    count += wanted[ids[j]] & wanted[ids[i]]
    return keys.base[:count]


def merge_counts(
    const int64_t[::1] left, const int64_t[::1] left_counts,
    const int64_t[::1] right, const int64_t[::1] right_counts,
):
    """Add two tallies, each of distinct keys in ascending order."""
    cdef int64_t[::1] keys = np.empty(left.shape[0] + right.shape[0], np.int64)
    cdef int64_t[::1] counts = np.empty_like(keys)
    cdef Py_ssize_t i = 0, j = 0, count = 0
    cdef int64_t a, b
    with nogil:
        while i < left.shape[0] or j < right.shape[0]:
            a = left[i] if i < left.shape[0] else INT64_MAX
            b = right[j] if j < right.shape[0] else INT64_MAX
            keys[count] = min(a, b)
            counts[count] = (left_counts[i] if a <= b else 0) + (right_counts[j] if b <= a else 0)
            i += a <= b
            j += b <= a
            count += 1
    return keys.base[:count], counts.base[:count]


def join_pairs(
    int32_t[::1] ids, const int64_t[::1] offsets, const int32_t[::1] seconds, const int32_t[::1] joined
):
    """Replace listed pairs in place, left to right, and give the number of ids left.

    Word w starts the pairs offsets[w]:offsets[w + 1]: `seconds` holds their second words, in
    ascending order, and `joined` their replacements. Also tell whether the last id is a replacement.
    """
    cdef Py_ssize_t i = 0, count = 0, pair, length
    cdef int32_t word
    cdef bint found = False
    with nogil:
        while i < ids.shape[0]:
            word = ids[i]
            pair, length = offsets[word], offsets[word + 1] - offsets[word]
            i += 1
            found = False
            if length and i < ids.shape[0]:
                while length > 1:  # a binary search
                    pair += length // 2 if seconds[pair + length // 2] <= ids[i] else 0
                    length -= length // 2
                found = seconds[pair] == ids[i]
            ids[count] = joined[pair] if found else word
            count += 1
            i += found
    return count, found


def spell(const int32_t[::1] ids, const uint8_t[::1] text, const int64_t[::1] offsets):
    """Concatenate text[offsets[w]:offsets[w + 1]] for each id w. `text` ends in SLACK spare bytes."""
    cdef Py_ssize_t i, length, used = 0
    with nogil:
        for i in range(ids.shape[0]):
            used += offsets[ids[i] + 1] - offsets[ids[i]]
    cdef uint8_t[::1] result = np.empty(used + SLACK, np.uint8)
    used = 0
    with nogil:
        for i in range(ids.shape[0]):
            length = offsets[ids[i] + 1] - offsets[ids[i]]
            if length <= SLACK:
                memcpy(&result[used], &text[offsets[ids[i]]], SLACK)  # one instruction, not a call
            else:
                memcpy(&result[used], &text[offsets[ids[i]]], length)
            used += length
    return result.base[:used].data
