"""A file as a source: text, records, or an archive of such files."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from itertools import pairwise

from w2v.corpus.sources.forms import HEAD_BYTES, Content, form_of
from w2v.corpus.sources.source import BATCH_BYTES, LINE_START, WORD_START, Batch, Source, whole_words
from w2v.errors import W2VError
from w2v.files.archives import ZIP_START, Member, is_tar, tar_members, zip_members
from w2v.files.decoding import as_utf8, decode, peek, split_lines, without_nul
from w2v.files.paths import StrPath, blaming, local, shown
from w2v.files.reading import BLOCK, has_signature, is_plain_file, read_blocks, read_span, seekable, unpacked
from w2v.settings import TextSettings

MAX_NESTING = 3  # of archives in archives
SEARCH_BYTES = 1 << 14  # in which a cut is looked for at a time

_DOC_TAGS = re.compile(rb'(?m)^(<doc id="[^\n]*>|</doc>)\r?$')  # wikiextractor's


def _contents(
    name: str, blocks: Iterator[bytes], path: StrPath, settings: TextSettings, depth: int
) -> Iterator[Content]:
    """Give a decompressed file, or the files in it. `path` is "-" for a file in an archive."""
    head, blocks = peek(blocks, HEAD_BYTES)

    def inside(members: Iterable[Member]) -> Iterator[Content]:
        if depth == MAX_NESTING:
            raise W2VError(f"{name}: archives are nested deeper than the limit of {MAX_NESTING}")
        for member in members:
            inner = f"{name}/{member.name.removeprefix('./')}"
            yield from _contents(inner, _blamed(inner, member.blocks), "-", settings, depth + 1)

    if head.startswith(ZIP_START):
        is_stored_so = os.path.isfile(local(path)) and next(read_span(path, 0, len(ZIP_START))) == ZIP_START
        with (
            blaming(name, "read"),
            seekable(path, blocks, is_stored_so, settings.temp_dir) as file,
            zip_members(file, BLOCK) as members,
        ):
            yield from inside(members)
    elif is_tar(head):
        with blaming(name, "read"):
            yield from inside(tar_members(blocks, BLOCK))
    else:
        form = form_of(name, head, settings)
        yield Content(name, form, blocks, local(path) if form != "text" and is_plain_file(path) else None)


def _blamed(name: str, blocks: Iterator[bytes]) -> Iterator[bytes]:
    with blaming(name, "read"):
        yield from unpacked(name, blocks, keep_zip=True)


def can_be_cut(path: StrPath, settings: TextSettings) -> bool:
    """Tell whether a file is plain UTF-8 text, in which a space or LF byte is sure to be a separator."""
    if settings.encoding or not is_plain_file(path):
        return False
    head = b"".join(read_span(path, 0, HEAD_BYTES))
    return not has_signature(head) and b"\0" not in head and form_of(shown(path), head, settings) == "text"


def _without_doc_tags(text: bytes) -> bytes:
    return _DOC_TAGS.sub(b"", text) if b"<" in text and (b"<doc " in text or b"</doc>" in text) else text


class FileSource(Source):
    """A file, a URL or standard input. Of a file that can be cut, it may be the words that start in a `span`."""

    may_have_fields = True

    def __init__(
        self, path: StrPath, status: os.stat_result | None = None, span: tuple[int, int] | None = None
    ) -> None:
        self._path, self._span, self.name = path, span, shown(path)
        self.needs_caller = path == "-" or bool(status and not stat.S_ISREG(status.st_mode))  # a pipe may block
        if span:
            self.length = span[1] - span[0]
        elif status:
            self.length = status.st_size

    def parts(self, settings: TextSettings) -> Iterable[Source]:
        if self.length < 2 * BATCH_BYTES or not (self._span or can_be_cut(self._path, settings)):
            return [self]
        start, stop = self._span or (0, self.length)
        return (FileSource(self._path, span=span) for span in pairwise([*range(start, stop, BATCH_BYTES), stop]))

    def contents(self, settings: TextSettings) -> Iterator[Content]:
        """Yield the file, or each file in it. Each must be read before the next is asked for."""
        return _contents(self.name, read_blocks(self._path, keep_zip=True), self._path, settings, 0)

    def batches(self, settings: TextSettings) -> Iterator[Batch]:
        if self._span:
            yield from self._span_batches(*self._span, settings)
            return
        for content in self.contents(settings):
            if content.form == "text":
                for text in whole_words(as_utf8(content.blocks, content.name, settings.encoding), settings):
                    yield Batch(_without_doc_tags(text), content.name)
            else:
                from w2v.corpus.sources.records import record_batches

                yield from record_batches(content, settings)

    def lines(self, settings: TextSettings) -> Iterator[list[str]]:
        """Yield a pipe's lines as they arrive, since its writer may be waiting for an answer to each."""
        if self.needs_caller and settings.field is None and settings.input_format in (None, "text"):
            return split_lines(decode(read_blocks(self._path), self.name, settings.encoding), self.name)
        return super().lines(settings)

    def _next_cut(self, offset: int, size: int) -> int:
        """Find the start of a line soon after `offset`, or in a very long line the start of a word."""
        if offset == 0:
            return 0
        for start in range(offset, size, SEARCH_BYTES):
            block = b"".join(read_span(self._path, start, start + SEARCH_BYTES + 1))
            if match := LINE_START.search(block) or WORD_START.search(block):
                return start + match.end()
        return size

    def _span_batches(self, start: int, stop: int, settings: TextSettings) -> Iterator[Batch]:
        with blaming(self._path, "read"):
            size = os.path.getsize(local(self._path))
        start, stop = self._next_cut(start, size), self._next_cut(stop, size)
        blocks = without_nul(read_span(self._path, start, stop, 2 * BATCH_BYTES), self.name, start)
        for text in whole_words(blocks, settings, is_last=stop == size):
            yield Batch(_without_doc_tags(text), self.name)
