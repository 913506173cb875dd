"""`w2v rnnlm` and its subcommands."""

from functools import partial
from itertools import islice
from typing import Any

import click

from w2v.cli.options import (
    PATH,
    POSITIVE,
    bundle,
    corpus_arguments,
    corpus_paths,
    encoding_option,
    json_option,
    output_option,
    quiet_option,
    run_options,
    setting,
    temp_dir_option,
    threads_option,
)
from w2v.cli.parsing import Group, given
from w2v.settings import UNKNOWN_PENALTY, RnnSettings, TextSettings

option = partial(setting, RnnSettings)
model_argument = click.argument("model", type=PATH)
text_arguments = bundle(
    model_argument, click.argument("file", type=PATH, default="-"), encoding_option, threads_option, json_option
)


@click.group(cls=Group)
def rnnlm() -> None:
    """Train and use a recurrent language model.

    Its word vectors work wherever vectors do: w2v similarity MODEL cat.
    """


@rnnlm.command()
@corpus_arguments
@output_option("MODEL", "Where to write the model.")
@click.option(
    "--valid",
    "-valid",
    type=PATH,
    metavar="FILE",
    help="Text that steers the rate and the stop.  [default: a part of the corpus]",
)
@option("--hidden", "-hidden", help="Units in the state, and numbers in a word vector.")
@option("--softmax", type=click.Choice(["classes", "full"]), help="classes is factored, and far faster.")
@option("--activation", type=click.Choice(["sigmoid", "tanh"]), help="The hidden units' function.")
@click.option("--carry-state", is_flag=True, help="Keep the state from line to line.")
@option("--bptt", "-bptt", help="Steps that errors are taken back through.")
@option("--dropout", type=float, help="The share of units dropped.")
@option("--alpha", "-alpha", type=float, help="Initial learning rate.  [default: 0.1]")
@option("--iter", "-iter", "--epochs", "epochs", help="The most epochs; the rate falls to 0 over them.")
@option("--time-limit", type=float, metavar="SECONDS", help="Fit the training into this time.")
@run_options(RnnSettings)
def train(corpus: tuple[str, ...], train: tuple[str, ...], **options: Any) -> None:
    """Train a model, and keep its best epoch.

    \b
      w2v rnnlm train train.txt --valid valid.txt -o model.rnn --hidden 320
    """
    from w2v.cli.reporting import Reporter
    from w2v.training.rnn import train_rnn

    options = given(options)
    with Reporter(options) as progress:
        train_rnn(corpus_paths(corpus, train), progress=progress, **options)


@rnnlm.command()
@text_arguments
@click.option(
    "--carry-state/--reset-state", default=None, help="Keep or clear the state between lines.  [default: as trained]"
)
@temp_dir_option
@quiet_option
def test(model: str, file: str, as_json: bool, carry_state: bool | None, quiet: bool, **options: Any) -> None:
    """Measure the perplexity of a text."""
    from w2v.cli.printing import say, write_json, write_table
    from w2v.models.rnn.inference import perplexity
    from w2v.models.rnn.network import Network

    settings, network = TextSettings(**options), Network.load(model)
    if carry_state is not None:
        network.settings["carry_state"] = carry_state
    result = perplexity(network, file, settings)
    if as_json:
        write_json([result])
    else:
        row = "{perplexity:.3f} {log10_probability:.3f} {tokens} {unknown}".format(**result).split()
        write_table([">perplexity", ">log10 probability", ">tokens", ">unknown"], [row])
    if not quiet:
        state = "carried across lines" if network.settings["carry_state"] else "reset at each line"
        say(f"Tokens include a </s> for each line. Unknown words are scored as <unk>. The state is {state}.")


@rnnlm.command()
@text_arguments
@click.option("--nbest", is_flag=True, help="Each line starts with an ID, which is printed before its score.")
@click.option("--per-word", is_flag=True, help="After the score, print each token and its own.")
@click.option(
    "--unknown-penalty",
    "penalty",
    type=float,
    default=UNKNOWN_PENALTY,
    show_default=True,
    metavar="X",
    help="An unknown word scores as <unk>, less this.",
)
def score(model: str, file: str, as_json: bool, nbest: bool, per_word: bool, penalty: float, **options: Any) -> None:
    """Print the log10 probability of each line.

    Each line is scored alone, with its </s>, as it arrives. FILE defaults to standard input.
    """
    from w2v.cli.printing import say, tab_separated, write_json, write_lines
    from w2v.models.rnn.inference import ScoredLine, score_lines
    from w2v.models.rnn.network import Network

    def record(line: ScoredLine) -> dict[str, Any]:
        words = {"words": line.tokens, "scores": line.logs.round(6).tolist()} if per_word else {}
        total = {"log10_probability": round(line.logs.sum(), 6), "unknown": line.unknown}
        return ({"id": line.label} if nbest else {}) | total | words

    def row(line: ScoredLine) -> list[str]:
        pairs = zip(line.tokens, line.logs, strict=True) if per_word else ()
        words = [cell for token, log in pairs for cell in (token, f"{log:.6f}")]
        return [line.label] * nbest + [f"{line.logs.sum():.6f}", *words]

    settings, unknown, words = TextSettings(**options), 0, 0
    for lines in score_lines(Network.load(model), file, settings, labelled=nbest, penalty=penalty):
        unknown += sum(line.unknown for line in lines)
        words += sum(len(line.tokens) - 1 for line in lines)
        if as_json:
            write_json(map(record, lines))
        else:
            write_lines(tab_separated(map(row, lines)))
    if unknown and not as_json:
        say(f"{unknown:,} of {words:,} words were unknown; --json counts them for each line")


@rnnlm.command()
@model_argument
@click.option("-n", "--lines", type=POSITIVE, default=10, show_default=True, metavar="N", help="Sentences to write.")
@click.option("--prefix", default="", metavar="TEXT", help="Words that each starts with.")
@click.option(
    "--temperature",
    type=float,
    default=1.0,
    show_default=True,
    metavar="X",
    help="Lower is more predictable; 0 takes the likeliest word.",
)
@click.option(
    "--max-words", type=POSITIVE, default=200, show_default=True, metavar="N", help="Cut a sentence off after so many."
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=1,
    show_default=True,
    metavar="N",
    help="The same seed gives the same text.",
)
def generate(model: str, lines: int, **options: Any) -> None:
    """Sample sentences from a model."""
    from w2v.cli.printing import write_lines
    from w2v.files.escapes import printable
    from w2v.models.rnn import inference as using
    from w2v.models.rnn.network import Network

    for sentence in islice(using.generate(Network.load(model), **options), lines):
        write_lines([printable(" ".join(sentence), keep_bytes=True)])
