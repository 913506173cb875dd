"""`w2v analogy`."""

import click

from w2v.cli.options import method_option
from w2v.cli.parsing import Command
from w2v.cli.queries import Session, query_options
from w2v.errors import UsageError
from w2v.settings import Method


def _check(count: int) -> None:
    if count != 3:
        raise UsageError(f"an analogy takes three words, such as: man king woman, not {count}")


@click.command(cls=Command, takes_words=True)
@query_options
@method_option
def analogy(
    vectors: str, words: tuple[str, ...], n: int, limit: int | None, as_json: bool, quiet: bool, method: Method
) -> None:
    """Answer "A is to B as C is to what?".

    Without WORDS, read one query a line from standard input.

    \b
      w2v analogy vectors.bin man king woman
    """
    session = Session(_check, lambda loaded, queries: loaded.analogy_rows(queries, n, method), n, as_json, quiet)
    session.run(vectors, limit, words)
