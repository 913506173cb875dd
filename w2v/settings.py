"""Every option of the jobs that read a corpus, with its default and its range. Imports nothing heavy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from w2v.errors import UsageError
from w2v.files.paths import Paths, StrPath
from w2v.progress import SILENT, Progress
from w2v.runtime.machine import cores

Model = Literal["cbow", "skipgram", "lsa", "ppmi", "hlbl", "cw"]
Method = Literal["add", "mul", "direction"]
TaskName = Literal["analogy", "relatedness", "synonym", "categorization", "preference", "relation"]
Saved = Literal["input", "output", "sum", "balanced"]
Format = Literal["text", "binary", "glove", "npy", "projector"]

UNKNOWN_PENALTY = 10.0  # in log10, for `w2v rnnlm score`

# The inclusive range of each numeric option; whole numbers where the lower bound is one.
_TINY = math.ulp(0)
_RANGES: dict[str, tuple[float, float]] = {
    "threads": (1, 4096),
    "min_count": (0, 10**18),
    "max_vocab": (1, 10**18),
    "seed": (0, 2**64 - 1),
    "checkpoint_every": (0.0, 1e9),
    "size": (1, 10**9),
    "window": (1, 10**6),
    "negative": (0, 10**5),
    "sample": (0.0, 1.0),
    "alpha": (_TINY, 1e30),
    "epochs": (1, 10**9),
    "classes": (0, 10**9),
    "shift": (1.0, 1e9),
    "singular_power": (0.0, 1.0),
    "document_words": (1, 10**9),
    "hidden": (1, 10**5),
    "bptt": (1, 1024),
    "dropout": (0.0, 0.95),
    "time_limit": (_TINY, 1e9),
    "thresholds": (0.0, 1e30),
}


def flag(name: str) -> str:
    """Spell a setting as its command-line option."""
    return {"epochs": "--iter", "thresholds": "--threshold"}.get(name, "--" + name.replace("_", "-"))


def _check_number(name: str, value: Any) -> None:
    low, high = _RANGES[name]
    kind: type = Integral if isinstance(low, int) else Real
    if not (isinstance(value, kind) and low <= value <= high):  # type: ignore[operator]
        lowest = "above 0" if low == _TINY else f"at least {low:g}"
        number = "a whole number" if kind is Integral else "a number"
        raise UsageError(f"{flag(name)} must be {number} {lowest} and at most {high:g}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    """How a corpus is read, and with what means."""

    encoding: str | None = None
    lowercase: bool = False
    tokenize: bool = False
    temp_dir: StrPath | None = None
    threads: int | None = None
    progress: Progress = SILENT

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _RANGES and not (value is None and field.default is None):
                for number in value if field.name == "thresholds" else [value]:
                    _check_number(field.name, number)
            elif get_origin(field.type) is Literal and value not in get_args(field.type):
                choices = ", ".join(get_args(field.type))
                raise UsageError(f"{flag(field.name)} must be one of {choices}, not {value!r}")

    @property
    def thread_count(self) -> int:
        return self.threads or cores()


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(TextSettings):
    """The options of `w2v phrase`: one pass is made for each threshold."""

    min_count: int = 5
    thresholds: Sequence[float] = (100.0,)


# What may change between a checkpoint and its resumption, since it does not shape the weights.
_INCIDENTAL = {
    *("temp_dir", "threads", "progress", "output", "checkpoint", "checkpoint_every", "format", "classes"),
    *("save_vocab", "read_vocab", "init", "eval", "mpi", "vectors", "center", "valid", "encoding"),
}


@dataclass(frozen=True, kw_only=True)
class RunSettings(TextSettings):
    """What every kind of training has."""

    output: StrPath | None = None
    min_count: int = 5
    max_vocab: int | None = None
    seed: int = 1
    epochs: int = 5
    alpha: float | None = None
    checkpoint: StrPath | None = None
    checkpoint_every: float = 600.0

    def essentials(self) -> dict[str, Any]:
        """Give the settings that shape the weights, as JSON values."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: value.item() if hasattr(value, "item") else value  # a NumPy scalar
            for name, value in values.items()
            if name not in _INCIDENTAL
        }


