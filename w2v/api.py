"""A function for each command. Each imports what it needs when it is called, so that `w2v --help` stays quick."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from w2v.errors import UsageError
from w2v.files.paths import Paths, StrPath, as_list, is_path
from w2v.options import check_keywords
from w2v.progress import SILENT, Progress, ProgressBar
from w2v.settings import (
    CompareSettings,
    ConvertSettings,
    EmbedSettings,
    EvaluateSettings,
    Method,
    PhraseSettings,
    PlotSettings,
    QuerySettings,
    QuestionsSettings,
    TrainSettings,
)

if TYPE_CHECKING:
    from w2v.arrays import Floats
    from w2v.corpus.phrases import PhrasedCorpus
    from w2v.corpus.sources.listing import CorpusLike
    from w2v.corpus.vocabulary import Vocabulary
    from w2v.evaluation.report import Report
    from w2v.pictures.words import Places
    from w2v.training.run import Run
    from w2v.vectors.change import Changes
    from w2v.vectors.model import Model
    from w2v.vectors.queries import Neighbor, Term, Terms
    from w2v.vectors.vectors import Vectors

A = TypeVar("A")
P = ParamSpec("P")
R = TypeVar("R")


def progress_shown(progress: Progress | bool) -> AbstractContextManager[Progress]:
    """Turn `progress=True` into a bar."""
    return closing(ProgressBar()) if progress is True else nullcontext(progress or SILENT)


def checks_options_of(settings: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Have a function refuse keywords that are not a settings class's fields, and show a bar for `progress=True`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        named = [name for name in inspect.signature(function).parameters if name != "options"]
        names = [*named, *(field.name for field in fields(settings))]

        @wraps(function)
        def checked(*arguments: Any, **options: Any) -> R:
            check_keywords(options, names)
            if options.get("progress") is not True:
                return function(*arguments, **options)
            with progress_shown(True) as bar:
                options["progress"] = bar
                return function(*arguments, **options)

        return checked

    return decorate


def with_options_of(
    settings: Callable[P, Any],
) -> Callable[[Callable[Concatenate[A, ...], R]], Callable[Concatenate[A, P], R]]:
    """Do as `checks_options_of`, and show the fields as the function's keywords, to type checkers and notebooks."""

    def decorate(function: Callable[Concatenate[A, ...], R]) -> Callable[Concatenate[A, P], R]:
        checked = checks_options_of(settings)(function)
        first = next(iter((own := inspect.signature(function)).parameters.values()))
        parameters = [first, *inspect.signature(settings).parameters.values()]
        checked.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        return checked

    return decorate


@contextmanager
def _run(corpus: "CorpusLike", options: dict[str, Any]) -> Iterator["Run"]:
    may_have_stored_settings = options.keys() & {"init", "checkpoint"}
    settings = TrainSettings(**options) if may_have_stored_settings else TrainSettings.of(**options)
    from w2v.corpus.sources.listing import Listing
    from w2v.training.run import Run

    if not settings.mpi:
        yield Run(Listing.of(corpus), options)
        return
    from w2v.training.distributed.process_group import ProcessGroup
    from w2v.training.distributed.run import DistributedRun

    with ProcessGroup() as group:
        listing = Listing.of(corpus)
        yield DistributedRun(group, listing, options) if group.size > 1 else Run(listing, options)


@with_options_of(TrainSettings)
def train(corpus: "CorpusLike", /, **options: Any) -> "Model":
    """Train a model on paths, on any iterable of token lists, or on `Text(strings)`. `output` also saves it.

    The keywords are the options of `w2v train --help`. The main ones are `preset`, `model`, `size`, `epochs` and
    `min_count`, and for raw prose `lowercase` and `tokenize`. `progress=True` shows a bar.
    """
    with _run(corpus, options) as run:
        return run.train()


@with_options_of(TrainSettings)
def count(corpus: "CorpusLike", /, **options: Any) -> "Vocabulary":
    """Give the `words` and `counts` that `train` would start from. `save_vocab` also writes them."""
    with _run(corpus, options) as run:
        return run.count()


@with_options_of(PhraseSettings)
def phrase(corpus: "CorpusLike", /, output: StrPath | None = None, **options: Any) -> "PhrasedCorpus":
    """Join frequent pairs of words. The result lists the `phrases`, and is a corpus that `train` takes."""
    settings = PhraseSettings(output, **options)
    from w2v.corpus.phrases import join_phrases
    from w2v.corpus.sources.listing import Listing

    return join_phrases(Listing.of(corpus), settings)


def load(path: StrPath, limit: int | None = None) -> "Vectors":
    """Open a model, a file of vectors, a checkpoint or an RNN model. `limit` keeps the first so many rows."""
    from w2v.vectors.loading import as_vectors

    return as_vectors(path, limit)


