"""DuckDB, which reads Parquet, and sorts what does not fit into memory."""

import glob
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from w2v.corpus.sources.fields import choose_field
from w2v.errors import W2VError, missing_extra
from w2v.files.paths import blaming
from w2v.files.scratch import scratch_folder
from w2v.settings import TextSettings

MEMORY_MB = 1000
MAX_THREADS = 8  # each needs a part of that memory
PROGRESS_SECONDS = 0.2


def quoted(text: str, mark: str = "'") -> str:
    """Write a string in SQL, or with a double quote a name."""
    return mark + text.replace(mark, 2 * mark) + mark


def file_name(path: str) -> str:
    """Write a path in SQL, where it would be taken for a pattern."""
    return quoted(glob.escape(path))


class Engine(NamedTuple):
    """A connection, and a temporary folder that goes with it."""

    sql: Any
    folder: str


@contextmanager
def engine(settings: TextSettings, purpose: str) -> Iterator[Engine]:
    """Open a database that spills to --temp-dir and downloads nothing."""
    try:
        import duckdb
    except ImportError:
        raise missing_extra(purpose, "tables") from None
    parent = scratch_folder(settings.temp_dir)
    with blaming(parent, "write"):
        temporary = tempfile.TemporaryDirectory(dir=parent, prefix="w2v-")
    config: Any = {
        "memory_limit": f"{MEMORY_MB}MB",
        "threads": min(settings.thread_count, MAX_THREADS),
        "temp_directory": temporary.name,
        "autoinstall_known_extensions": False,
    }
    with temporary as folder, closing(duckdb.connect(config=config)) as connection:
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        connection.execute("SET TimeZone = 'UTC'")
        yield Engine(connection, folder)


@contextmanager
def blaming_query(name: str) -> Iterator[None]:
    """Turn DuckDB's errors into one line about a file."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        lines = [line for line in str(error).partition("Possible ")[0].splitlines() if line.strip()]
        raise W2VError(f"{name}: cannot read: {'; '.join(lines[:3])[:300]}") from None
    except RuntimeError as error:
        raise error.__cause__ or error from None  # DuckDB wraps a KeyboardInterrupt


def run_long_query(sql: Any, query: str, advance: Callable[[float], None]) -> None:
    """Run a query, and report now and then what part of it is done."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(sql.execute, query)
        try:
            while wait([running], PROGRESS_SECONDS).not_done:
                advance(max(sql.query_progress(), 0) / 100)
        except BaseException:
            sql.interrupt()
            raise
        running.result()


def parquet_table(path: str) -> str:
    """Name a Parquet file as a table."""
    return f"read_parquet({file_name(path)}, hive_partitioning = false)"


def _leaves(keys: tuple[str, ...], kind: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    if kind.id != "struct":
        yield keys, kind
        return
    for key, child in kind.children:
        yield from _leaves((*keys, key), child)


def parquet_text(sql: Any, path: str, wanted: str | int | None, name: str) -> str:
    """Write the SQL for a field of a Parquet file as a string, or a list of strings."""
    table = sql.sql(f"FROM {parquet_table(path)}")
    fields = [
        leaf for column, kind in zip(table.columns, table.types, strict=True) for leaf in _leaves((column,), kind)
    ]
    keys, kind = fields[choose_field(wanted, [".".join(keys) for keys, _ in fields], name)]
    column = ".".join(quoted(key, '"') for key in keys)
    if kind.id in ("list", "array"):
        return f"list_transform({column}, lambda item: {_as_text('item', kind.children[0][1])})"
    return _as_text(column, kind)


def _as_text(value: str, kind: Any) -> str:
    if kind.id in ("double", "float"):  # as which pandas stores whole numbers that have gaps
        whole = f"TRY_CAST({value} AS HUGEINT)"
        return f"CASE WHEN {whole} = {value} THEN {whole}::VARCHAR WHEN NOT isnan({value}) THEN {value}::VARCHAR END"
    return f"decode({value})" if kind.id == "blob" else f"{value}::VARCHAR"
