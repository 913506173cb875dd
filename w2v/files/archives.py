"""The files in a zip or tar archive, read without unpacking them. Hidden ones are left out, as in a folder."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

ZIP_START = b"PK\x03\x04"
TAR_BLOCK = 512  # bytes
_ZIP_END_BYTES = 22  # the record that closes an archive
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")


class Member(NamedTuple):
    """A file in an archive."""

    name: str
    blocks: Iterator[bytes]


def is_tar(head: bytes) -> bool:
    """Tell from a file's first TAR_BLOCK bytes."""
    return head.startswith((b"ustar\0", b"ustar  \0"), 257)


@contextmanager
def zip_members(path: str, block: int) -> Iterator[list[Member]]:
    """Give the files of a local zip archive, in the order of their names."""
    import zipfile

    def blocks(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        with archive.open(entry) as content:
            yield from iter(lambda: content.read(block), b"")

    with open(path, "rb") as file, zipfile.ZipFile(file) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: entry.filename.split("/"))
        file.seek(-_ZIP_END_BYTES - len(archive.comment), os.SEEK_END)
        if file.read(4) != b"PK\x05\x06" or min(entry.header_offset for entry in entries):
            raise OSError("other data is joined to the zip archive")
        if {"[Content_Types].xml", "mimetype"} & {*archive.namelist()}:
            raise OSError("this is an office document or an e-book; save it as text or CSV")
        files = [entry for entry in entries if not entry.is_dir() and not _HIDDEN.search(entry.filename)]
        yield [Member(entry.filename, blocks(entry)) for entry in files]


class BlockFile(io.RawIOBase):
    """Blocks as a file that can be read. It notes its `length`, and where the last byte that is not 0 ends."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")
        self.length = self.content_end = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            block = next(self._blocks, b"")
            if content := len(block.rstrip(b"\0")):
                self.content_end = self.length + content
            self.length += len(block)
            self._rest = memoryview(block)
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count


def tar_members(blocks: Iterable[bytes], block: int) -> Iterator[Member]:
    """Yield the files of a tar archive in its own order. Each must be read before the next is asked for."""
    import tarfile

    file = BlockFile(blocks)
    with tarfile.open(fileobj=io.BufferedReader(file), mode="r|", bufsize=1 << 16) as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would keep them all
            if entry.isfile() and not _HIDDEN.search(entry.name) and (content := archive.extractfile(entry)):
                yield Member(entry.name, iter(lambda: content.read(block), b""))
        end = archive.offset
    while file.read(block):
        pass
    if file.content_end > end or file.length < end + TAR_BLOCK:  # tarfile takes either for the end
        raise OSError("the tar archive is damaged or cut short")
