"""`w2v rnnlm` and its subcommands."""

from typing import TYPE_CHECKING, Any

import click

import w2v
from w2v.cli import options as shared
from w2v.cli.parsing import Group, given
from w2v.settings import GenerateSettings, InferenceSettings, RnnSettings

if TYPE_CHECKING:
    from w2v.models.rnn.inference import ScoredLine

file_argument = click.argument("file", type=shared.PATH, default="-")


@click.group(cls=Group)
def rnnlm() -> None:
    """Train and use a recurrent language model.

    Its word vectors work wherever vectors do: w2v similarity MODEL cat.
    """


@rnnlm.command(sections={"Main options": "output valid hidden epochs time_limit min_count lowercase tokenize"})
@shared.corpus_arguments
@shared.output_option(RnnSettings)
@shared.all_declared(RnnSettings)
@shared.progress_options
@shared.json_option
def train(corpus: tuple[str, ...], train: tuple[str, ...], **options: Any) -> None:
    """Train a model, and keep its best epoch.

    \b
      w2v rnnlm train train.txt --valid valid.txt -o model.rnn --hidden 320
    """
    from w2v.cli.reporting import Reporter

    options = given(options)
    with Reporter(options) as progress:
        w2v.rnnlm.train(shared.corpus_paths(corpus, train), progress=progress, **options)


@rnnlm.command()
@shared.model_argument
@file_argument
@shared.declared(
    InferenceSettings, "carry_state", "field", "input_format", "paragraphs", "encoding", "threads", "temp_dir"
)
@shared.json_option
@shared.quiet_option
def test(model: str, file: str, as_json: bool, quiet: bool, **options: Any) -> None:
    """Measure the perplexity of a text."""
    from w2v.cli.printing import say, write_json, write_table

    options, loaded = given(options), w2v.rnnlm.load(model)
    result = loaded.test(file, **options)
    if as_json:
        write_json([result])
    else:
        row = "{perplexity:.3f} {log10_probability:.3f} {tokens} {unknown}".format(**result).split()
        write_table([">perplexity", ">log10 probability", ">tokens", ">unknown"], [row])
    if not quiet:
        state = "carried across lines" if options.get("carry_state", loaded.carries_state) else "reset at each line"
        say(f"Tokens include a </s> for each line. Unknown words are scored as <unk>. The state is {state}.")


def _record(line: "ScoredLine", nbest: bool, per_word: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"id": line.label} if nbest else {}
    record |= {"log10_probability": round(line.logs.sum(), 6), "unknown": line.unknown}
    if per_word:
        record |= {"words": line.tokens, "scores": line.logs.round(6).tolist()}
    return record


def _row(line: "ScoredLine", nbest: bool, per_word: bool) -> list[str]:
    cells = [line.label] if nbest else []
    cells.append(f"{line.logs.sum():.6f}")
    if per_word:
        for token, log in zip(line.tokens, line.logs, strict=True):
            cells += [token, f"{log:.6f}"]
    return cells


@rnnlm.command()
@shared.model_argument
@file_argument
@click.option("--per-word", is_flag=True, help="After the score, print each token and its own.")
@shared.declared(InferenceSettings, "nbest", "unknown_penalty", "field", "input_format", "encoding", "threads")
@shared.json_option
def score(model: str, file: str, as_json: bool, per_word: bool, **options: Any) -> None:
    """Print the log10 probability of each line.

    Each line is scored alone, with its </s>, as it arrives. FILE defaults to standard input.
    """
    from w2v.cli.printing import say, tab_separated, write_json, write_lines

    nbest, unknown, words = options["nbest"], 0, 0
    for lines in w2v.rnnlm.load(model).score_file(file, **given(options)):
        unknown += sum(line.unknown for line in lines)
        words += sum(len(line.tokens) - 1 for line in lines)
        if as_json:
            write_json(_record(line, nbest, per_word) for line in lines)
        else:
            write_lines(tab_separated(_row(line, nbest, per_word) for line in lines))
    if unknown and not as_json:
        say(f"{unknown:,} of {words:,} words were unknown; --json counts them for each line")


@rnnlm.command()
@shared.model_argument
@shared.all_declared(GenerateSettings)
def generate(model: str, **options: Any) -> None:
    """Sample sentences from a model."""
    from w2v.cli.printing import write_lines
    from w2v.files.escapes import printable

    for sentence in w2v.rnnlm.load(model).generate(**given(options)):
        write_lines([printable(" ".join(sentence), keep_bytes=True)])
