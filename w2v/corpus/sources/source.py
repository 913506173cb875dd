"""What every part of a corpus provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator


class Source(ABC):
    """A file, a part of one, or data in memory. It is read once."""

    name: str  # for messages
    continued = False  # whether its last line goes on in another source
    is_interactive = False  # whether its writer may wait for an answer to each line, so that nothing is read ahead

    @abstractmethod
    def texts(self, encoding: str | None) -> Iterator[str]:
        """Yield its text in blocks, with LF line ends. A block may end inside a word."""
