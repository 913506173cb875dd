"""A field of each record as a line of text, or, if it is a list, as a line of tokens."""

from collections.abc import Iterable, Iterator
from typing import Any

from w2v.corpus.sources.delimited import SAMPLE_BYTES, Layout, delimited_rows
from w2v.corpus.sources.engine import blaming_query, engine, parquet_table, parquet_text
from w2v.corpus.sources.forms import Content
from w2v.corpus.sources.iterables import joined_tokens
from w2v.corpus.sources.json_records import json_rows
from w2v.corpus.sources.source import BATCH_BYTES, Batch, as_one_line, encoded, line_end
from w2v.errors import W2VError, counted
from w2v.files.decoding import as_utf8, peek
from w2v.files.reading import seekable
from w2v.settings import TextSettings

PARQUET_ROWS = 256  # at a time


def _parquet_values(content: Content, settings: TextSettings) -> Iterator[Any]:
    with (
        engine(settings, "Parquet") as (sql, _),
        seekable(content.path or "-", content.blocks, bool(content.path), settings.temp_dir) as path,
        blaming_query(content.name),
    ):
        sql.execute(f"SELECT {parquet_text(sql, path, settings.field, content.name)} FROM {parquet_table(path)}")
        while rows := sql.fetchmany(PARQUET_ROWS):
            yield from (value for (value,) in rows)


def _values(content: Content, settings: TextSettings) -> Iterable[tuple[int, Any]]:
    """Give each record's value, after its line, or in Parquet its number."""
    if content.form == "parquet":
        return enumerate(_parquet_values(content, settings), 1)
    blocks = as_utf8(content.blocks, content.name, settings.encoding)
    if content.form in ("json", "jsonl"):
        return json_rows(blocks, content.form, [settings.field], content.name)
    head, blocks = peek(blocks, SAMPLE_BYTES)
    return delimited_rows(Layout.of(head, content.form), blocks, [settings.field], content.name)


def record_batches(content: Content, settings: TextSettings) -> Iterator[Batch]:
    """Yield a file's records. A gap is an empty line."""
    unit = "record" if content.form == "parquet" else "line"
    lines: list[str] = []
    length, n_empty, are_split = 0, 0, False

    def batch() -> Batch:
        end = "\n" if are_split else line_end(settings)
        return Batch(encoded(end.join([*lines, ""])), content.name, are_split)

    for number, value in _values(content, settings):
        is_split = isinstance(value, list) if value else are_split
        if is_split != are_split or length > BATCH_BYTES:
            yield batch()
            lines, length, are_split = [], 0, is_split
        if value and isinstance(value, str) and "\0" not in value:
            line = as_one_line(value) if settings.keeps_records_whole else value.removesuffix("\n")
        elif value in (None, "", []):
            line, n_empty = "", n_empty + 1
        elif is_split:
            line = joined_tokens([token for token in value if token is not None], f"{content.name}: {unit}", number)
        else:
            raise W2VError(f"{content.name}: {unit} {number:,}: expected text or a list of tokens, not {value!r:.60}")
        lines.append(line)
        length += len(line) + 1
    yield batch()
    if n_empty:
        settings.listener.note(f"{content.name}: {counted(n_empty, 'record')} had an empty field")
