"""A long job's progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
from datetime import timedelta
from time import monotonic
from typing import Any, Self

import click

from w2v.cli.printing import say, write_json
from w2v.errors import W2VError, warn
from w2v.progress import Progress, ProgressBar

LOG_INTERVAL = 30  # seconds
QUIET, TOTALS, PROGRESS = range(3)  # the levels of -debug


class Reporter(Progress):
    """Takes --quiet, --debug and --json out of a command's options, and acts on them."""

    def __init__(self, options: dict[str, Any]) -> None:
        quiet, debug = options.pop("quiet", False), options.pop("debug", None)
        if quiet and debug:
            raise click.UsageError(f"--quiet and -debug {debug} disagree")
        self._level = debug
        if debug is None:
            self._level = QUIET if quiet else PROGRESS
        self._as_json = options.pop("as_json", False)
        if self._as_json and options.get("output") == "-":
            raise click.UsageError("--json and --output - both need standard output")
        self._bar = ProgressBar(leave=False)
        self._stage = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def note(self, text: str) -> None:
        self._bar.close()
        if self._level >= TOTALS:
            say(text)

    def advance(self, stage: str, done: int, total: int | None = None, loss: float | None = None) -> None:
        if self._level >= PROGRESS:
            (self._bar.advance if sys.stderr.isatty() else self._log)(stage, done, total, loss)

    def _log(self, stage: str, done: int, total: int | None, loss: float | None) -> None:
        now = monotonic()
        if stage != self._stage:
            self._stage, self._done_at_start = stage, done
            self._started = self._logged = now
        if now - self._logged > LOG_INTERVAL:
            self._logged = now
            speed = max(done - self._done_at_start, 1) / (now - self._started)
            parts = [f"{stage}: {done / total:.1%}" if total else f"{stage}: {done:,} words", f"{speed:,.0f} words/s"]
            if loss is not None:
                parts.append(f"loss {loss:.3f}")
            if total:
                parts.append(f"{timedelta(seconds=round((total - done) / speed))} left")
            say(", ".join(parts))

    def epoch(self, record: dict[str, Any]) -> None:
        parts = ["Epoch {epoch}: loss {loss:.4f}, {words_per_second:,} words/s, {seconds:.1f} s".format(**record)]
        if "valid_perplexity" in record:
            parts.append(f"validation perplexity {record['valid_perplexity']:.1f}")
        for score in record.get("scores", ()):
            parts.append(f"{score['set']} " + ("not covered" if score["score"] is None else f"{score['score']:.3f}"))
        if self._level >= TOTALS:
            say(", ".join(parts))
        if self._as_json:
            try:
                write_json([record])
            except (W2VError, BrokenPipeError):
                self._as_json = False
                warn("standard output takes no more records; the training goes on")
