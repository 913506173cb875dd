"""`w2v embed`."""

import sys
from typing import Any

import click

from w2v import api
from w2v.cli.options import PATH, all_declared, json_option, model_argument, output_option, progress_options
from w2v.cli.parsing import Command, given
from w2v.settings import EmbedSettings


def _print_json(model: str, paths: list[str], settings: EmbedSettings) -> None:
    from w2v.cli.printing import write_json
    from w2v.corpus.sources.listing import Listing
    from w2v.vectors.embedding import embedded, opened

    listing = Listing.of(paths)
    for part in embedded(opened(model, listing), listing, settings, promptly=True):
        write_json({"vector": row} for row in part.astype(float).round(7).tolist())


@click.command(cls=Command)
@model_argument
@click.argument("corpus", nargs=-1, type=PATH)
@output_option(EmbedSettings, required=False)
@all_declared(EmbedSettings)
@progress_options
@json_option
def embed(model: str, corpus: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Give a vector for each line or record of text.

    The text is split as the model's corpus was. Without CORPUS, read standard input.

    \b
      w2v embed model.w2v reviews.jsonl --field text -o reviews.npy
    """
    from w2v.cli.reporting import TOTALS, Reporter

    options, paths = given(options), list(corpus) or ["-"]
    if as_json and options.get("output"):
        raise click.UsageError("give --json or --output, not both")
    if not options.get("output") and "quiet" not in options and sys.stdout.isatty():
        options.setdefault("debug", TOTALS)  # a bar would run into the rows
    with Reporter(options) as progress:
        if paths == ["-"] and sys.stdin.isatty():
            progress.note("Type a line of text; Ctrl-D ends.")
        if as_json:
            _print_json(model, paths, EmbedSettings(progress=progress, **options))
        else:
            api.embed(model, paths, progress=progress, **{"output": "-"} | options)
