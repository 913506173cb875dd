"""Checkpoints and RNN models: safetensors files with a version, a vocabulary and a checksum."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import slabs
from w2v.errors import W2VError
from w2v.files.paths import StrPath, shown
from w2v.files.reading import as_plain_file, read_blocks, read_span, to_bytes, to_text
from w2v.files.writing import write_output

VERSION = 1
_DTYPES = {"float32": "F32", "int64": "I64", "int32": "I32", "uint8": "U8"}


@dataclass
class Stored:
    """The content of such a file. `kind` is "checkpoint" or "rnnlm"; `details` is any JSON."""

    kind: str
    words: list[str]
    tensors: dict[str, NDArray[Any]]
    details: dict[str, Any]


def is_tensor_file(head: bytes) -> bool:
    """Tell from its first bytes whether a file is safetensors: a 64-bit length, then JSON."""
    return head[4:10] == b'\0\0\0\0{"'


def _pieces(tensors: dict[str, NDArray[Any]]) -> Iterator[memoryview]:
    """Yield the data, widest type first so that each tensor is aligned."""
    for name in _order(tensors):
        tensor = tensors[name]
        for part in slabs(len(tensor), tensor[:1].size):
            yield np.ascontiguousarray(tensor[part]).data


def _order(tensors: dict[str, NDArray[Any]]) -> list[str]:
    return sorted(tensors, key=lambda name: (-tensors[name].itemsize, name))


def _checksum(tensors: dict[str, NDArray[Any]], details: str) -> str:
    shapes = [(name, tensors[name].dtype.name, tensors[name].shape) for name in _order(tensors)]
    checksum = zlib.crc32((details + json.dumps(shapes)).encode())
    for piece in _pieces(tensors):
        checksum = zlib.crc32(piece, checksum)
    return f"{checksum:08x}"


def save_tensors(path: StrPath, stored: Stored) -> None:
    """Stream the file out; the library's writers need a copy of the model or a path of their own."""
    tensors = stored.tensors | {"words": np.frombuffer(to_bytes("\n".join(stored.words)), np.uint8)}
    details = json.dumps(stored.details)
    metadata = {"format": f"w2v-{stored.kind}", "version": str(VERSION), "details": details}
    header: dict[str, Any] = {"__metadata__": metadata | {"crc32": _checksum(tensors, details)}}
    offset = 0
    for name in _order(tensors):
        tensor = tensors[name]
        span = [offset, offset := offset + tensor.nbytes]
        header[name] = {"dtype": _DTYPES[tensor.dtype.name], "shape": tensor.shape, "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with write_output(path) as output:
        output.write(len(text).to_bytes(8, "little") + text)
        for piece in _pieces(tensors):
            output.write(piece)


def load_tensors(path: StrPath, blocks: Iterable[bytes] | None = None) -> Stored:
    """Read and verify a file. `blocks` is its content, if the caller has opened it already."""
    from safetensors import SafetensorError, safe_open

    name = shown(path)
    with as_plain_file(path, read_blocks(path) if blocks is None else blocks) as local:
        if not is_tensor_file(head := b"".join(read_span(local, 0, 40))):
            raise W2VError(f"{name}: not a w2v checkpoint or RNN model: it starts {head!r}")
        try:
            with safe_open(local, "numpy") as file:
                metadata = file.metadata() or {}
                if not metadata.get("format", "").startswith("w2v-"):
                    raise W2VError(f"{name}: a safetensors file that w2v did not write")
                if metadata.get("version") != str(VERSION):
                    raise W2VError(f"{name}: format version {metadata.get('version')} needs a newer w2v")
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        except (SafetensorError, TypeError) as error:  # the second is for a type that NumPy lacks
            raise W2VError(f"{name}: the file is damaged or cut short: {error}") from None
    if metadata.get("crc32") != _checksum(tensors, metadata.get("details", "")):
        raise W2VError(f"{name}: the file is damaged: its checksum does not match")
    words = to_text(tensors.pop("words").tobytes()).split("\n")
    return Stored(metadata["format"].removeprefix("w2v-"), words, tensors, json.loads(metadata["details"]))
