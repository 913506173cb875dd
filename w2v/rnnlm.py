"""The recurrent language model, from Python: `w2v.rnnlm.train(corpus).score(lines)`."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from w2v.api import checks_options_of, with_options_of
from w2v.corpus.sources.files import FileSource
from w2v.corpus.sources.iterables import Text
from w2v.corpus.sources.listing import CorpusLike, Listing
from w2v.errors import UsageError
from w2v.files.paths import StrPath
from w2v.models.rnn import inference
from w2v.models.rnn.inference import Perplexity, ScoredLine
from w2v.models.rnn.network import Network
from w2v.settings import GenerateSettings, InferenceSettings, RnnSettings, ScoreSettings
from w2v.vectors.model import Model


def _as_line(sentence: str | Iterable[str]) -> str:
    return sentence if isinstance(sentence, str) else " ".join(sentence)


class LanguageModel:
    """A trained network. Text is lower-cased and split as its corpus was."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def __repr__(self) -> str:
        return f"<LanguageModel: {len(self._network.words):,} words, {self._network.hidden} hidden units>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._network,)

    @property
    def vectors(self) -> Model:
        """The word vectors."""
        splitting = {name: self._network.settings[name] for name in ("lowercase", "tokenize")}
        return Model(self._network.words, self._network.tensors["input"], settings=splitting)

    @property
    def carries_state(self) -> bool:
        """Whether it was trained to keep its state from line to line."""
        return self._network.settings["carry_state"]

    def save(self, path: StrPath) -> None:
        self._network.save(path)

    def score(
        self,
        lines: Iterable[str] | Iterable[Iterable[str]],
        *,
        unknown_penalty: float = InferenceSettings.unknown_penalty,
        threads: int | None = None,
    ) -> list[float]:
        """Give the log10 probability of each line, which is a string or a list of tokens."""
        return [
            float(line.logs.sum()) for line in self.score_words(lines, unknown_penalty=unknown_penalty, threads=threads)
        ]

    def score_words(
        self,
        lines: Iterable[str] | Iterable[Iterable[str]],
        *,
        unknown_penalty: float = InferenceSettings.unknown_penalty,
        threads: int | None = None,
    ) -> list[ScoredLine]:
        """Do as `score`, but give each line's `tokens`, their `logs`, and how many were `unknown`."""
        if isinstance(lines, str):
            raise UsageError(f"lines go in a list: [{lines!r:.40}]")
        settings = ScoreSettings(unknown_penalty=unknown_penalty, threads=threads)
        return list(chain.from_iterable(inference.score_lines(self._network, Text(map(_as_line, lines)), settings)))

    @checks_options_of(ScoreSettings)
    def score_file(self, path: StrPath, **options: Any) -> Iterator[list[ScoredLine]]:
        """Yield a file's scored lines in batches, as they arrive. The options are `w2v rnnlm score`'s."""
        return inference.score_lines(self._network, FileSource(path), ScoreSettings(**options))

    @checks_options_of(InferenceSettings)
    def test(self, corpus: CorpusLike, **options: Any) -> Perplexity:
        """Measure the perplexity of a text. The options are `w2v rnnlm test`'s."""
        return inference.perplexity(self._network, Listing.of(corpus), InferenceSettings(**options))

    @with_options_of(GenerateSettings)
    def generate(self, n: int = GenerateSettings.n, **options: Any) -> Iterator[list[str]]:
        """Yield `n` sampled sentences, as lists of tokens."""
        return inference.generate(self._network, GenerateSettings(n, **options))


def _unpickled(network: Network) -> LanguageModel:
    """Copy the weights, since the kernels need an alignment that a pickle does not keep."""
    return LanguageModel(network.copy())


@with_options_of(RnnSettings)
def train(corpus: CorpusLike, /, **options: Any) -> LanguageModel:
    """Train on any corpus that `w2v.train` takes, and give the best epoch. `output` also saves it."""
    from w2v.training.rnn import train_rnn

    RnnSettings(**options)  # wrong usage comes before a missing file
    return LanguageModel(train_rnn(Listing.of(corpus), options))


def load(path: StrPath) -> LanguageModel:
    """Open a model that `train` has saved."""
    return LanguageModel(Network.load(path))
