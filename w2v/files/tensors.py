"""Models, checkpoints and RNN models: safetensors files with a version, a vocabulary and checksums.

A checkpoint or an RNN model is always needed whole, so it has one checksum and is read at once. A model
is mapped, and each of its tensors is checked when it is first used. docs/formats.md has the layout.
"""

import json
import mmap
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import slabs
from w2v.errors import W2VError
from w2v.files.decoding import to_bytes, to_text
from w2v.files.paths import StrPath, blaming, shown
from w2v.files.reading import as_plain_file, read_blocks, read_span
from w2v.files.writing import write_output

Tensor = NDArray[Any]

VERSIONS = {"model": 1, "rnnlm": 1, "checkpoint": 2}  # that are written; every earlier one is read
LENGTH_BYTES = 8  # before the header
_DTYPES = {"float32": "F32", "float16": "F16", "int64": "I64", "int32": "I32", "uint8": "U8"}


class LazyTensors(Mapping[str, Tensor]):
    """Tensors that are each made when they are first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], Tensor]]) -> None:
        self._makers = {name: cache(make) for name, make in makers.items()}

    @classmethod
    def of(cls, make: Callable[[str], Tensor], names: Iterable[str]) -> "LazyTensors":
        """Have one function make them all."""
        return cls({name: partial(make, name) for name in names})

    def __getitem__(self, name: str) -> Tensor:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


@dataclass
class Stored:
    """The content of such a file. `kind` is "model", "checkpoint" or "rnnlm"; `details` is any JSON."""

    kind: str
    words: list[str]
    tensors: Mapping[str, Tensor]
    details: dict[str, Any]


def is_tensor_file(head: bytes) -> bool:
    """Tell from its first bytes whether a file is safetensors: a 64-bit length, then JSON."""
    return head[4:10] == b'\0\0\0\0{"'


def _in_order(tensors: Mapping[str, Tensor]) -> list[tuple[str, Tensor]]:
    """Put the widest type first, so that each tensor is aligned in the file."""
    return sorted(tensors.items(), key=lambda item: (-item[1].itemsize, item[0]))


def _pieces(tensor: Tensor) -> Iterator[memoryview]:
    for part in slabs(len(tensor), tensor[:1].size):
        yield np.ascontiguousarray(tensor[part]).data


def _whole_checksum(tensors: Mapping[str, Tensor], details: str) -> str:
    shapes = [(name, tensor.dtype.name, tensor.shape) for name, tensor in _in_order(tensors)]
    checksum = zlib.crc32((details + json.dumps(shapes)).encode())
    for _, tensor in _in_order(tensors):
        for piece in _pieces(tensor):
            checksum = zlib.crc32(piece, checksum)
    return f"{checksum:08x}"


def _checksum(name: str, tensor: Tensor, details: str) -> str:
    import xxhash  # several times as fast as CRC-32, which a first query would wait for

    digest = xxhash.xxh3_64((details + json.dumps([name, tensor.dtype.name, tensor.shape])).encode())
    for piece in _pieces(tensor):
        digest.update(piece)
    return digest.hexdigest()


def write_tensors(output: IO[bytes], stored: Stored) -> None:
    """Stream the file out; the library's writers need a copy of the model or a path of their own."""
    tensors = {**stored.tensors, "words": np.frombuffer(to_bytes("\n".join(stored.words)), np.uint8)}
    details = json.dumps(stored.details)
    metadata = {"format": f"w2v-{stored.kind}", "version": str(VERSIONS[stored.kind]), "details": details}
    if stored.kind == "model":
        metadata |= {f"xxh3.{name}": _checksum(name, tensor, details) for name, tensor in _in_order(tensors)}
    else:
        metadata["crc32"] = _whole_checksum(tensors, details)
    header: dict[str, Any] = {"__metadata__": metadata}
    start = 0
    for name, tensor in _in_order(tensors):
        stop = start + tensor.nbytes
        header[name] = {"dtype": _DTYPES[tensor.dtype.name], "shape": tensor.shape, "data_offsets": [start, stop]}
        start = stop
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % LENGTH_BYTES)
    output.write(len(text).to_bytes(LENGTH_BYTES, "little") + text)
    for _, tensor in _in_order(tensors):
        output.writelines(_pieces(tensor))


def save_tensors(path: StrPath, stored: Stored) -> None:
    """Write such a file."""
    with write_output(path) as output:
        write_tensors(output, stored)


def _mapped(path: str, name: str) -> tuple[dict[str, str], dict[str, Tensor]]:
    """Give a file's metadata, and views of its tensors. Changing those does not change the file."""
    from safetensors import SafetensorError, safe_open

    start = b"".join(read_span(path, 0, 40))
    if not is_tensor_file(start):
        raise W2VError(f"{name}: not a w2v model or checkpoint: it starts {start!r}")
    try:
        with safe_open(path, "numpy") as checked:  # which sees that the header fits the file
            metadata = checked.metadata() or {}
    except SafetensorError as error:
        raise W2VError(f"{name}: the file is damaged or cut short: {error}") from None
    if not metadata.get("format", "").startswith("w2v-"):
        raise W2VError(f"{name}: a safetensors file that w2v did not write")
    latest = VERSIONS.get(metadata["format"].removeprefix("w2v-"), 0)
    if metadata.get("version") not in [str(version) for version in range(1, latest + 1)]:
        raise W2VError(f"{name}: format version {metadata.get('version')} needs a newer w2v")
    with blaming(name, "read"), open(path, "rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        data_start = LENGTH_BYTES + int.from_bytes(memory[:LENGTH_BYTES], "little")
        entries = json.loads(memory[LENGTH_BYTES:data_start])
        del entries["__metadata__"]
        dtypes = {code: dtype for dtype, code in _DTYPES.items()}
        return metadata, {
            key: np.ndarray(entry["shape"], dtypes[entry["dtype"]], memory, data_start + entry["data_offsets"][0])
            for key, entry in entries.items()
        }


def load_tensors(path: StrPath, blocks: Iterable[bytes] | None = None) -> Stored:
    """Open such a file. `blocks` is its content, if the caller has begun to read it."""
    with as_plain_file(path, read_blocks(path) if blocks is None else blocks) as plain:
        metadata, views = _mapped(plain, shown(path))
    kind, details = metadata["format"].removeprefix("w2v-"), metadata.get("details", "")

    def require(matches: bool, part: str) -> None:
        if not matches:
            raise W2VError(f"{shown(path)}: the file is damaged: the checksum of {part} does not match")

    def checked(name: str) -> Tensor:
        require(metadata.get(f"xxh3.{name}") == _checksum(name, views[name], details), f"its tensor {name!r}")
        return views[name].astype(np.float32) if views[name].dtype == np.float16 else views[name]

    if kind == "model":
        require({f"xxh3.{name}" for name in views} == metadata.keys() - {"format", "version", "details"}, "its header")
        makers = {name: partial(checked, name) for name in views}
    else:
        require(metadata.get("crc32") == _whole_checksum(views, details), "its content")
        makers = {name: partial(np.array, view) for name, view in views.items()}
    words = to_text(makers.pop("words")().tobytes()).split("\n")
    return Stored(kind, words, LazyTensors(makers), json.loads(details))
