"""The `w2v` command. Each subcommand parses, calls the library and prints."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from types import FrameType
from typing import Any

import click

from w2v import __version__
from w2v.cli.parsing import Group
from w2v.errors import UsageError, W2VError, W2VWarning
from w2v.runtime.signals import STOPPING_SIGNALS, work_was_left_behind

JOBS = {
    "Make vectors": ("train", "phrase", "convert"),
    "Use them": ("similarity", "analogy", "predict", "embed"),
    "Judge them": ("evaluate", "compare", "plot", "questions"),
    "Model language": ("rnnlm",),
}
COMMANDS = [name for names in JOBS.values() for name in names]


def _command(name: str) -> click.Command:
    return getattr(import_module(f"w2v.cli.{name}"), name)


class Stopped(KeyboardInterrupt):
    """A signal asked the command to end."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.status = 128 + number


class _Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), _command(name).get_short_help_str(100)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        """Catch the two endings that Click would turn into status 1."""
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            ctx.exit(128 + signal.SIGPIPE)
        except Stopped as stop:
            _say(str(stop))
            _discard(1)
            ctx.exit(stop.status)


def _show_version(ctx: click.Context, _param: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from w2v.kernels import VARIANT

        click.echo(f"w2v {__version__} ({VARIANT} kernel)")
        ctx.exit()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and the kernel in use.",
)
def w2v() -> None:
    """Train, query and evaluate word vectors.

    \b
      w2v train corpus.txt -o vectors.bin
      w2v similarity vectors.bin cat
      w2v evaluate vectors.bin

    Any file may be compressed, a URL, or - for standard input or output.
    """


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _fill_closed_streams() -> None:
    """Keep files from taking a closed stream's number. Each stand-in faces the wrong way, so using it is an error."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            access, mode = (os.O_WRONLY, "r") if name == "stdin" else (os.O_RDONLY, "w")
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def _say(message: str) -> None:
    from w2v.cli.printing import say

    say(f"w2v: {message}")


def _stop(number: int, _frame: FrameType | None) -> None:
    for other in STOPPING_SIGNALS:  # a second signal must not cut the cleaning up short
        signal.signal(other, signal.SIG_IGN)
    raise Stopped(number)


def run(arguments: list[str] | None = None) -> int:
    """Run a command line and give its exit status. Any failure is one line on standard error."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", W2VWarning)
            warnings.showwarning = lambda warning, *_args, **_options: _say(
                f"warning: {getattr(warning, 'message', warning)}"
            )
            return w2v.main(arguments, "w2v", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.Abort:
        return 128 + signal.SIGINT
    except click.ClickException as error:
        _say("error: " + " ".join(error.format_message().split()))
        return error.exit_code
    except W2VError as error:
        _say(f"error: {error.message}")
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError as error:
        _say(f"error: out of memory. {error}".strip())
        return 1
    except OSError as error:
        _say(f"error: {error}")
        return 1


def main() -> None:
    """The entry point of the process."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # or its idle threads spin for a tenth of a second
    for number in STOPPING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    gc.set_threshold(1 << 20)  # words and answers make many objects and no cycles
    _fill_closed_streams()
    status = run()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # which has been dealt with, and the interpreter would meet again as it ends
            _discard(stream.fileno())
    if status > 128 and work_was_left_behind():
        os._exit(status)
    gc.freeze()  # or the interpreter visits them all again as it ends
    sys.exit(status)
