"""`w2v plot`."""

import click

from w2v.cli.options import limit_option, output_option, vectors_argument
from w2v.cli.parsing import Command


@click.command(cls=Command, takes_words=True)
@vectors_argument
@click.argument("words", nargs=-1, required=True)
@output_option("PICTURE", "Where to draw, as .png or .svg.")
@limit_option
def plot(vectors: str, words: tuple[str, ...], output: str, limit: int | None) -> None:
    """Draw words in two dimensions, and pairs as arrows.

    \b
      w2v plot vectors.bin man:woman king:queen uncle:aunt -o pairs.png
    """
    from w2v.pictures import check_picture, plot_words
    from w2v.vectors.loading import load

    check_picture(output, [vectors])
    plot_words(load(vectors, limit), words, output)
