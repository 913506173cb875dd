"""`w2v phrase`."""

from typing import Any

import click

from w2v import api
from w2v.cli.options import PATH, all_declared, corpus_arguments, corpus_paths, output_option, progress_options
from w2v.cli.parsing import Command, given
from w2v.settings import PhraseSettings


@click.command(cls=Command)
@corpus_arguments
@output_option(PhraseSettings)
@click.option(
    "--table", type=PATH, metavar="FILE", help="Write each phrase, its count, its score and its pass; - prints them."
)
@all_declared(PhraseSettings)
@progress_options
def phrase(corpus: tuple[str, ...], train: tuple[str, ...], table: str | None, **options: Any) -> None:
    """Join frequent pairs of words: new york becomes new_york.

    Each pass can double the length of a phrase.

    \b
      w2v phrase corpus.txt -o phrases.txt --threshold 200 --threshold 100
    """
    from w2v.cli.printing import tab_separated, write_table
    from w2v.cli.reporting import Reporter
    from w2v.corpus.sources.listing import Listing
    from w2v.files.decoding import to_bytes
    from w2v.files.paths import check_suffix
    from w2v.files.writing import check_outputs, write_output

    paths, options = corpus_paths(corpus, train), given(options)
    if table:
        check_suffix(table, "tab-separated rows", ".tsv")
        check_outputs([options["output"], table], Listing.of(paths).inputs)
    with Reporter(options) as progress:
        found = api.phrase(paths, progress=progress, **options).phrases
    rows = ((text, str(count), f"{score:.1f}", str(number)) for text, count, score, number in found)
    if table == "-":
        write_table(["phrase", ">count", ">score", ">pass"], rows)
    elif table:
        with write_output(table) as stream:
            stream.write(to_bytes("".join(f"{line}\n" for line in tab_separated(rows))))
