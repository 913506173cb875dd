"""fastText's .bin models, as docs/formats.md lays them out. The reader maps the file."""

import mmap
import re
import struct
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.errors import W2VError
from w2v.files.decoding import to_bytes, to_text
from w2v.files.paths import blaming
from w2v.files.reading import as_plain_file
from w2v.files.tensors import LazyTensors, Tensor
from w2v.formats.contents import Contents, Opened, word_holding
from w2v.formats.fasttext_rows import ComposedRows, HashedSubwords
from w2v.formats.rows import MAX_SIZE

MAGIC = struct.pack("<i", 793712314)
VERSION, FIRST_VERSION = 12, 11
LOSSES = {"hs": 1, "ns": 2}
MODELS = {"cbow": 1, "skipgram": 2}
SUPERVISED = 3
FASTTEXT_NOISE_POWER = 0.5
COMMONEST = 100  # words, whose output vectors show whether there are any

_HEADER = "<12id"
_AFTER_WORD = rb"\0(?s:.{8})[\0\1]"  # NUL, the count, and 1 for a label


class Header(NamedTuple):
    """fastText's settings, in the file's order."""

    size: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    n_buckets: int
    minn: int
    maxn: int
    update_interval: int
    sample: float

    def is_plausible(self) -> bool:
        are_known = 1 <= self.loss <= 4 and 1 <= self.model <= SUPERVISED
        return are_known and 1 <= self.size <= MAX_SIZE and min(self) >= 0 and self.sample <= MAX_SIZE

    def settings(self) -> dict[str, Any]:
        """Give w2v's names for what describes the model, which --init goes on from."""
        settings: dict[str, Any] = {"size": self.size, "subwords": False}
        if self.n_buckets and self.maxn >= max(self.minn, 1):
            settings |= {"subwords": True, "minn": max(self.minn, 1), "maxn": self.maxn}
        if self.model != SUPERVISED:
            has_tree = self.loss == LOSSES["hs"]
            settings |= {"model": "cbow" if self.model == MODELS["cbow"] else "skipgram", "window": self.window}
            settings |= {"hs": has_tree, "negative": 0 if has_tree else self.negative, "sample": min(self.sample, 1)}
            settings["ns_exponent"] = FASTTEXT_NOISE_POWER
        return settings


class _Cursor:
    """Walks through a mapped file."""

    def __init__(self, memory: mmap.mmap, name: str) -> None:
        self.memory, self.name, self.place = memory, name, 0

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            raise W2VError(f"{self.name}: this fastText model is damaged: {fault}")

    def skip(self, length: int) -> int:
        self.require(self.place + length <= len(self.memory), f"it is cut short, at {len(self.memory):,} bytes")
        self.place += length
        return self.place - length

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.memory, self.skip(struct.calcsize(layout)))

    def entries(self, count: int) -> bytes:
        found = re.compile(rb"(?:[^\0]*+%s){%d}+" % (_AFTER_WORD, count)).match(self.memory, self.place)
        self.require(found, "its dictionary is cut short or garbled")
        return self.memory[self.skip(found.end() - self.place if found else 0) : self.place]

    def matrix(self, size: int) -> Floats:
        shape = self.numbers("<2q")
        self.require(shape[0] >= 0 and shape[1] == size, f"a matrix of shape {shape} has no rows of size {size}")
        return np.ndarray(shape, "<f4", self.memory, self.skip(4 * shape[0] * size))


def recognizes(file: Opened) -> bool:
    """Files from before 2017 have no magic number, so their settings must do."""
    if file.head.startswith(MAGIC):
        return True
    return len(file.head) >= struct.calcsize(_HEADER) and Header(*struct.unpack_from(_HEADER, file.head)).is_plausible()


def _read_header(cursor: _Cursor, is_early: bool) -> Header:
    version = FIRST_VERSION if is_early else cursor.numbers("<2i")[1]
    if not FIRST_VERSION <= version <= VERSION:
        raise W2VError(f"{cursor.name}: a fastText model of version {version}; w2v reads up to {VERSION}")
    header = Header(*cursor.numbers(_HEADER))
    cursor.require(header.is_plausible(), "its settings are out of range")
    has_no_ngrams = version == FIRST_VERSION and header.model == SUPERVISED  # whatever its settings say
    return header._replace(maxn=0) if has_no_ngrams else header


def _counts(entries: bytes) -> Longs:
    return np.frombuffer(b"".join(re.findall(rb"(?s)\0(.{8}).", entries)), "<i8")


