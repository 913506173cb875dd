"""`w2v similarity`."""

from typing import TYPE_CHECKING

import click

from w2v.cli.parsing import Command
from w2v.cli.queries import Session, query_options
from w2v.errors import UsageError

if TYPE_CHECKING:
    from w2v.vectors.vectors import Neighbor, Vectors


@click.command(cls=Command, takes_words=True)
@query_options
@click.option("--sum", "summed", is_flag=True, help="Find the words nearest to the sum of several.")
def similarity(
    vectors: str, words: tuple[str, ...], n: int, limit: int | None, as_json: bool, quiet: bool, summed: bool
) -> None:
    """Find a word's nearest words, or the cosine of two.

    Without WORDS, read one query a line from standard input.

    \b
      w2v similarity vectors.bin cat
      w2v similarity vectors.bin cat dog
      w2v similarity vectors.bin --sum french river
    """

    def check(count: int) -> None:
        if count > 2 and not summed:
            raise UsageError(f"a query is one word or two, not {count}, unless you add --sum")

    def answer(loaded: "Vectors", queries: list[list[int]]) -> list[list["Neighbor"]]:
        from w2v.vectors.vectors import Neighbor

        def cosine(rows: list[int]) -> list[Neighbor]:
            first, second = (loaded.words[row] for row in rows)
            return [Neighbor(second, loaded.similarity(first, second))]

        searches = [rows for rows in queries if summed or len(rows) == 1]
        found = iter(loaded.nearest_rows(searches, n) if searches else [])
        return [next(found) if summed or len(rows) == 1 else cosine(rows) for rows in queries]

    Session(check, answer, n, as_json, quiet).run(vectors, limit, words)
