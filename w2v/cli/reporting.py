"""A long job's progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
from datetime import timedelta
from time import monotonic
from typing import Any, Self

import click

from w2v.cli.printing import say, write_json
from w2v.errors import W2VError, warn
from w2v.progress import Progress

LOG_INTERVAL = 30  # seconds


class Reporter(Progress):
    """Takes --quiet, --debug and --json out of a command's options, and acts on them."""

    def __init__(self, options: dict[str, Any]) -> None:
        quiet, debug = options.pop("quiet", False), options.pop("debug", None)
        if quiet and debug:
            raise click.UsageError(f"--quiet and -debug {debug} disagree")
        self._level = 0 if quiet else 2 if debug is None else debug
        self._as_json = options.pop("as_json", False)
        if self._as_json and options.get("output") == "-":
            raise click.UsageError("--json and --output - both need standard output")
        self._stage = ""
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_bar()

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._stage, self._bar = "", None

    def note(self, text: str) -> None:
        self._close_bar()
        if self._level:
            say(text)

    def _begin(self, stage: str, done: int, total: int | None) -> None:
        self._close_bar()
        self._stage, self._started, self._logged, self._done_before = stage, monotonic(), monotonic(), done
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                desc=stage, total=total, initial=done, unit=" words", unit_scale=True, leave=False, dynamic_ncols=True
            )

    def advance(self, stage: str, done: int, total: int | None = None, loss: float | None = None) -> None:
        if self._level < 2:
            return
        if stage != self._stage:
            self._begin(stage, done, total)
        details = [] if loss is None else [f"loss {loss:.3f}"]
        if self._bar is not None:
            self._bar.set_postfix_str("".join(details), refresh=False)
            self._bar.update(done - self._bar.n)
        elif (now := monotonic()) - self._logged > LOG_INTERVAL:
            self._logged, speed = now, max(done - self._done_before, 1) / (now - self._started)
            details += [f"{timedelta(seconds=round((total - done) / speed))} left"] if total else []
            place = f"{done / total:.1%}" if total else f"{done:,} words"
            say(", ".join([f"{stage}: {place}", f"{speed:,.0f} words/s", *details]))

    def epoch(self, record: dict[str, Any]) -> None:
        parts = ["Epoch {epoch}: loss {loss:.4f}, {words_per_second:,} words/s, {seconds:.1f} s".format(**record)]
        if "valid_perplexity" in record:
            parts.append(f"validation perplexity {record['valid_perplexity']:.1f}")
        for score in record.get("scores", ()):
            parts.append(f"{score['set']} " + ("not covered" if score["score"] is None else f"{score['score']:.3f}"))
        if self._level:
            say(", ".join(parts))
        if self._as_json:
            try:
                write_json([record])
            except (W2VError, BrokenPipeError):
                self._as_json = False
                warn("standard output takes no more records; the training goes on")
