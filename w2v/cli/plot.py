"""`w2v plot`."""

import click

from w2v import api
from w2v.cli.options import PATH, all_declared, vectors_argument
from w2v.cli.parsing import Command
from w2v.settings import LoadSettings


@click.command(cls=Command, takes_words=True)
@vectors_argument
@click.argument("words", nargs=-1, required=True)
@click.option("-o", "--output", "-output", type=PATH, metavar="PICTURE", required=True, help="A .png or .svg to draw.")
@all_declared(LoadSettings)
def plot(vectors: str, words: tuple[str, ...], output: str, limit: int | None) -> None:
    """Draw words in two dimensions, and pairs as arrows.

    \b
      w2v plot vectors.bin man:woman king:queen uncle:aunt -o pairs.png
    """
    api.plot(vectors, words, output, limit=limit)
