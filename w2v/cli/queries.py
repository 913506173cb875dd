"""What `similarity`, `analogy` and `predict` share: queries from the arguments, a prompt or a pipe."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from w2v.cli.options import bundle, declared, json_option, quiet_option, vectors_argument
from w2v.cli.prompt import END, typed_lines
from w2v.errors import UnknownWordError, UsageError
from w2v.settings import QuerySettings

if TYPE_CHECKING:
    from w2v.vectors.queries import Neighbor, Query
    from w2v.vectors.vectors import Vectors

BATCH_ANSWERS = 1 << 18
FEW_QUERIES = 100  # are answered straight from a large file

query_options = bundle(
    vectors_argument,
    click.argument("words", nargs=-1),
    declared(QuerySettings, "n", "limit"),
    json_option,
    quiet_option,
)


def _piped_lines() -> Iterator[list[str]]:
    from w2v.files.decoding import decode, split_lines
    from w2v.files.reading import read_blocks

    return split_lines(decode(read_blocks("-"), "standard input"), "standard input")


def _words(line: str, vectors: "Vectors") -> list[str]:
    """Split a query, and read back the escapes of our own output. A known word with a bare backslash stays.

    A known item that holds spaces is one word if it is alone or between tabs, with or without quotes.
    """
    from w2v.files.escapes import from_cell

    def unescaped(word: str) -> str:
        is_literal = "\\" not in word or (word in vectors and from_cell(word) not in vectors)
        return word if is_literal else from_cell(word)

    def split(cell: str) -> list[str]:
        for item in (cell, cell.strip(" "), cell.strip(" \"'")):
            if " " in item and unescaped(item) in vectors:
                return [unescaped(item)]
        return [unescaped(word) for word in cell.split(" ") if word]

    return [word for cell in line.split("\t") for word in split(cell)]


@dataclass
class Session:
    """Answers queries. `check` refuses the wrong number of words, and `answer` takes many queries at once."""

    check: Callable[[int], None]
    answer: Callable[["Vectors", list["Query"]], list[list["Neighbor"]]]
    settings: QuerySettings
    as_json: bool
    quiet: bool
    predicts: bool = False

    def run(self, path: str, words: Sequence[str]) -> None:
        from w2v.cli.printing import say
        from w2v.vectors.loading import as_vectors

        if words:
            self.check(len(words))
        elif path == "-":
            raise UsageError("the vectors and the queries cannot both come from standard input")
        is_prompt = not words and sys.stdin.isatty()
        vectors = as_vectors(path, self.settings.limit, lazily=not is_prompt)
        if self.predicts:
            _ = vectors.predictor  # which may be refused, before any query is read
        if words:
            self.print([words], self.answer(vectors, [self._query_of(vectors, words)]), named=False)
        elif is_prompt:
            if not self.quiet:
                say(f"{len(vectors):,} words. Type a query's words; Tab completes one, and {END} or Ctrl-D ends.")
            self._serve(vectors, typed_lines(vectors.words), named=not sys.stdout.isatty())
        elif not self._serve(vectors, _piped_lines(), named=True):
            click.get_current_context().exit(1)

    def _query_of(self, vectors: "Vectors", words: Sequence[str]) -> "Query":
        return vectors.prediction_query(words) if self.predicts else vectors.query(words)

    def _query_or_error(self, vectors: "Vectors", words: list[str]) -> "Query | None":
        """Make a query, or say why there is none."""
        from w2v.cli.printing import say

        try:
            self.check(len(words))
            return self._query_of(vectors, words)
        except (UsageError, UnknownWordError) as error:
            place = f", in the query {' '.join(words)[:80]!r}" if isinstance(error, UsageError) else ""
            say(f"w2v: error: {error.message}{place}")
            return None

    def _serve(self, vectors: "Vectors", blocks: Iterator[list[str]], *, named: bool) -> bool:
        """Answer what can be answered, and tell whether that was everything."""
        complete, step = True, max(1, BATCH_ANSWERS // self.settings.n)
        for lines in blocks:
            asked = list(filter(None, (_words(line, vectors) for line in lines)))
            if len(asked) > FEW_QUERIES:
                vectors.load_rows()
            for start in range(0, len(asked), step):
                batch = asked[start : start + step]
                valid = [(words, query) for words in batch if (query := self._query_or_error(vectors, words))]
                complete = complete and len(valid) == len(batch)
                if valid:
                    answers = self.answer(vectors, [query for _, query in valid])
                    self.print([words for words, _ in valid], answers, named=named)
        return complete

    def print(self, queries: Sequence[Sequence[str]], answers: list[list["Neighbor"]], *, named: bool) -> None:
        from w2v.cli.printing import write_json, write_table

        found = zip(map(" ".join, queries), answers, strict=True)
        if self.as_json:
            write_json({"query": q, "word": word, "score": round(score, 6)} for q, own in found for word, score in own)
        elif named:
            write_table(["query", "word", ">score"], [(q, word, f"{s:.6f}") for q, own in found for word, s in own])
        else:
            write_table(["word", ">score"], [(word, f"{score:.6f}") for _, own in found for word, score in own])
