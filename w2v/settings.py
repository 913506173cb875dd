"""Every option of every command, with its default, its range and its help. Imports nothing heavy.

The classes have no `eq` or `repr`, since making those would slow every start by a tenth.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Literal, Protocol, Self, get_args

from w2v.errors import UsageError
from w2v.files.paths import Paths, StrPath
from w2v.options import ABOVE_ZERO, Settings, as_in, flag, option, options_of
from w2v.presets import PRESETS
from w2v.progress import SILENT, Progress
from w2v.registry import FORMATS, MODELS
from w2v.runtime.machine import cores

Method = Literal["add", "mul", "direction"]
Dtype = Literal["float32", "float16"]
InputFormat = Literal["text", "jsonl", "json", "csv", "tsv", "parquet"]
TaskName = Literal["analogy", "relatedness", "synonym", "categorization", "preference", "relation", "sentence", "next"]

MANY = 10**9  # a bound that only a slip of the finger passes
COUNT = (1, 10**18)
NGRAM_LENGTHS = (1, 32)
NOISE_POWER = 0.75  # Mikolov et al. 2013, "Distributed representations of words and phrases"
BASKET_RADIUS = 5
SEEDS = (0, 2**64 - 1)


class InMemory(Protocol):
    """Vectors or a Model, for an option that takes one in place of its file."""

    words: list[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadSettings(Settings):
    """How much of a file of vectors is used."""

    limit: int | None = option(None, "Use only the first N vectors.", within=COUNT, default_text="all")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QuerySettings(LoadSettings):
    """The options of `w2v similarity` and `w2v analogy`."""

    n: int = option(10, "Answers to a query.", within=COUNT, spellings="--top")
    method: Method = option("add", "Answer analogies by 3CosAdd, 3CosMul or PairDirection.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReadSettings(Settings):
    """How a file of text is read."""

    encoding: str | None = option(None, "The encoding of text that is not UTF-8 and has no BOM.", metavar="NAME")


@dataclass(frozen=True, eq=False, repr=False)
class ConvertSettings(ReadSettings, LoadSettings):
    """The options of `w2v convert`."""

    output: StrPath | None = option(None, "Where to write the vectors.")
    _: KW_ONLY
    format: str | None = option(
        None,
        "The output's format.",
        choices=FORMATS,
        default_text=", ".join(f"{name} for {entry.suffix}" for name, entry in FORMATS.items() if entry.suffix)
        + ", else text",
    )
    words: StrPath | Iterable[str] | None = option(None, "Keep only these words, listed one a line.")
    normalize: bool = option(False, "Scale each vector to length 1.", spellings="--normalise")
    size: int | None = option(None, "Keep only the N principal components.", within=(1, MANY), default_text="all")
    align_to: StrPath | InMemory | None = option(None, "Rotate into these vectors' space.", metavar="OTHER")
    dictionary: StrPath | Iterable[tuple[str, str]] | None = option(
        None,
        "Align by these pairs: a word, and its counterpart in OTHER.",
        metavar="PAIRS",
        default_text="shared words",
    )
    dtype: Dtype = option("float32", "float16 halves a w2v or npy file.")


@dataclass(frozen=True, eq=False, repr=False)
class EvaluateSettings(ReadSettings, LoadSettings):
    """The options of `w2v evaluate`."""

    sets: Paths = option((), "Published names, files or folders.")
    _: KW_ONLY
    method: Method = as_in(QuerySettings, "method", QuerySettings.method)
    exact_case: bool = option(False, "Do not fold upper and lower case together.")
    unknown: Literal["skip", "wrong"] = option("skip", "How items with an unknown word count.")
    compare: Sequence[StrPath | InMemory] = option(
        (), "Score these vectors too, on the items that all cover.", metavar="OTHER"
    )
    task: TaskName | None = option(
        None, f"What your sets are for: {', '.join(get_args(TaskName))}.", default_text="by layout", metavar="TASK"
    )
    columns: str | None = option(None, "The columns to read, by name or number.", metavar="A,B,SCORE")
    column: str | None = option(None, "The column of scores, where there are several.", metavar="NAME|N")
    prototypes: StrPath | None = option(None, "For preference: rows of verb, role, noun, count; or CoNLL-U.")
    prototypes_from: Paths = option(
        (), "For preference: find the prototypes in plain English text. May be repeated.", metavar="CORPUS"
    )
    errors: bool = option(False, "List what was missed, after the scores.")
    plot: StrPath | None = option(None, "Draw the scores, as .png or .svg.")


@dataclass(frozen=True, eq=False, repr=False)
class QuestionsSettings(ReadSettings):
    """The options of `w2v questions`."""

    output: StrPath | None = option(None, "Where to write the questions.", metavar="SET")
    _: KW_ONLY
    seed: int = option(1, "Decides which pairs meet.", within=SEEDS)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TextSettings(ReadSettings):
    """How a corpus is read, and with what means."""

    lowercase: bool = option(False, "Turn the text to lower case.", shapes_weights=True)
    tokenize: bool = option(False, "Split punctuation from words, for raw prose.", shapes_weights=True)
    paragraphs: bool = option(False, "Join hard-wrapped lines, up to each blank line.")
    field: str | int | None = option(
        None, "The field of JSON, CSV, TSV or Parquet that has the text: a name, a.b or a number.", metavar="NAME"
    )
    input_format: InputFormat | None = option(None, "What the files hold.", default_text="by their names")
    group_by: str | int | None = option(None, "In a log of events, make a sentence for each of these.", metavar="NAME")
    order_by: str | int | None = option(
        None, "Order each sentence's items by this time or number.", metavar="NAME", default_text="the files' order"
    )
    temp_dir: StrPath | None = option(
        None, "Where to spool the text, at 4 bytes a token.", metavar="FOLDER", default_text="$TMPDIR, or /var/tmp"
    )
    threads: int | None = option(
        None, "The most threads to use.", within=(1, 4096), spellings="-threads", default_text="the cores available"
    )
    progress: Progress | bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.order_by is not None and self.group_by is None:
            raise UsageError("--order-by needs --group-by")

    @property
    def keeps_records_whole(self) -> bool:
        """Whether a record or a string is one line, whatever line ends it holds."""
        return False

    @cached_property
    def thread_count(self) -> int:
        return self.threads or cores()

    @property
    def listener(self) -> Progress:
        """Whoever takes the job's news. The API has already turned `progress=True` into a bar."""
        return self.progress if isinstance(self.progress, Progress) else SILENT