def read(file: Opened) -> Contents:
    """A supervised model gives its words, without its labels."""
    with as_plain_file(file.path, file.blocks()) as plain, blaming(file.path, "read"), open(plain, "rb") as stream:
        cursor = _Cursor(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), file.name)
    is_early = not file.head.startswith(MAGIC)
    header = _read_header(cursor, is_early)
    n_entries, n_words, n_labels, _ = cursor.numbers("<3iq")
    cursor.require(n_words > 0 and n_labels >= 0 and n_entries == n_words + n_labels, "its words do not add up")
    (n_pruned,) = (-1,) if is_early else cursor.numbers("<q")
    entries = cursor.entries(n_words)
    cursor.entries(n_labels)
    if not is_early and (n_pruned >= 0 or cursor.numbers("?")[0]):
        raise W2VError(f"{file.name}: this is a quantised fastText model (.ftz); use the .bin that it was made from")
    inputs = cursor.matrix(header.size)
    cursor.require(len(inputs) == n_words + header.n_buckets, "its matrix does not fit its words and buckets")
    inputs_start = cursor.place - inputs.nbytes
    cursor.skip(0 if is_early else 1)
    outputs = cursor.matrix(header.size)
    cursor.require(cursor.place == len(cursor.memory), "it goes on after its last matrix")

    words = to_text(re.sub(_AFTER_WORD, b"\0", entries)).split("\0")[:-1][: file.limit]
    settings = header.settings()
    rows = ComposedRows(file.name, words, settings, inputs, n_words, cursor.memory, inputs_start)
    makers: dict[str, Callable[[], Tensor]] = {"input": rows.in_memory}
    makers["counts"] = lambda: _counts(entries)[: len(words)]
    if settings["subwords"]:
        makers["buckets"] = lambda: inputs[n_words:]
    is_by_word = header.model != SUPERVISED and header.loss == LOSSES["ns"] and len(outputs) == n_words
    if is_by_word and outputs[:COMMONEST].any():
        makers["output"] = lambda: outputs[: len(words)]
    return Contents(words, rows, settings, LazyTensors(makers))


def _header_of(settings: Mapping[str, Any], size: int, subwords: HashedSubwords) -> Header:
    """Plain vectors have no settings, and get fastText's defaults."""
    return Header(
        size=size,
        window=window if isinstance(window := settings.get("window"), int) else 5,
        epochs=settings.get("epochs", 5),
        min_count=1,
        negative=settings.get("negative") or 5,
        word_ngrams=1,
        loss=LOSSES["ns"],
        model=MODELS.get(settings.get("model", ""), MODELS["cbow"]),
        n_buckets=subwords.n_buckets,
        minn=subwords.shortest,
        maxn=subwords.longest,
        update_interval=100,
        sample=settings.get("sample", 1e-4),
    )


def _outputs_fit(contents: Contents) -> bool:
    """Tell whether the output vectors would predict rightly from the saved vectors, under fastText's noise."""
    _, matrix, settings, tensors = contents
    if "output" not in tensors or "positions" in tensors or settings.get("ns_exponent") != FASTTEXT_NOISE_POWER:
        return False
    return all(np.array_equal(tensors["input"][part], matrix[part]) for part in slabs(*matrix.shape))


def write(output: IO[bytes], contents: Contents) -> None:
    """Without counts, the words get Zipf's. Without output vectors that fit, the file has zeros."""
    words, matrix, settings, tensors = contents
    n_words, size = matrix.shape
    subwords = HashedSubwords(words, size, settings, tensors)
    counts = np.maximum(tensors["counts"] if "counts" in tensors else 10**9 // np.arange(3, n_words + 3), 1)
    output.write(MAGIC + struct.pack("<i", VERSION) + struct.pack(_HEADER, *_header_of(settings, size, subwords)))
    output.write(struct.pack("<3i2q", n_words, n_words, 0, counts.sum(), -1))
    output.writelines(to_bytes(w) + struct.pack("<xqx", count) for w, count in zip(words, counts.tolist(), strict=True))

    output.write(struct.pack("<x2q", n_words + subwords.n_buckets, size))
    for part in slabs(n_words, size):
        output.write(subwords.own_rows(words[part], matrix[part]).data)
    for part in slabs(subwords.n_buckets, size):
        output.write(subwords.bucket_rows(part).data)

    output.write(struct.pack("<x2q", n_words, size))
    outputs = tensors["output"] if _outputs_fit(contents) else np.broadcast_to(np.float32(0), matrix.shape)
    for part in slabs(n_words, size):
        output.write(np.ascontiguousarray(outputs[part]).data)


def unfit_word(words: list[str], size: int) -> str | None:
    return word_holding(words)
