"""Compressed streams. On reading, every byte belongs to a whole stream, or it is an error.

The standard library's bz2 and xz files take a damaged later stream for trailing rubbish, and end quietly.
So the streams are walked here, with the libraries' decompressors.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import IO, Any

_MAGIC = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",  # a block, or the end
    ".xz": rb"\xfd7zXZ\0",
    ".zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # a frame, or one to skip
    ".zip": rb"PK\x03\x04",
}
MAGIC_LENGTH = 10
_MAY_BE_PADDED = (".gz", ".xz")  # with zeros, after a stream
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def compression_of(head: bytes) -> str:
    """Give the suffix that a file which starts with these bytes should have, if it is compressed."""
    return next((suffix for suffix, magic in _MAGIC.items() if re.match(magic, head)), "")


def _decompressor(suffix: str) -> Any:
    library = import_module({".gz": "zlib", ".bz2": "bz2", ".xz": "lzma", ".zst": _ZSTD}[suffix])
    if suffix == ".gz":
        return library.decompressobj(wbits=31)  # with gzip's header and checksum
    if suffix == ".xz":
        return library.LZMADecompressor(library.FORMAT_XZ)
    if suffix == ".zst":
        return library.ZstdDecompressor(options={library.DecompressionParameter.window_log_max: 31})  # for --long
    return library.BZ2Decompressor()


def decompressed(blocks: Iterable[bytes], suffix: str, size: int) -> Iterator[bytes]:
    """Yield the content of one or several streams, at most `size` bytes at a time."""
    stream = None
    for block in blocks:
        while block:
            if stream is None and suffix in _MAY_BE_PADDED and not (block := block.lstrip(b"\0")):
                break
            stream = stream or _decompressor(suffix)
            while not stream.eof and (data := stream.decompress(block, size)):
                yield data
                block = getattr(stream, "unconsumed_tail", b"")  # zlib hands back what the others keep
            block, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
    if stream:
        raise EOFError("the compressed data is cut short")


def compressing(stream: IO[bytes], suffix: str) -> Any:
    """Wrap a stream, which stays open. There is a checksum and no date, so equal content gives equal bytes."""
    library = import_module({".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": _ZSTD}[suffix])
    if suffix == ".gz":
        return library.GzipFile("", "wb", 6, stream, mtime=0)
    if suffix == ".zst":
        return library.open(stream, "wb", options={library.CompressionParameter.checksum_flag: 1})
    return library.open(stream, "wb")
