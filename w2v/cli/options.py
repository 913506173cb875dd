"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click

from w2v.cli.parsing import agreed
from w2v.settings import Format, Method

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(allow_dash=True, readable=False)  # the library checks it; the type is for shell completion
ZERO_OR_ONE = click.Choice([0, 1])
POSITIVE = click.IntRange(min=1)


def bundle(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Combine options into one decorator."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def setting(defaults: type, *names: str, help: str, type: Any = None, **details: Any) -> Callable[[F], F]:
    """Make the option for a field of a settings class, which has its default and checks its range."""
    default = getattr(defaults, names[-1] if names[-1].isidentifier() else names[0][2:].replace("-", "_"))
    details.setdefault("metavar", {int: "N", float: "X"}.get(type or default.__class__))
    return click.option(*names, type=type, default=default, show_default=default is not None, help=help, **details)


def output_option(metavar: str, help: str, *, required: bool = True) -> Callable[[F], F]:
    """Make -o, which the C tools spell -output."""
    return click.option("-o", "--output", "-output", type=PATH, metavar=metavar, required=required, help=help)


def corpus_paths(corpus: tuple[str, ...], train: tuple[str, ...]) -> list[str]:
    """Join the arguments and the values of -train."""
    if not corpus + train:
        raise click.UsageError("no CORPUS was given")
    return [*corpus, *train]


corpus_arguments = bundle(
    click.argument("corpus", nargs=-1, type=PATH),
    click.option(
        "--train", "-train", type=PATH, multiple=True, metavar="FILE", help="The C tool's way to name a CORPUS."
    ),
)
vectors_argument = click.argument("vectors", type=PATH)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of text that is not UTF-8 and has no BOM."
)
threads_option = click.option("--threads", "-threads", type=int, metavar="N", help="[default: the cores available]")
temp_dir_option = click.option(
    "--temp-dir",
    type=PATH,
    metavar="FOLDER",
    help="Where to spool the text, at 4 bytes a token.  [default: $TMPDIR, or /var/tmp]",
)
text_options = bundle(
    click.option("--lowercase", is_flag=True, help="Turn the text to lower case."),
    click.option("--tokenize", is_flag=True, help="Split punctuation from words, for raw prose."),
    encoding_option,
    temp_dir_option,
    threads_option,
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress or notes.")
progress_options = bundle(
    quiet_option,
    click.option(
        "--debug",
        "-debug",
        type=click.IntRange(min=0),
        metavar="0|1|2",
        help="0 is --quiet, 1 shows totals, 2 progress too.  [default: 2]",
    ),
)
limit_option = click.option("--limit", type=POSITIVE, metavar="N", help="Use only the first N vectors.  [default: all]")
method_option = click.option(
    "--method",
    type=click.Choice(get_args(Method)),
    default="add",
    show_default=True,
    help="Answer analogies by 3CosAdd, 3CosMul or PairDirection.",
)
format_options = bundle(
    click.option(
        "--format",
        "format_name",
        type=click.Choice(get_args(Format)),
        help="[default: binary for .bin, npy for .npy, projector for .tsv, else text]",
    ),
    click.option("--binary", is_flag=True, help="Short for --format binary."),
    click.option("--text", is_flag=True, help="Short for --format text."),
)


def run_options(defaults: type) -> Callable[[F], F]:
    """Make the options that every kind of training has."""
    return bundle(
        setting(defaults, "--min-count", "-min-count", help="Leave out rarer words."),
        setting(defaults, "--max-vocab", type=int, help="Keep only the N commonest words."),
        setting(defaults, "--seed", help="With one thread, a seed always gives the same bytes."),
        click.option(
            "--checkpoint",
            type=PATH,
            metavar="FILE",
            help="Save here at intervals and on SIGTERM or Ctrl-C. The same command resumes.",
        ),
        setting(defaults, "--checkpoint-every", metavar="SECONDS", help="The interval."),
        text_options,
        progress_options,
        json_option,
    )


def chosen_format(options: dict[str, Any]) -> Format | None:
    """Take every spelling of the format out of a command's options, and give what they agree on."""
    return agreed(
        ("--format", options.pop("format_name", None)),
        ("--binary", "binary" if options.pop("binary", False) else None),
        ("--text", "text" if options.pop("text", False) else None),
        ("-binary", {None: None, 0: "text", 1: "binary"}[options.pop("c_binary", None)]),
    )
