"""`w2v convert`."""

from typing import Any

import click

from w2v.cli.options import PATH, chosen_format, encoding_option, format_options, limit_option, vectors_argument
from w2v.cli.parsing import Command


@click.command(cls=Command)
@vectors_argument
@click.argument("output", type=PATH)
@format_options
@limit_option
@click.option("--words", type=PATH, metavar="FILE", help="Keep only these words, listed one a line.")
@encoding_option
@click.option("--normalize", "--normalise", is_flag=True, help="Scale each vector to length 1.")
def convert(
    vectors: str,
    output: str,
    limit: int | None,
    words: str | None,
    encoding: str | None,
    normalize: bool,
    **options: Any,
) -> None:
    """Write vectors in another format, or fewer of them.

    VECTORS may be in any of the formats, or a checkpoint or an RNN model. An npy or projector file
    has its words beside it, in NAME.words.txt or NAME.metadata.tsv.

    \b
      w2v convert vectors.bin vectors.txt.gz
      w2v convert vectors.bin projector.tsv --limit 10000
    """
    from w2v.vectors.converting import convert as convert_vectors

    convert_vectors(
        vectors, output, format=chosen_format(options), limit=limit, words=words, encoding=encoding, normalize=normalize
    )