def similarity(
    vectors: "Vectors | StrPath", words: "Terms", n: int = QuerySettings.n, *, limit: int | None = None
) -> list["Neighbor"]:
    """Give the words nearest to a word or a vector, or to the sum of several."""
    if isinstance(n, str):
        raise UsageError(f"`n` counts the answers; for the cosine with {n!r}, call the vectors' own `similarity`")
    from w2v.vectors.loading import as_vectors

    return as_vectors(vectors, limit, lazily=True).nearest(words, n)


def analogy(
    vectors: "Vectors | StrPath",
    a: "Term",
    b: "Term",
    c: "Term",
    n: int = QuerySettings.n,
    *,
    method: Method = QuerySettings.method,
    limit: int | None = None,
) -> list["Neighbor"]:
    """Answer "a is to b as c is to what?"."""
    from w2v.vectors.loading import as_vectors

    return as_vectors(vectors, limit, lazily=True).analogy(a, b, c, n, method)


def neighbors(
    vectors: "Vectors | StrPath",
    n: int = QuerySettings.n,
    *,
    limit: int | None = None,
    progress: Progress | bool = False,
) -> Iterator[tuple[str, list["Neighbor"]]]:
    """Yield every word with its nearest words, as `w2v similarity --all` lists them."""
    from w2v.vectors.loading import as_vectors

    with progress_shown(progress) as listener:
        yield from as_vectors(vectors, limit).nearest_all(n, listener)


def predict(model: "Vectors | StrPath", words: str | Sequence[str], n: int = QuerySettings.n) -> list["Neighbor"]:
    """Give the likeliest words around these, with their probabilities."""
    from w2v.vectors.loading import as_vectors

    return as_vectors(model, lazily=True).predict(words, n)


@checks_options_of(EmbedSettings)
def embed(
    model: "Vectors | StrPath", corpus: "CorpusLike", output: StrPath | None = None, **options: Any
) -> "Floats | None":
    """Give a row for each line or record of a corpus, or write the rows to `output`. The options are the command's."""
    settings = EmbedSettings(output, **options)
    from w2v.corpus.sources.listing import Listing
    from w2v.vectors import embedding

    return embedding.embed(model, Listing.of(corpus), settings)


def compare(
    old: "Vectors | StrPath",
    new: "Vectors | StrPath",
    words: str | Sequence[str] = (),
    n: int = CompareSettings.n,
    *,
    limit: int | None = None,
) -> "Changes":
    """Give the words that changed most between two models, or these words with their neighbours in each."""
    CompareSettings(n=n, limit=limit)
    from w2v.vectors.change import changes
    from w2v.vectors.loading import as_vectors

    return changes(as_vectors(old, limit), as_vectors(new, limit), [words] if isinstance(words, str) else words, n)


@with_options_of(EvaluateSettings)
def evaluate(vectors: "Vectors | StrPath", sets: Paths = (), **options: Any) -> "Report":
    """Score vectors on sets, each a published name, a file or a folder. The result is a list of records."""
    settings = EvaluateSettings(sets, **options)
    from w2v import pictures
    from w2v.evaluation.evaluation import Evaluation

    is_several = isinstance(settings.compare, Sequence) and not is_path(settings.compare)
    sources: list[Any] = [vectors, *(settings.compare if is_several else [settings.compare])]
    if settings.plot:
        pictures.check_picture(settings.plot, [*filter(is_path, sources), *as_list(sets)])
    evaluation = Evaluation(settings)
    report = evaluation.run(sources)
    evaluation.require_a_score(report)
    if settings.plot:
        pictures.plot_scores(report.totals(), report.n_vectors, settings.plot)
    return report


@with_options_of(ConvertSettings)
def convert(vectors: "Vectors | StrPath", output: StrPath | None = None, **options: Any) -> "Vectors":
    """Give fewer vectors or unit ones, and write them to `output` in any format."""
    settings = ConvertSettings(output, **options)
    from w2v.vectors import converting

    return converting.convert(vectors, settings)


@with_options_of(QuestionsSettings)
def questions(tagged: Paths, output: StrPath | None = None, **options: Any) -> dict[str, list[str]]:
    """Build syntactic analogies from files of tagged English, and give each section's questions."""
    settings = QuestionsSettings(output, **options)
    from w2v.corpus.sources.listing import Listing
    from w2v.evaluation.datasets.questions import build_questions

    return build_questions(Listing.of(tagged), settings)


def plot(
    vectors: "Vectors | StrPath",
    words: str | Sequence[str],
    output: StrPath | None = None,
    *,
    neighbors: int | None = None,
    compare: "Vectors | StrPath | None" = None,
    limit: int | None = None,
) -> "Places":
    """Draw words in two dimensions, and each `a:b` as an arrow, as .png or .svg. Give each label's place.

    Without `output`, a notebook shows the result as the picture.
    """
    PlotSettings(neighbors=neighbors, limit=limit)
    from w2v import pictures
    from w2v.vectors.loading import as_vectors

    pictures.check_picture(output, list(filter(is_path, (vectors, compare))))
    items, later = [words] if isinstance(words, str) else words, None if compare is None else as_vectors(compare, limit)
    return pictures.plot_words(as_vectors(vectors, limit), items, output, neighbors, later)
