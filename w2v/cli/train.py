"""`w2v train`."""

from typing import Any

import click

from w2v import api
from w2v.cli import options as shared
from w2v.cli.parsing import SWITCH, Command, agreed, given
from w2v.settings import TrainSettings

SECTIONS = {
    "Main options": "output preset model size epochs min_count lowercase tokenize",
    "Reading the corpus": "paragraphs field input_format group_by order_by encoding max_vocab read_vocab save_vocab",
    "Learning": "window sample alpha negative ns_exponent negatives_per hs softmax positions init",
    "Unseen words": "subwords spelling minn maxn",
    "Other models": "hidden shift singular_power document_words",
    "What is written": "format binary text vectors balance center classes hold_out",
    "Running": "threads seed checkpoint checkpoint_every eval mpi temp_dir",
}


@click.command(cls=Command, sections=SECTIONS)
@shared.corpus_arguments
@shared.output_option(TrainSettings, required=False)
@shared.all_declared(TrainSettings)
@click.option("--cbow", "-cbow", type=shared.ZERO_OR_ONE, metavar=SWITCH, help="0 is --model skipgram.")
@shared.format_shortcuts
@click.option("-binary", "c_binary", type=shared.ZERO_OR_ONE, metavar="0|1", help="The C tool's --text and --binary.")
@shared.progress_options
@shared.json_option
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
    paths = shared.corpus_paths(corpus, train)
    if not options.get("output") and not options.get("save_vocab") and not train:
        raise click.UsageError("give --output for vectors, or --save-vocab to count only")
    by_c_flag = {None: None, 0: "skipgram", 1: "cbow"}[options.pop("cbow", None)]
    if model := agreed(("--model", options.get("model")), ("-cbow", by_c_flag)):
        options["model"] = model
    shared.settle_format(options)
    with Reporter(options) as progress:
        (api.train if options.get("output") else api.count)(paths, progress=progress, **options)
