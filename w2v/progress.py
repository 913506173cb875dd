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


SILENT = Progress()
