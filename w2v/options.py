"""Declaring an option once, for the command line, its help, the Python API and the checks.

An option is a field of a settings class in w2v/settings.py. Its annotation gives its type.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args, get_origin

from w2v.errors import KEYWORDS, UnknownKeywordError, UsageError

ABOVE_ZERO = math.ulp(0)

_FLAGS = {keyword: flag for flag, keyword in KEYWORDS.items()}
_GENSIM_KEYWORDS = {
    "vector_size": "size",
    "workers": "threads",
    "iter": "epochs",
    "sg": "model",
    "cbow": "model",
    "max_final_vocab": "max_vocab",
    "topn": "n",
}


class Option(NamedTuple):
    """All that is known of an option besides its name, its type and its default."""

    help: str
    within: tuple[float, float] | None = None  # inclusive; whole numbers if the lower bound is one
    or_word: str | None = None  # that may stand in the place of such a number
    choices: Collection[str] = ()  # where the type is not a Literal
    trait: str | None = None  # only the models that have it in w2v/registry.py take the option
    shapes_weights: bool = False  # so it is stored, and a run cannot resume with another value
    spellings: str = ""  # further ones, such as the C tool's
    metavar: str | None = None
    default_text: str | None = None  # for the help, where the default is worked out later


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a field as an option. `details` are those of `Option`."""
    return field(default=default, metadata={"option": Option(help, **details)})


def as_in(settings: type, name: str, default: Any, **changes: Any) -> Any:
    """Declare a field as another class's option, with a default of its own."""
    declared = next(details for own, details in options_of(settings) if own.name == name)
    return field(default=default, metadata={"option": declared._replace(**changes)})


def options_of(settings: Any) -> Iterator[tuple[Field[Any], Option]]:
    """Yield the options of a settings class."""
    return ((own, own.metadata["option"]) for own in fields(settings) if own.metadata)


def flag(name: str) -> str:
    """Spell an option for the command line."""
    return _FLAGS.get(name) or ("-" if len(name) == 1 else "--") + name.replace("_", "-")


def choices_of(own: Field[Any], details: Option) -> list[str]:
    """Give the values that an option may have, if they can be listed."""
    if details.or_word:
        return []
    literals = [kind for kind in (own.type, *get_args(own.type)) if get_origin(kind) is Literal]
    return list(get_args(literals[0]) if literals else details.choices)


def check_keywords(names: Iterable[str], known: Collection[str]) -> None:
    """Refuse a keyword that is not known, and suggest the one that was meant."""
    for name in names:
        if name not in known:
            from difflib import get_close_matches

            meant = [*get_close_matches(_GENSIM_KEYWORDS.get(name, name), known, 1)]
            raise UnknownKeywordError(f"no such keyword {name!r}" + "".join(f"; did you mean {m!r}?" for m in meant))


def _check_number(name: str, value: Any, low: float, high: float) -> None:
    is_whole = isinstance(low, int)
    if not (isinstance(value, Integral if is_whole else Real) and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if is_whole else "a number"
        lowest = "above 0" if low == ABOVE_ZERO else f"at least {low:g}"
        raise UsageError(f"{flag(name)} must be {kind} {lowest} and at most {high:g}, not {value!r}")


@dataclass(frozen=True, eq=False, repr=False)
class Settings:
    """A set of options, each of which is checked against its declaration."""

    def __post_init__(self) -> None:
        for own, details in options_of(self):
            value, choices = getattr(self, own.name), choices_of(own, details)
            if (value is None and own.default is None) or (isinstance(value, str) and value == details.or_word):
                continue
            if details.within:
                for number in value if isinstance(value, list | tuple) and isinstance(own.default, tuple) else [value]:
                    _check_number(own.name, number, *details.within)
            if choices and value not in choices:
                raise UsageError(f"{flag(own.name)} must be one of {', '.join(choices)}, not {value!r}")
