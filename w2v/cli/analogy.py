"""`w2v analogy`."""

from typing import Any

import click

from w2v.cli.options import declared
from w2v.cli.parsing import Command, given
from w2v.cli.queries import Session, query_options
from w2v.errors import UsageError
from w2v.settings import QuerySettings


def _check(count: int) -> None:
    if count != 3:
        raise UsageError(f"an analogy takes three words, such as: man king woman, not {count}")


@click.command(cls=Command, takes_words=True)
@query_options
@declared(QuerySettings, "method")
def analogy(vectors: str, words: tuple[str, ...], as_json: bool, quiet: bool, **options: Any) -> None:
    """Answer "A is to B as C is to what?".

    Without WORDS, read one query a line from standard input.

    \b
      w2v analogy vectors.bin man king woman
    """
    settings = QuerySettings(**given(options))
    session = Session(
        _check,
        lambda loaded, queries: loaded.analogy_each(queries, settings.n, settings.method),
        settings,
        as_json,
        quiet,
    )
    session.run(vectors, words)