@dataclass(frozen=True, eq=False, repr=False)
class EmbedSettings(TextSettings):
    """The options of `w2v embed`. A model's own --lowercase and --tokenize need not be given."""

    output: StrPath | None = option(None, "Where to write the vectors: NAME.npy, or else as text.", metavar="VECTORS")

    @property
    def keeps_records_whole(self) -> bool:
        return not self.paragraphs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CompareSettings(LoadSettings):
    """The options of `w2v compare`."""

    n: int = as_in(QuerySettings, "n", 20, help="Words to list, or neighbours of each word that is named.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PlotSettings(LoadSettings):
    """The options of `w2v plot`."""

    neighbors: int | None = option(
        None,
        "Also draw each word's N nearest words.",
        within=(0, 500),
        spellings="-n --neighbours",
        default_text="10 for a single word or under --compare, else 0",
    )
    compare: StrPath | InMemory | None = option(None, "Draw the words' move to this later model.", metavar="NEW")


@dataclass(frozen=True, eq=False, repr=False)
class PhraseSettings(TextSettings):
    """The options of `w2v phrase`."""

    output: StrPath | None = option(None, "Where to write the joined text.", metavar="CORPUS")
    _: KW_ONLY
    thresholds: float | Sequence[float] = option(
        (100.0,), "Join pairs that score higher. Repeat it for more passes.", within=(0.0, 1e30), spellings="-threshold"
    )
    passes: int | None = option(None, "Make N passes, repeating the last threshold.", within=(1, 100))
    min_count: int = option(
        5, "Join no rarer words, and discount each pair by this.", within=(0, 10**18), spellings="-min-count"
    )

    def threshold_of_each_pass(self) -> list[float]:
        thresholds = list(self.thresholds) if isinstance(self.thresholds, Sequence) else [self.thresholds]
        passes = self.passes or len(thresholds)
        if passes < len(thresholds):
            raise UsageError(f"--passes {passes} and {len(thresholds)} thresholds disagree")
        return thresholds + thresholds[-1:] * (passes - len(thresholds))


def _shaping(default: Any, help: str, **details: Any) -> Any:
    return option(default, help, shapes_weights=True, **details)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunSettings(TextSettings):
    """What every kind of training has."""

    output: StrPath | None = option(None, "Where to write the model.", metavar="MODEL")
    min_count: int = _shaping(5, "Leave out rarer words.", within=(0, 10**18), spellings="-min-count")
    max_vocab: int | None = _shaping(None, "Keep only the N commonest words.", within=COUNT)
    seed: int = _shaping(1, "With one thread, a seed always gives the same bytes.", within=SEEDS)
    epochs: int = _shaping(5, "Passes over the corpus.", within=(1, MANY), trait="descent", spellings="-iter --epochs")
    alpha: float | None = _shaping(
        None,
        "Initial learning rate.",
        within=(ABOVE_ZERO, 1e30),
        trait="descent",
        spellings="-alpha",
        default_text=", ".join(f"{entry.rate} for {name}" for name, entry in MODELS.items() if entry.rate),
    )
    checkpoint: StrPath | None = option(
        None, "Save here at intervals and on SIGTERM or Ctrl-C. The same command resumes.", trait="descent"
    )
    checkpoint_every: float = option(600.0, "The interval.", within=(0.0, MANY), trait="descent", metavar="SECONDS")

    def essentials(self) -> dict[str, Any]:
        """Give the settings that shape the weights, as JSON values."""
        values = {own.name: getattr(self, own.name) for own, details in options_of(self) if details.shapes_weights}
        return {name: value.item() if hasattr(value, "item") else value for name, value in values.items()}  # NumPy's


# For stored settings that lack these, whatever their preset now does.
AS_IN_FIRST_RELEASE = {"spelling": 0.0, "balance": 1.0, "ns_exponent": NOISE_POWER}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrainSettings(RunSettings):
    """The options of `w2v train`."""

    output: StrPath | None = option(
        None, "Where to write the vectors; NAME.w2v keeps the whole model.", metavar="VECTORS"
    )
    model: str = _shaping("cbow", "What to train.", choices=MODELS)
    preset: Literal["fast", "best", "items"] | None = _shaping(
        None, "Tuned settings; explicit options win.", trait="word2vec"
    )
    size: int = _shaping(100, "Numbers in a vector.", within=(1, MANY), spellings="-size")
    window: int | Literal["line"] = _shaping(
        5,
        "The largest distance to a context word; line is for baskets, which have no order.",
        within=(1, 10**6),
        or_word="line",
        trait="window",
        spellings="-window",
        metavar="N|line",
    )
    sample: float = _shaping(
        1e-3,
        "Thin out words more frequent than this; 0 keeps all.",
        within=(0.0, 1.0),
        trait="descent",
        spellings="-sample",
        default_text="0.001, or 1 / words if that is more",
    )
    negative: int = _shaping(
        5, "Noise words for each prediction; 0 for none.", within=(0, 10**5), trait="word2vec", spellings="-negative"
    )
    ns_exponent: float = _shaping(
        NOISE_POWER, "Draw noise in proportion to this power of the counts.", within=(-1.0, 1.0), trait="word2vec"
    )
    negatives_per: Literal["window", "pair"] = _shaping(
        "window", "pair draws fresh noise every time, as the C tool does.", trait="word2vec"
    )
    hs: bool = _shaping(
        False, "Add hierarchical softmax; alone with --negative 0.", trait="word2vec", spellings="-hs", metavar="[0|1]"
    )
    softmax: bool = _shaping(False, "Use the exact softmax, for small vocabularies.", trait="word2vec")
    positions: bool = _shaping(False, "cbow: learn a weight for each position in the window.", trait="positions")
    subwords: bool = _shaping(
        False,
        "Build vectors from character n-grams too, so that unseen words have them.",
        trait="word2vec",
        spellings="/--no-subwords",
    )
    spelling: float = _shaping(
        0.0, "Fit n-grams to the finished vectors instead, and mix them in with this weight.", within=(0.0, 100.0)
    )
    minn: int = _shaping(3, "The shortest n-gram.", within=NGRAM_LENGTHS, spellings="-minn")
    maxn: int = _shaping(6, "The longest n-gram.", within=NGRAM_LENGTHS, spellings="-maxn")
    hidden: int = _shaping(32, "cw: hidden units.", within=(1, 10**5), trait="network")
    shift: float = _shaping(1.0, "ppmi: subtract the log of this.", within=(1.0, MANY), trait="pmi")
    singular_power: float = _shaping(
        0.5, "ppmi, lsa: weight by the singular values to this power.", within=(0.0, 1.0), trait="svd"
    )
    document_words: int = _shaping(1000, "lsa: split longer lines.", within=(1, MANY), trait="documents")
    vectors: Literal["input", "output", "sum", "balanced"] = option(
        "input", "Which to save; balanced gives both equal weight in the sum.", trait="word2vec"
    )
    balance: float = _shaping(
        1.0, "balanced: give the output vectors this weight instead.", within=(0.0, 100.0), trait="word2vec"
    )
    center: bool = option(False, "Subtract the mean vector before saving.", spellings="/--no-center")
    format: str | None = as_in(ConvertSettings, "format", None)
    classes: int = option(
        0, "Write K word classes instead of vectors.", within=(0, MANY), spellings="-classes", metavar="K"
    )
    hold_out: StrPath | None = option(None, "Keep each line's last item out, and write the lines here for --task next.")
    save_vocab: StrPath | None = option(None, "Write the words and their counts.", spellings="-save-vocab")
    read_vocab: StrPath | None = option(None, "Use these words and counts, however rare.", spellings="-read-vocab")
    init: StrPath | InMemory | None = option(
        None, "Go on from vectors, or from a model and its settings.", trait="descent", metavar="MODEL"
    )
    eval: Paths = option((), "Score on this set after each epoch.", trait="descent", metavar="SET")
    mpi: bool = option(False, "Train across the ranks of mpirun or srun.", trait="word2vec")

    @property
    def rate(self) -> float:
        """The initial learning rate."""
        return self.alpha or MODELS[self.model].rate

    @property
    def is_unordered(self) -> bool:
        return self.window == "line"

    @property
    def radius(self) -> int:
        """How far a window reaches. In a line without order, it takes so many random items on each side."""
        return BASKET_RADIUS if self.window == "line" else self.window

    def essentials(self) -> dict[str, Any]:
        return super().essentials() | {"alpha": float(self.rate) or None}

    @classmethod
    def of(cls, stored: Mapping[str, Any] = {}, /, **given: Any) -> Self:
        """Fill in a model's `stored` settings and then the preset's, and refuse an option that would be ignored."""
        chosen = {**stored, **given}
        if "subwords" in given:  # either way, it overrules a stored or a preset --spelling
            chosen["spelling"] = given.get("spelling", 0.0)
        elif given.get("spelling"):
            chosen["subwords"] = False
        if chosen.get("preset") == "items":
            chosen.setdefault("model", "skipgram")
        settings = cls(**chosen)
        for own, details in options_of(cls):
            if own.name in given and details.trait not in (None, *MODELS[settings.model].traits):
                raise UsageError(f"--model {settings.model} does not take {flag(own.name)}")
        if settings.preset is not None:
            settings = replace(settings, **settings.preset_values() | chosen)
        if settings.read_vocab and "min_count" not in chosen:
            settings = replace(settings, min_count=0)
        if settings.model == "hlbl" or settings.softmax:
            settings = replace(settings, hs=settings.hs or not settings.softmax, negative=given.get("negative", 0))
        settings._check_combination(given)
        settings._check_subwords(given)
        return settings

    def preset_values(self) -> dict[str, Any]:
        """Give the preset's options, less those that the chosen objective cannot take."""
        values = {"center": True} | PRESETS[str(self.preset), self.model]
        if self.subwords or self.group_by is not None or self.is_unordered or self.preset == "items":
            values["spelling"] = 0.0
        if self.softmax or self.mpi or self.is_unordered:
            values.pop("positions", None)
        if not self.negative and not self.softmax:
            values.pop("vectors", None)
        return values

    def _check_subwords(self, given: dict[str, Any]) -> None:
        if self.subwords and self.softmax:
            raise UsageError("--subwords needs --negative or --hs, not --softmax")
        if self.subwords and self.vectors == "output":
            raise UsageError("--subwords are on the input side, so --vectors output would not go with them")
        if self.subwords and self.spelling:
            raise UsageError("give --subwords or --spelling, not both")
        if not (self.subwords or self.spelling) and given.keys() & {"minn", "maxn"}:
            raise UsageError("--minn and --maxn need --subwords or --spelling")
        if self.minn > self.maxn:
            raise UsageError(f"--minn {self.minn} is above --maxn {self.maxn}")

    def _check_combination(self, given: dict[str, Any]) -> None:
        has_output_vectors = self.negative or self.softmax
        if not has_output_vectors and not self.hs:
            raise UsageError("nothing would be learnt: give --negative above 0, --hs 1 or --softmax")
        if self.softmax and (self.negative or self.hs):
            raise UsageError("--softmax replaces --negative and --hs")
        if self.softmax + self.positions + self.mpi > 1:
            raise UsageError("no two of --softmax, --positions and --mpi work together")
        if not self.negative and (idle := given.keys() & {"negatives_per", "ns_exponent"}):
            raise UsageError(f"{flag(min(idle))} needs --negative above 0")
        if "balance" in given and self.vectors != "balanced":
            raise UsageError("--balance needs --vectors balanced")
        if self.vectors != "input" and not has_output_vectors:
            raise UsageError(
                f"--vectors {self.vectors} needs output vectors for words, and a tree has them for its nodes"
            )
        if self.is_unordered and (self.positions or self.softmax or "word2vec" not in MODELS[self.model].traits):
            raise UsageError("--window line is for cbow and skipgram, without --positions or --softmax")
        if self.hold_out and self.mpi:
            raise UsageError("--mpi does not take --hold-out")
        if "checkpoint_every" in given and not self.checkpoint:
            raise UsageError("--checkpoint-every needs --checkpoint")


RNN_RATE = 0.1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RnnSettings(RunSettings):
    """The options of `w2v rnnlm train`."""

    min_count: int = as_in(RunSettings, "min_count", 1)
    epochs: int = as_in(RunSettings, "epochs", 10, help="The most epochs; the rate falls to 0 over them.")
    alpha: float | None = as_in(RunSettings, "alpha", None, default_text=str(RNN_RATE))
    valid: StrPath | Iterable[Any] | None = option(
        None, "Text that steers the rate and the stop.", spellings="-valid", default_text="a part of the corpus"
    )
    hidden: int = _shaping(
        100, "Units in the state, and numbers in a word vector.", within=(1, 10**5), spellings="-hidden"
    )
    activation: Literal["sigmoid", "tanh"] = _shaping("sigmoid", "The hidden units' function.")
    softmax: Literal["classes", "full"] = _shaping("classes", "classes is factored, and far faster.")
    bptt: int = _shaping(16, "Steps that errors are taken back through.", within=(1, 1024), spellings="-bptt")
    dropout: float = _shaping(0.1, "The share of units dropped.", within=(0.0, 0.95))
    carry_state: bool = _shaping(False, "Keep the state from line to line.")
    time_limit: float | None = _shaping(
        None, "Fit the training into this time.", within=(ABOVE_ZERO, MANY), metavar="SECONDS"
    )

    @property
    def rate(self) -> float:
        """The initial learning rate."""
        return self.alpha or RNN_RATE


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class InferenceSettings(TextSettings):
    """The options of `w2v rnnlm test`."""

    carry_state: bool | None = option(
        None, "Keep or clear the state between lines.", spellings="/--reset-state", default_text="as trained"
    )
    nbest: bool = option(False, "Each line starts with an ID, which is printed before its score.")
    unknown_penalty: float = option(10.0, "An unknown word scores as <unk>, less this.", within=(0.0, 1e30))  # log10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoreSettings(InferenceSettings):
    """The options of `w2v rnnlm score`, which gives one number for each record."""

    @property
    def keeps_records_whole(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class GenerateSettings(Settings):
    """The options of `w2v rnnlm generate`."""

    n: int = option(10, "Sentences to write.", within=COUNT, spellings="--lines")
    _: KW_ONLY
    prefix: str = option("", "Words that each starts with.", metavar="TEXT")
    temperature: float = option(1.0, "Lower is more predictable; 0 takes the likeliest word.", within=(0.0, 1e30))
    max_words: int = option(200, "Cut a sentence off after so many.", within=COUNT)
    seed: int = option(1, "The same seed gives the same text.", within=SEEDS)
