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


def weigh_pieces(const int32_t[::1] pieces, const int64_t[:] word_counts, int64_t[:] piece_counts):
    """Count the pieces that words were split into, and give where each word's pieces start.

    `pieces` has each word's in turn, followed by -1.
    """
    cdef int32_t[::1] starts = np.zeros(word_counts.shape[0] + 1, np.int32)
    cdef Py_ssize_t i, word = 0
    with nogil:
        piece_counts[:] = 0
        for i in range(pieces.shape[0]):
            if pieces[i] < 0:
                word += 1
                starts[word] = i + 1
            else:
                piece_counts[pieces[i]] += word_counts[word]
    return starts.base


def expand(
    const int32_t[::1] ids, const int32_t[::1] pieces, const int32_t[::1] starts, const int32_t[::1] mapping,
    Py_ssize_t length,
):
    """Replace each word by the mapped ids of its pieces, dropping those that map to -1. That leaves `length` ids."""
    cdef int32_t[::1] result = np.empty(length + 1, np.int32)
    cdef int32_t[::1] whole = np.empty(starts.shape[0] - 1, np.int32)  # the id of a word that is one piece, or -1
    cdef Py_ssize_t i, place, count = 0
    with nogil:
        for i in range(whole.shape[0]):
            whole[i] = mapping[pieces[starts[i]]] if starts[i + 1] - starts[i] == 2 else -1
        for i in range(ids.shape[0]):
            if whole[ids[i]] >= 0:
                result[count] = whole[ids[i]]
                count += 1
            else:
                for place in range(starts[ids[i]], starts[ids[i] + 1] - 1):
                    result[count] = mapping[pieces[place]]
                    count += result[count] >= 0
    return result.base[:count]


def join_paragraphs(int32_t[::1] ids):
    """Drop each lone line end in place, and make one of each run of them. Give the number of ids left."""
    cdef Py_ssize_t i, count = 0, run = 0
    with nogil:
        for i in range(ids.shape[0]):
            run = run + 1 if ids[i] == 0 else 0
            ids[count] = ids[i]
            count += run == 0 or run == 2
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
