"""`w2v phrase`."""

from typing import Any

import click

from w2v.cli.options import (
    PATH,
    POSITIVE,
    corpus_arguments,
    corpus_paths,
    output_option,
    progress_options,
    setting,
    text_options,
)
from w2v.cli.parsing import Command, given
from w2v.settings import PhraseSettings


@click.command(cls=Command)
@corpus_arguments
@output_option("CORPUS", "Where to write the joined text.")
@click.option(
    "--threshold",
    "-threshold",
    "thresholds",
    type=float,
    multiple=True,
    default=PhraseSettings.thresholds,
    show_default=True,
    metavar="X",
    help="Join pairs that score higher. Repeat it for more passes.",
)
@click.option("--passes", type=POSITIVE, metavar="N", help="Make N passes, repeating the last threshold.")
@setting(PhraseSettings, "--min-count", "-min-count", help="Join no rarer words, and discount each pair by this.")
@click.option(
    "--table", type=PATH, metavar="FILE", help="Write each phrase, its count, its score and its pass; - prints them."
)
@text_options
@progress_options
def phrase(
    corpus: tuple[str, ...],
    train: tuple[str, ...],
    thresholds: tuple[float, ...],
    passes: int | None,
    table: str | None,
    **options: Any,
) -> None:
    """Join frequent pairs of words: new york becomes new_york.

    Each pass can double the length of a phrase.

    \b
      w2v phrase corpus.txt -o phrases.txt --threshold 200 --threshold 100
    """
    from w2v.cli.printing import tab_separated, write_table
    from w2v.cli.reporting import Reporter
    from w2v.corpus.phrases import join_phrases
    from w2v.corpus.sources.files import Listing
    from w2v.files.paths import check_suffix
    from w2v.files.reading import to_bytes
    from w2v.files.writing import check_outputs, write_output

    if passes and passes < len(thresholds):
        raise click.UsageError(f"--passes {passes} and {len(thresholds)} thresholds disagree")
    thresholds += thresholds[-1:] * ((passes or 0) - len(thresholds))
    files, output, options = Listing.of(corpus_paths(corpus, train)), options.pop("output"), given(options)
    check_suffix(table, "tab-separated rows", ".tsv")
    check_outputs([output, table], files.inputs)
    with Reporter(options) as progress:
        found = join_phrases(files, output, PhraseSettings(thresholds=thresholds, progress=progress, **options))
    rows = ((text, str(count), f"{score:.1f}", str(number)) for text, count, score, number in found)
    if table == "-":
        write_table(["phrase", ">count", ">score", ">pass"], rows)
    elif table:
        with write_output(table) as stream:
            stream.write(to_bytes("".join(f"{line}\n" for line in tab_separated(rows))))
