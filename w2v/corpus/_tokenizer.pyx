"""The tokeniser: UTF-8 text to word ids, counting as it goes."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

import numpy as np

from w2v.arrays import aligned_zeros
from w2v.errors import W2VError

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

cdef enum:
    INLINE = 16  # a word up to this long is its own key
    STRETCH = 2048  # bytes whose words are looked up together, so that their cache misses overlap
    EMPTY = -1
    MERGE_AHEAD = 16  # words between a slot's prefetch and its use
    LENGTH_BITS = 24  # of an entry's `place`
    LENGTH_MASK = (1 << LENGTH_BITS) - 1

MAX_WORD_BYTES = 1000  # for a word to be trained
MAX_ENTRY_BYTES = LENGTH_MASK  # for a word to be held at all

cdef struct Key:
    uint64_t low, high

cdef struct Entry:
    Key key
    int64_t count
    int64_t place  # the word's offset in the text, above its length

cdef uint8_t[256] ENDS_WORD, ENDS_TOKEN  # by byte: in text, and in tokens that came already split
for separator in (" ", "\t", "\n", "\r"):
    ENDS_WORD[ord(separator)] = 1
for separator in ("\0", "\n"):
    ENDS_TOKEN[ord(separator)] = 1

cdef Key[INLINE + 1] MASKS
for length in range(INLINE + 1):
    memset(&MASKS[length], 0xFF, length)


cdef inline uint64_t mix(Key key) noexcept nogil:
    """Hash by multiplying with large odd numbers. The top bits are the well mixed ones."""
    cdef uint64_t value = key.low * 0x9E3779B97F4A7C15ULL + key.high * 0xC2B2AE3D27D4EB4FULL
    return (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL


cdef inline Key key_of(const uint8_t* word, Py_ssize_t length, const uint8_t* end) noexcept nogil:
    """A short word padded with zeros; for a long one, a zero byte and a hash. Text holds no NUL."""
    cdef Key key = Key(0, 0), piece
    cdef Py_ssize_t offset = 0
    if length > INLINE:
        while offset < length:
            memcpy(&piece, word + min(offset, length - INLINE), INLINE)
            piece.low ^= key.high
            key.high = mix(piece)
            offset += INLINE
        key.low = length << 8
    elif end - word >= INLINE:
        memcpy(&piece, word, INLINE)
        key = Key(piece.low & MASKS[length].low, piece.high & MASKS[length].high)
    else:
        piece = key
        memcpy(&piece, word, length)
        key = piece
    return key


@cython.final
cdef class WordTable:
    """Distinct words, numbered as they first appear. Word 0 is `</s>`. For one thread at a time."""

    cdef readonly Py_ssize_t size
    cdef readonly Py_ssize_t longest  # bytes in a word that `encode` keeps
    cdef public int64_t skipped  # longer words
    cdef int64_t[:, ::1] entry_memory
    cdef Entry* entries
    cdef int32_t[::1] slots  # open addressing, at most half full
    cdef int shift
    cdef uint8_t[::1] text
    cdef Py_ssize_t text_used
    cdef const uint8_t* is_separator
    cdef int32_t line_end

    def __init__(self, Py_ssize_t longest=MAX_WORD_BYTES, Py_ssize_t expected=0):
        self.longest = longest
        self.entry_memory = np.empty((0, 4), np.int64)
        self.text = np.empty(0, np.uint8)
        self.reserve(expected, INLINE * expected)
        self.add([b"</s>"])

    cdef reserve(self, Py_ssize_t words, Py_ssize_t characters):
        """Make room for so many new words, so that nothing is allocated without the GIL."""
        cdef int bits
        if self.text_used + characters > self.text.shape[0]:
            text = np.empty(2 * (self.text_used + characters), np.uint8)
            text[:self.text_used] = np.asarray(self.text)[:self.text_used]
            self.text = text
        if self.size + words > self.entry_memory.shape[0]:
            bits = int(self.size + words).bit_length()
            entries = aligned_zeros(1, 8LL << bits).view(np.int64).reshape(-1, 4)  # none spans two cache lines
            entries[:self.size] = np.asarray(self.entry_memory)[:self.size]
            self.entry_memory = entries
            self.entries = <Entry*>&self.entry_memory[0, 0]
            self.slots = np.empty(2LL << bits, np.int32)
            self.shift = 63 - bits
            with nogil:
                self.index()

    cdef void index(self) noexcept nogil:
        cdef Py_ssize_t word, slot
        memset(&self.slots[0], EMPTY, self.slots.shape[0] * sizeof(int32_t))
        for word in range(self.size):
            slot = mix(self.entries[word].key) >> self.shift
            while self.slots[slot] != EMPTY:
                slot = (slot + 1) & (self.slots.shape[0] - 1)
            self.slots[slot] = word

    cdef inline int32_t find(
        self, Key key, Py_ssize_t slot, const uint8_t* word, Py_ssize_t length
    ) noexcept nogil:
        """The id of a word, which is added if it is new."""
        cdef Entry* entry
        while self.slots[slot] != EMPTY:
            entry = &self.entries[self.slots[slot]]
            if (entry.key.low ^ key.low) | (entry.key.high ^ key.high) == 0 and (
                length <= INLINE or memcmp(&self.text[entry.place >> LENGTH_BITS], word, length) == 0
            ):
                return self.slots[slot]
            slot = (slot + 1) & (self.slots.shape[0] - 1)
        self.slots[slot] = self.size
        self.entries[self.size] = Entry(key, 0, self.text_used << LENGTH_BITS | length)
        memcpy(&self.text[self.text_used], word, length)
        self.text_used += length
        self.size += 1
        return self.size - 1

    def add(self, list words):
        """Give the id of each word, adding new ones with a count of 0."""
        cdef bytes word
        cdef const uint8_t* start
        cdef Key key
        cdef Py_ssize_t i
        cdef int32_t[::1] ids = np.empty(len(words), np.int32)
        for i, word in enumerate(words):
            if len(word) > MAX_ENTRY_BYTES:
                raise W2VError(f"the word {word[:40]!r}... is longer than the limit of 16 MB")
            self.reserve(1, len(word) + 1)
            start = word
            key = key_of(start, len(word), start + len(word))
            ids[i] = self.find(key, mix(key) >> self.shift, start, len(word))
        return ids.base

    cdef inline bint has_room(self, Py_ssize_t words, Py_ssize_t characters) noexcept nogil:
        return self.size + words <= self.entry_memory.shape[0] and self.text_used + characters <= self.text.shape[0]

    def encode(self, const uint8_t[::1] text, bint is_split=False, int32_t line_end=0):
        """Count the words of `text`, which ends with a separator, and give their ids. LF, CRLF or CR gives `line_end`.

        Spaces and tabs separate words, unless the text `is_split` already, with a NUL between its tokens.
        """
        cdef Py_ssize_t length = text.shape[0], position = 0, start = 0, count = 0
        cdef int32_t[::1] ids = np.empty(length + 1, np.int32)
        self.is_separator = &ENDS_TOKEN[0] if is_split else &ENDS_WORD[0]
        self.line_end = line_end
        with nogil:
            while position < length:
                if not self.has_room(STRETCH, position + STRETCH - start):
                    with gil:
                        self.reserve(STRETCH, position + STRETCH - start)
                count += self.encode_stretch(&text[0], position, length, &start, &ids[count])
                position += STRETCH
        return ids.base[:count]

    def merge(self, WordTable other):
        """Add another table's words and counts. Give the id here of each, or -1 if it is too long, and the count added.

        A word that the other has not counted is left out too.
        """
        cdef int32_t[::1] ids = np.empty(other.size, np.int32)
        cdef Py_ssize_t i, length
        cdef int64_t added = 0
        cdef Entry* entry
        cdef const uint8_t* word
        self.reserve(other.size, other.text_used)
        self.skipped += other.skipped
        with nogil:
            for i in range(other.size):
                prefetch(&self.slots[self.slot_of(other, i + 2 * MERGE_AHEAD)])
                prefetch(&self.entries[max(self.slots[self.slot_of(other, i + MERGE_AHEAD)], 0)])
                entry = &other.entries[i]
                length = entry.place & LENGTH_MASK
                ids[i] = -1
                if length > self.longest:
                    self.skipped += entry.count
                elif entry.count:
                    word = &other.text[entry.place >> LENGTH_BITS]
                    ids[i] = self.find(entry.key, self.slot_of(other, i), word, length)
                    self.entries[ids[i]].count += entry.count
                    added += entry.count
        return ids.base, added

    cdef inline Py_ssize_t slot_of(self, WordTable other, Py_ssize_t word) noexcept nogil:
        return mix(other.entries[min(word, other.size - 1)].key) >> self.shift

    cdef Py_ssize_t encode_stretch(
        self, const uint8_t* text, Py_ssize_t position, Py_ssize_t text_length, Py_ssize_t* start, int32_t* ids
    ) noexcept nogil:
        """Encode the words that end in one stretch. `start` carries where the next word begins."""
        cdef uint32_t[STRETCH + 1] ends
        cdef Key[STRETCH] keys
        cdef Py_ssize_t[STRETCH] slots
        cdef Py_ssize_t i, end, length, first = start[0], n_ends = 0, count = 0
        cdef const uint8_t* is_separator = self.is_separator
        cdef int32_t word
        for i in range(min(<Py_ssize_t>STRETCH, text_length - position)):
            ends[n_ends] = i
            n_ends += is_separator[text[position + i]]
        for i in range(n_ends):
            end = position + ends[i]
            keys[i] = key_of(text + first, end - first, text + text_length)
            slots[i] = mix(keys[i]) >> self.shift
            prefetch(&self.slots[slots[i]])
            first = end + 1
        for i in range(n_ends):
            prefetch(&self.entries[max(self.slots[slots[i]], 0)])
        first = start[0]
        for i in range(n_ends):
            end = position + ends[i]
            length = end - first
            if length > self.longest:
                self.skipped += 1
            elif length:
                word = self.find(keys[i], slots[i], text + first, length)
                self.entries[word].count += 1
                ids[count] = word
                count += 1
            if text[end] == c'\n' or text[end] == c'\r' and (end + 1 == text_length or text[end + 1] != c'\n'):
                self.entries[0].count += 1
                ids[count] = self.line_end
                count += 1
            first = end + 1
        start[0] = first
        return count

    @property
    def counts(self):
        """A writable view of the counts, valid until a word is added."""
        return np.asarray(self.entry_memory)[:self.size, 2]

    def spell(self, const int64_t[::1] ids):
        """Give these words, each followed by LF."""
        cdef Py_ssize_t i, length, used = 0
        with nogil:
            for i in range(ids.shape[0]):
                used += (self.entries[ids[i]].place & LENGTH_MASK) + 1
        cdef uint8_t[::1] result = np.full(used, ord("\n"), np.uint8)
        used = 0
        with nogil:
            for i in range(ids.shape[0]):
                length = self.entries[ids[i]].place & LENGTH_MASK
                memcpy(&result[used], &self.text[self.entries[ids[i]].place >> LENGTH_BITS], length)
                used += length + 1
        return result.base.tobytes()

    def non_ascii(self):
        """Give the ids of the words that are not ASCII."""
        cdef int64_t[::1] ids = np.empty(self.size + 1, np.int64)
        cdef Py_ssize_t i, j, count = 0
        cdef uint64_t bits
        cdef Entry* entry
        with nogil:
            for i in range(self.size):
                entry = &self.entries[i]
                bits = entry.key.low | entry.key.high
                if entry.place & LENGTH_MASK > INLINE:
                    bits = 0
                    for j in range(entry.place & LENGTH_MASK):
                        bits |= self.text[(entry.place >> LENGTH_BITS) + j]
                ids[count] = i
                count += bits & 0x8080808080808080ULL != 0  # the top bit of any byte
        return ids.base[:count]

    def spell_all(self, const int64_t[::1] replaced, const uint8_t[::1] lines, bint lower_ascii):
        """Give every word, followed by LF. In place of the `replaced` ones, in ascending order, stand the `lines`."""
        cdef uint8_t[::1] result = np.empty(self.text_used + self.size + lines.shape[0], np.uint8)
        cdef uint8_t* written = &result[0]
        cdef Py_ssize_t i, length, used = 0, n_replaced = 0, position = 0
        with nogil:
            for i in range(self.size):
                if n_replaced < replaced.shape[0] and replaced[n_replaced] == i:
                    length = <uint8_t*>memchr(&lines[position], c'\n', lines.shape[0] - position) - &lines[position]
                    memcpy(written + used, &lines[position], length)
                    position += length + 1
                    n_replaced += 1
                else:
                    length = self.entries[i].place & LENGTH_MASK
                    memcpy(written + used, &self.text[self.entries[i].place >> LENGTH_BITS], length)
                written[used + length] = c'\n'
                used += length + 1
            if lower_ascii:
                for i in range(used):
                    written[i] += (c'a' - c'A') * (<uint8_t>(written[i] - c'A') < 26)
        return result.base[:used].tobytes()

    def keep(self, const int64_t[::1] ids):
        """Forget all words but these, which are in ascending order, and number them from 0."""
        cdef Py_ssize_t i, j, length
        cdef Entry entry
        self.text_used = 0
        for i in range(ids.shape[0]):
            entry = self.entries[ids[i]]
            length = entry.place & LENGTH_MASK
            for j in range(length):
                self.text[self.text_used + j] = self.text[(entry.place >> LENGTH_BITS) + j]
            self.entries[i] = Entry(entry.key, entry.count, self.text_used << LENGTH_BITS | length)
            self.text_used += length
        self.size = ids.shape[0]
        self.index()
