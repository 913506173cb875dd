"""CSV and TSV, as spreadsheets and programs save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from w2v.corpus.sources.fields import MAX_RECORD, choose_field
from w2v.errors import W2VError, counted
from w2v.files.archives import BlockFile
from w2v.files.decoding import to_text
from w2v.files.reading import BLOCK

SAMPLE_BYTES = 1 << 16
SAMPLE_ROWS = 50

_HEADING = re.compile(r"|Unnamed: 0|[^\W\d][\w.-]{0,30}( [\w.-]{1,20})?")
_EXCEL_HINT = re.compile(r"sep=(.)\r?\n")


class Layout(NamedTuple):
    """A file's dialect and its first row. `skipped` counts the lines before that."""

    delimiter: str
    is_quoted: bool
    first_row: list[str]
    skipped: int

    @classmethod
    def of(cls, head: bytes, form: str) -> "Layout":
        """Take the delimiter that the first row has most of, outside quotes."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
        text = to_text(head[:SAMPLE_BYTES])
        if hint := _EXCEL_HINT.match(text):
            text = text[hint.end() :]
        bare = re.sub(r'"[^"]*"', "", text.lstrip("\r\n")).partition("\n")[0]
        delimiter = hint[1] if hint else "\t" if form == "tsv" else max(",;\t", key=bare.count)
        is_quoted = form == "csv" or _obeys_quotes(text, delimiter)
        layout = cls(delimiter, is_quoted, [], 1 if hint else 0)
        return layout._replace(first_row=next(filter(None, layout.reader(io.StringIO(text, None), strict=False)), []))

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.delimiter, quoting=quoting, strict=strict)

    def has_header(self, wanted: Sequence[str | int | None]) -> bool:
        """The first row is a header if a field is asked for by name, or if all its cells look like names."""
        is_named = any(field is not None and not str(field).isdecimal() for field in wanted)
        return is_named or all(_HEADING.fullmatch(cell.strip()) for cell in self.first_row)


def _obeys_quotes(text: str, delimiter: str) -> bool:
    """Tell a spreadsheet's TSV from one in which a quote is an ordinary character."""
    lines = text.split("\n")
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True)
    try:
        return len({len(row) for row in islice(reader, SAMPLE_ROWS) if row and reader.line_num < len(lines)}) < 2
    except csv.Error:
        return reader.line_num == len(lines) and len(text) > SAMPLE_BYTES // 4  # the sample ends inside a long cell


def bounded_lines(blocks: Iterable[bytes], name: str) -> Iterator[str]:
    """Yield the lines of UTF-8, each with its LF, and refuse one that is too long before it is all in memory."""

    def checked() -> Iterator[bytes]:
        in_line = 0
        for block in blocks:
            last_end = max(block.rfind(b"\n"), -1 if b"\n" in block else block.rfind(b"\r"))
            in_line = in_line + len(block) if last_end < 0 else len(block) - last_end
            if in_line > MAX_RECORD:
                raise W2VError(f"{name}: a record is longer than the limit of {MAX_RECORD:,} bytes")
            yield block

    text = io.TextIOWrapper(io.BufferedReader(BlockFile(checked()), BLOCK), "utf-8", "surrogateescape")
    text._CHUNK_SIZE = BLOCK  # type: ignore[attr-defined]
    return text


def delimited_rows(
    layout: Layout, blocks: Iterable[bytes], wanted: Sequence[str | int | None], name: str
) -> Iterator[tuple[int, Any]]:
    """Yield each record's line, and its wanted cell, or a tuple of several."""
    if not layout.first_row:
        return
    pick = itemgetter(*(choose_field(field, layout.first_row, name) for field in wanted))
    width = len(layout.first_row)
    reader, line = layout.reader(bounded_lines(blocks, name)), layout.skipped + 1
    try:
        for _ in islice(filter(None, reader), layout.skipped + layout.has_header(wanted)):
            line = reader.line_num + 1
        for row in reader:
            if len(row) == width or (len(row) > width and not any(row[width:])):
                yield line, pick(row)
            elif "".join(row).strip():
                raise W2VError(f"{name}: line {line:,}: {counted(len(row), 'cell')}, but the first row has {width}")
            elif width == 1:
                yield line, pick([""])
            line = reader.line_num + 1
    except csv.Error as error:
        raise W2VError(f"{name}: line {line:,}: a broken record: {error}") from None
