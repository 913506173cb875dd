"""Train, query and evaluate word vectors.

>>> model = w2v.train(sentences, model="skipgram")
>>> model.nearest("cat")
>>> w2v.evaluate(model, "questions-words.txt")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from w2v import progress
from w2v.errors import UnknownWordError, UsageError, W2VError, W2VWarning

if TYPE_CHECKING:
    from w2v import rnnlm
    from w2v.api import (
        analogy,
        compare,
        convert,
        count,
        embed,
        evaluate,
        load,
        neighbors,
        phrase,
        plot,
        predict,
        questions,
        similarity,
        train,
    )
    from w2v.corpus.sources.iterables import Text
    from w2v.vectors.model import Model
    from w2v.vectors.queries import Neighbor
    from w2v.vectors.vectors import Vectors

__version__ = "0.2.0"
__all__ = [
    "Model", "Neighbor", "Text", "UnknownWordError", "UsageError", "Vectors", "W2VError", "W2VWarning",
    "analogy", "compare", "convert", "count", "embed", "evaluate", "load", "neighbors", "phrase", "plot", "predict",
    "progress", "questions", "rnnlm", "similarity", "train",
]  # fmt: skip

# Names are imported on first use, so that `w2v --help` does not wait for NumPy. The functions are in w2v.api.
_CLASSES = {
    "Model": "w2v.vectors.model",
    "Neighbor": "w2v.vectors.queries",
    "Text": "w2v.corpus.sources.iterables",
    "Vectors": "w2v.vectors.vectors",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'w2v' has no attribute {name!r}")
        if name == "rnnlm":
            return import_module("w2v.rnnlm")
        return getattr(import_module(_CLASSES.get(name, "w2v.api")), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
