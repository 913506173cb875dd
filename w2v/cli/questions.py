"""`w2v questions`."""

import click

from w2v.cli.options import PATH, encoding_option, output_option, quiet_option
from w2v.cli.parsing import Command


@click.command(cls=Command)
@click.argument("tagged", nargs=-1, required=True, type=PATH)
@output_option("SET", "Where to write the questions.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=1, show_default=True, metavar="N", help="Decides which pairs meet."
)
@encoding_option
@quiet_option
def questions(tagged: tuple[str, ...], output: str, seed: int, encoding: str | None, quiet: bool) -> None:
    """Build syntactic analogies from tagged English text.

    TAGGED has Penn Treebank tags, as word/TAG or a word and its tag on each line, or is CoNLL-U. The
    set has up to 1,000 questions for each of 8 pairings of adjective, noun and verb forms.

    \b
      w2v questions tagged.tsv -o syntax.txt
    """
    from w2v.cli.printing import say
    from w2v.corpus.sources.files import Listing
    from w2v.evaluation.datasets.questions import write_questions

    counts = write_questions(Listing.of(tagged), output, seed=seed, encoding=encoding)
    if not quiet:
        say(f"Wrote {sum(counts.values()):,} questions")
