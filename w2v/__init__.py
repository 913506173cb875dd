"""Train, query and evaluate word vectors.

>>> vectors = w2v.train("corpus.txt", model="skipgram")
>>> vectors.nearest("cat")
>>> w2v.evaluate(vectors, "questions-words.txt")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from w2v.errors import UnknownWordError, UsageError, W2VError, W2VWarning

if TYPE_CHECKING:
    from w2v.evaluation.report import evaluate
    from w2v.training.run import train
    from w2v.vectors.loading import load
    from w2v.vectors.vectors import Vectors

__version__ = "0.1.0"
__all__ = ["UnknownWordError", "UsageError", "Vectors", "W2VError", "W2VWarning", "evaluate", "load", "train"]

# Imported on first use, so that `w2v --help` does not wait for NumPy.
_HOMES = {
    "Vectors": "w2v.vectors.vectors",
    "evaluate": "w2v.evaluation.report",
    "load": "w2v.vectors.loading",
    "train": "w2v.training.run",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'w2v' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