_DESCENT = {"window", "sample", "alpha", "epochs", "checkpoint", "checkpoint_every", "eval", "init"}
_WORD2VEC = _DESCENT | {"negative", "hs", "softmax", "negatives_per", "vectors", "preset", "mpi"}
# The options that only some models take.
_OPTIONS_OF: dict[str, set[str]] = {
    "cbow": _WORD2VEC | {"positions"},
    "skipgram": _WORD2VEC,
    "hlbl": _DESCENT,
    "cw": _DESCENT | {"hidden"},
    "ppmi": {"window", "shift", "singular_power"},
    "lsa": {"document_words", "singular_power"},
}
_RATES = {"cbow": 0.05, "skipgram": 0.025, "hlbl": 0.05, "cw": 0.1}
# Chosen on BATS, MEN's development part and SemEval's training relations.
_PRESETS: dict[tuple[str, str], dict[str, Any]] = {
    ("fast", "cbow"): {"size": 96, "epochs": 3, "vectors": "sum"},
    ("fast", "skipgram"): {"size": 96, "epochs": 3, "alpha": 0.05},
    ("best", "cbow"): {
        "size": 240,
        "window": 15,
        "negative": 17,
        "epochs": 10,
        "sample": 1e-4,
        "vectors": "balanced",
        "positions": True,
    },
    ("best", "skipgram"): {"size": 256, "window": 8, "epochs": 8, "sample": 1e-4, "alpha": 0.05},
}


@dataclass(frozen=True, kw_only=True)
class TrainSettings(RunSettings):
    """The options of `w2v train`, under the same names; `--iter` is `epochs`."""

    model: Model = "cbow"
    preset: Literal["fast", "best"] | None = None
    size: int = 100
    window: int = 5
    sample: float = 1e-3
    negative: int = 5
    negatives_per: Literal["window", "pair"] = "window"
    hs: bool = False
    softmax: bool = False
    positions: bool = False
    hidden: int = 32
    shift: float = 1.0
    singular_power: float = 0.5
    document_words: int = 1000
    vectors: Saved = "input"
    center: bool = False
    format: Format | None = None
    classes: int = 0
    save_vocab: StrPath | None = None
    read_vocab: StrPath | None = None
    init: StrPath | None = None
    eval: Paths = ()
    mpi: bool = False

    @property
    def rate(self) -> float:
        """The initial learning rate."""
        return self.alpha or _RATES[self.model]

    def essentials(self) -> dict[str, Any]:
        return super().essentials() | {"alpha": float(self.rate)}

    @classmethod
    def of(cls, stored: Mapping[str, Any] = {}, /, **given: Any) -> "TrainSettings":
        """Fill in a model's `stored` settings and then the preset's, and refuse an option that would be ignored."""
        chosen = {**stored, **given}
        settings = cls(**chosen)
        taken = _OPTIONS_OF[settings.model]
        for name in given:
            if name not in taken and any(name in options for options in _OPTIONS_OF.values()):
                raise UsageError(f"--model {settings.model} does not take {flag(name)}")
        if settings.preset is not None:
            settings = replace(settings, **settings.preset_values() | chosen)
        if settings.read_vocab and "min_count" not in chosen:
            settings = replace(settings, min_count=0)
        if settings.model == "hlbl" or settings.softmax:
            settings = replace(settings, hs=settings.hs or not settings.softmax, negative=given.get("negative", 0))
        settings._check_combination(given)
        return settings

    def preset_values(self) -> dict[str, Any]:
        """Give the preset's options, less those that the chosen objective cannot take."""
        if (self.preset, self.model) not in _PRESETS:
            raise UsageError(f"--preset must be fast or best, not {self.preset!r}")
        values = {"center": True} | _PRESETS[self.preset or "", self.model]
        if self.softmax or self.mpi:
            values.pop("positions", None)
        if not self.negative and not self.softmax:
            values.pop("vectors", None)
        return values

    def _check_combination(self, given: dict[str, Any]) -> None:
        conflicts = {
            "nothing would be learnt: give --negative above 0, --hs 1 or --softmax": not (
                self.negative or self.hs or self.softmax
            ),
            "--softmax replaces --negative and --hs": self.softmax and (self.negative or self.hs),
            "no two of --softmax, --positions and --mpi work together": self.softmax + self.positions + self.mpi > 1,
            "--negatives-per needs --negative above 0": "negatives_per" in given and not self.negative,
            f"--vectors {self.vectors} needs output vectors for words, and a tree has them for its nodes": (
                self.vectors != "input" and not (self.negative or self.softmax)
            ),
            "--checkpoint-every needs --checkpoint": "checkpoint_every" in given and not self.checkpoint,
        }
        for message, applies in conflicts.items():
            if applies:
                raise UsageError(message)


@dataclass(frozen=True, kw_only=True)
class RnnSettings(RunSettings):
    """The options of `w2v rnnlm train`."""

    valid: StrPath | None = None
    min_count: int = 1
    epochs: int = 10
    hidden: int = 100
    activation: Literal["sigmoid", "tanh"] = "sigmoid"
    softmax: Literal["classes", "full"] = "classes"
    bptt: int = 16
    dropout: float = 0.1
    carry_state: bool = False
    time_limit: float | None = None

    @property
    def rate(self) -> float:
        """The initial learning rate."""
        return self.alpha or 0.1
