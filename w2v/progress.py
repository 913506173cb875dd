"""How a long job tells its caller what it is doing."""

from typing import Any


class Progress:
    """Receives a job's news and ignores it. Subclass it to show some."""

    def note(self, text: str) -> None:
        """Take a fact worth a line in a log."""

    def advance(self, stage: str, done: int, total: int | None = None, loss: float | None = None) -> None:
        """Take the number of words that a stage has dealt with so far."""

    def epoch(self, record: dict[str, Any]) -> None:
        """Take a finished epoch: `epoch`, `loss`, `words_per_second`, `seconds` and any scores."""


class ProgressBar(Progress):
    """Draws a bar for each stage on standard error, which terminals and notebooks both show."""

    def __init__(self, *, leave: bool = True) -> None:
        self._leave = leave
        self._bar: Any = None

    def advance(self, stage: str, done: int, total: int | None = None, loss: float | None = None) -> None:
        from tqdm import tqdm

        if self._bar is None or self._bar.desc != stage:
            self.close()
            self._bar = tqdm(
                desc=stage,
                total=total,
                initial=done,
                unit=" words",
                unit_scale=True,
                leave=self._leave,
                dynamic_ncols=True,
            )
        self._bar.set_postfix_str("" if loss is None else f"loss {loss:.3f}", refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        """End the bar that is being drawn, if there is one."""
        if self._bar is not None:
            self._bar.close()
        self._bar = None


SILENT = Progress()
