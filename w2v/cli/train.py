"""`w2v train`."""

from functools import partial
from typing import Any, get_args

import click

from w2v.cli.options import (
    PATH,
    ZERO_OR_ONE,
    chosen_format,
    corpus_arguments,
    corpus_paths,
    format_options,
    output_option,
    run_options,
    setting,
)
from w2v.cli.parsing import Command, agreed, given
from w2v.settings import Model, Saved, TrainSettings

option = partial(setting, TrainSettings)


@click.command(cls=Command)
@corpus_arguments
@output_option("VECTORS", "Where to write the vectors. Without it, only count.", required=False)
@option("--model", type=click.Choice(get_args(Model)), help="What to train.")
@click.option("--cbow", "-cbow", type=ZERO_OR_ONE, metavar="[0|1]", help="0 is --model skipgram.")
@option("--preset", type=click.Choice(["fast", "best"]), help="Tuned settings; explicit options win.")
@option("--size", "-size", help="Numbers in a vector.")
@option("--window", "-window", help="The largest distance to a context word.")
@option("--iter", "-iter", "--epochs", "epochs", help="Passes over the corpus.")
@option(
    "--alpha", "-alpha", type=float, help="Initial learning rate.  [default: 0.025 for skipgram, 0.1 for cw, else 0.05]"
)
@click.option(
    "--sample",
    "-sample",
    type=float,
    metavar="X",
    help="Thin out words more frequent than this; 0 keeps all.  [default: 0.001, or 1 / words if that is more]",
)
@option("--negative", "-negative", help="Noise words for each prediction; 0 for none.")
@option(
    "--negatives-per",
    type=click.Choice(["window", "pair"]),
    help="pair draws fresh noise every time, as the C tool does.",
)
@click.option(
    "--hs", "-hs", type=ZERO_OR_ONE, metavar="[0|1]", help="Add hierarchical softmax; alone with --negative 0."
)
@click.option("--softmax", is_flag=True, help="Use the exact softmax, for small vocabularies.")
@click.option("--positions", is_flag=True, help="cbow: learn a weight for each position in the window.")
@option("--shift", help="ppmi: subtract the log of this.")
@option("--singular-power", help="ppmi, lsa: weight by the singular values to this power.")
@option("--document-words", help="lsa: split longer lines.")
@option("--hidden", help="cw: hidden units.")
@option(
    "--vectors", type=click.Choice(get_args(Saved)), help="Which to save; balanced gives both equal weight in the sum."
)
@click.option("--center/--no-center", help="Subtract the mean vector before saving.")
@format_options
@click.option("-binary", "c_binary", type=ZERO_OR_ONE, metavar="0|1", help="The C tool's --text and --binary.")
@click.option("--classes", "-classes", type=int, metavar="K", help="Write K word classes instead of vectors.")
@click.option("--save-vocab", "-save-vocab", type=PATH, metavar="FILE", help="Write the words and their counts.")
@click.option(
    "--read-vocab", "-read-vocab", type=PATH, metavar="FILE", help="Use these words and counts, however rare."
)
@click.option("--init", type=PATH, metavar="MODEL", help="Go on from vectors, or a checkpoint and its settings.")
@click.option("--eval", type=PATH, multiple=True, metavar="SET", help="Score on this set after each epoch.")
@click.option("--mpi", is_flag=True, help="Train across the ranks of mpirun or srun.")
@run_options(TrainSettings)
def train(corpus: tuple[str, ...], train: tuple[str, ...], **options: Any) -> None:
    """Train word vectors on text.

    A CORPUS is a file, a folder, a URL or -, plain or compressed. Words are separated by spaces, and
    a line is a sentence or a paragraph. For raw prose add --lowercase --tokenize.

    \b
      w2v train corpus.txt -o vectors.bin --model skipgram --size 200
      w2v train -train corpus.txt -output vec.bin -cbow 0 -size 200 -binary 1
    """
    from w2v.cli.reporting import Reporter

    options = given(options)
    paths = corpus_paths(corpus, train)
    if not options.get("output") and not options.get("save_vocab") and not train:
        raise click.UsageError("give --output for vectors, or --save-vocab to count only")
    by_flag = {None: None, 0: "skipgram", 1: "cbow"}[options.pop("cbow", None)]
    if model := agreed(("--model", options.get("model")), ("-cbow", by_flag)):
        options["model"] = model
    options["format"] = chosen_format(options)
    if "hs" in options:
        options["hs"] = bool(options["hs"])
    with Reporter(options) as progress:
        if not options.keys() & {"init", "checkpoint"}:  # which may supply settings
            TrainSettings.of(**options)  # refuse wrong usage before NumPy loads
        from w2v.training import run as training

        (training.train if options.get("output") else training.count)(paths, progress=progress, **options)
