"""A log of events as sentences: the items of each group, in the order of their times."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from w2v.corpus.sources.delimited import SAMPLE_BYTES, Layout, delimited_rows
from w2v.corpus.sources.engine import (
    Engine,
    blaming_query,
    engine,
    file_name,
    parquet_table,
    parquet_text,
    quoted,
    run_long_query,
)
from w2v.corpus.sources.fields import choose_field
from w2v.corpus.sources.files import FileSource
from w2v.corpus.sources.forms import Content
from w2v.corpus.sources.json_records import json_rows
from w2v.corpus.sources.source import BATCH_BYTES, Batch, Source
from w2v.corpus.sources.times import time_order
from w2v.errors import UsageError, W2VError, counted
from w2v.files.decoding import as_utf8, peek
from w2v.files.paths import blaming
from w2v.files.reading import has_signature, read_span
from w2v.settings import TextSettings

MAX_EVENT = 1 << 21  # bytes of CSV; DuckDB's buffers are a multiple of it

Wanted = list[str | int | None]  # the fields of the item, the group and perhaps the time
_COLUMNS = ("item", "owner", "time")


def _copied(blocks: Iterable[bytes], path: str) -> str:
    with blaming(path, "write"), open(path, "wb") as file:
        file.writelines(blocks)
    return path


def _csv_query(path: str, layout: Layout, has_header: bool, columns: Iterable[int]) -> str:
    types = ", ".join(f"'c{column}': 'VARCHAR'" for column in range(len(layout.first_row)))
    quote = quoted('"' if layout.is_quoted else "")
    return f"""
        SELECT {", ".join(f"c{column}" for column in columns)}
        FROM read_csv({file_name(path)}, columns = {{{types}}}, delim = {quoted(layout.delimiter)}, quote = {quote},
            escape = {quote}, skip = {layout.skipped}, header = {has_header}, max_line_size = {MAX_EVENT},
            auto_detect = false, hive_partitioning = false, compression = 'none')"""


def _rewritten(rows: Iterable[tuple[int, Any]], width: int, name: str, folder: str) -> str:
    """Copy records to a CSV file of the plainest kind, and write the SQL that reads it."""
    path = os.path.join(folder, "rewritten")
    with blaming(path, "write"), open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for line, values in rows:
            if not all(value is None or isinstance(value, str) for value in values):
                raise W2VError(f"{name}: line {line:,}: an event's fields are strings or numbers, not {values!r:.60}")
            writer.writerow(values)
    return _csv_query(path, Layout(",", True, [""] * width, 0), False, range(width))


def _insert(database: Engine, content: Content, wanted: Wanted, settings: TextSettings) -> None:
    """Add a file's wanted fields to the table `everything`, from a local copy if DuckDB needs one."""
    name, copy = content.name, os.path.join(database.folder, "input")

    def insert(query: str) -> None:
        with blaming_query(name):
            database.sql.execute(f"INSERT INTO everything ({', '.join(_COLUMNS[: len(wanted)])}) {query}")

    if content.form == "parquet":
        path = content.path or _copied(content.blocks, copy)
        with blaming_query(name):
            columns = ", ".join(parquet_text(database.sql, path, field, name) for field in wanted)
        insert(f"SELECT {columns} FROM {parquet_table(path)}")
        return
    if content.form == "text":
        raise UsageError("--group-by needs records, not --input-format text")
    stored_head, blocks = peek(content.blocks, SAMPLE_BYTES)
    head, blocks = peek(as_utf8(blocks, name, settings.encoding), SAMPLE_BYTES)
    if content.form in ("json", "jsonl"):
        insert(_rewritten(json_rows(blocks, content.form, wanted, name), len(wanted), name, database.folder))
    elif (layout := Layout.of(head, content.form)).first_row:
        columns_at = [choose_field(field, layout.first_row, name) for field in wanted]
        is_usable = content.path and not settings.encoding and not has_signature(stored_head)
        path = str(content.path) if is_usable else _copied(blocks, copy)
        try:
            insert(_csv_query(path, layout, layout.has_header(wanted), columns_at))
        except W2VError:  # our slower reader takes mixed line ends and lines of spaces, or names the broken line
            rows = delimited_rows(layout, read_span(path, 0, os.path.getsize(path)), wanted, name)
            insert(_rewritten(rows, len(wanted), name, database.folder))


class EventLog(Source):
    """The events of several files, taken together. An item is one token, exactly as it is written."""

    needs_caller = True  # so that Ctrl-C reaches a long query

    def __init__(self, sources: Sequence[Source]) -> None:
        self._files = [source for source in sources if isinstance(source, FileSource)]
        if len(self._files) < len(sources):
            raise UsageError("--group-by is for files; in memory, pass each group's list of items")
        self.name = sources[0].name

    def batches(self, settings: TextSettings) -> Iterator[Batch]:
        advance = settings.listener.advance
        with engine(settings, "--group-by") as database:
            count = self._load(database, settings)
            path = os.path.join(database.folder, "sentences")
            with blaming_query(self.name):
                query = _sentences_query(time_order(database.sql, self.name), path)
                run_long_query(database.sql, query, lambda part: advance("sorting", int(part * count), count))
            rest = b""
            for block in read_span(path, 0, os.path.getsize(path), BATCH_BYTES):
                whole, separator, rest = (rest + block).rpartition(b"\n")
                yield Batch((whole + separator).translate(_TO_TOKENS), self.name, is_split=True)

    def _load(self, database: Engine, settings: TextSettings) -> int:
        """Fill the tables `events`, in the files' order, and `groups`. Give the number of events."""
        sql, has_time = database.sql, settings.order_by is not None
        wanted: Wanted = [settings.field, settings.group_by] + ([settings.order_by] if has_time else [])
        sql.execute("CREATE TABLE everything (item VARCHAR, owner VARCHAR, time VARCHAR DEFAULT '0')")
        for content in (content for file in self._files for content in file.contents(settings)):
            _insert(database, content, wanted, settings)
        with blaming_query(self.name):
            sql.execute(
                "CREATE VIEW events AS SELECT *, rowid AS place FROM everything "
                "WHERE item != '' AND owner != '' AND time != ''"
            )
            sql.execute("CREATE TABLE groups AS SELECT owner, min(place) AS first_place FROM events GROUP BY owner")
            (total,) = sql.execute("SELECT count(*) FROM everything").fetchone()
            whole, odd = sql.execute(
                "SELECT count(*), any_value(item) FILTER (regexp_matches(item, '[\\x00\\x01\\n]')) FROM events"
            ).fetchone()
        if odd is not None:
            raise W2VError(f"{self.name}: an item cannot hold a line end or a control character, as {odd!r:.60} does")
        gaps = f"; left out {total - whole:,} that have an empty item, group or time" if whole < total else ""
        settings.listener.note(f"Grouping {counted(whole, 'event')}{gaps}")
        return int(whole)


# DuckDB writes an item on each line, and a line with the byte 1 after each group.
_TO_TOKENS = bytes.maketrans(b"\n\x01", b"\0\n")


def _sentences_query(time: str, path: str) -> str:
    """Give the SQL that writes the groups to a file, in the order of their first events in the log."""
    return f"""
        COPY (
            SELECT item FROM (
                SELECT item, first_place, {time} AS moment, place FROM events JOIN groups USING (owner)
                UNION ALL SELECT chr(1), first_place, NULL, NULL FROM groups
            ) ORDER BY first_place, moment NULLS LAST, place
        ) TO {quoted(path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"""
