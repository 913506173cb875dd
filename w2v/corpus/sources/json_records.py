"""JSON Lines, a JSON array, or JSON values one after another."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from w2v.corpus.sources.delimited import bounded_lines
from w2v.corpus.sources.fields import MAX_RECORD, choose_field
from w2v.errors import W2VError
from w2v.files.decoding import decode

SAMPLE = 200  # records in which the fields are looked for
MAX_LISTED_DEPTH = 8  # of the nested keys that can be asked for

Numbered = tuple[int, Any]  # a record, after the line on which it starts
Keys = tuple[str, ...]

# Numbers stay as they are written. pandas and Python write a gap as NaN.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _name: None, strict=False)
_SPACE = re.compile(r"[ \t\n]*")


def _broken(name: str, line: int, error: Exception) -> W2VError:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "it is nested deeper than the limit"
    return W2VError(f"{name}: line {line:,}: a broken record: {cause}")


def _lines(blocks: Iterable[bytes], name: str) -> Iterator[Numbered]:
    for number, line in enumerate(bounded_lines(blocks, name), 1):
        try:
            if text := line.strip():
                record, end = _DECODER.raw_decode(text)
                if end < len(text):
                    raise json.JSONDecodeError("Extra data", text, end)
                yield number, record
        except (json.JSONDecodeError, RecursionError) as error:
            raise _broken(name, number, error) from None


class _Values:
    """JSON values from a text that is read only as far as they need."""

    def __init__(self, blocks: Iterable[bytes], name: str) -> None:
        self._texts, self._name = filter(None, decode(blocks, name)), name
        self._text, self._position, self._line = "", 0, 1

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_on(self) -> bool:
        """Double the text in hand, so that a long record is parsed only a few times. Tell whether there was more."""
        pieces = [self._text[self._position :]]
        length = had = len(pieces[0])
        while length <= 2 * had and had < MAX_RECORD and (text := next(self._texts, "")):
            pieces.append(text)
            length += len(text)
        self._text, self._position = "".join(pieces), 0
        return length > had

    def _next_character(self) -> str:
        while True:
            self._move(_SPACE.match(self._text, self._position).end())  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_on():
                return self._text[self._position : self._position + 1]

    def _take(self, characters: str) -> str:
        found = self._next_character()
        if not found or found not in characters:
            raise W2VError(f"{self._name}: line {self._line:,}: expected one of {characters} and not {found!r}")
        self._position += 1
        return found

    def _value(self) -> Numbered:
        self._next_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except (json.JSONDecodeError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError) and self._read_on():
                    continue
                if len(self._text) - self._position >= MAX_RECORD:
                    raise W2VError(
                        f"{self._name}: line {self._line:,}: a record is broken, or longer than the limit of "
                        f"{MAX_RECORD:,} characters"
                    ) from None
                raise _broken(self._name, self._line, error) from None
            line = self._line
            self._move(end)
            return line, value

    def __iter__(self) -> Iterator[Numbered]:
        if self._next_character() != "[":
            while self._next_character():
                yield self._value()
            return
        self._take("[")
        mark = self._take("]") if self._next_character() == "]" else ","
        while mark == ",":
            yield self._value()
            mark = self._take(",]")
        if self._next_character():
            raise W2VError(f"{self._name}: line {self._line:,}: the file goes on after its array; is it JSON Lines?")


def _keys_in(record: Any, above: Keys = ()) -> Iterator[Keys]:
    if isinstance(record, dict) and len(above) < MAX_LISTED_DEPTH:
        for key, value in record.items():
            yield from _keys_in(value, (*above, key))
    elif record is not None or above:
        yield above


def _nested(record: Any, keys: Keys, name: str, line: int) -> Any:
    for key in keys:
        if isinstance(record, dict):
            record = record.get(key)
        elif record is not None:
            raise W2VError(f"{name}: line {line:,}: expected an object with {key!r}, not {record!r:.40}")
    return record


def json_rows(blocks: Iterable[bytes], form: str, wanted: Sequence[str | int | None], name: str) -> Iterator[Numbered]:
    """Yield each record's line, and its wanted value, or a tuple of several. What is no object is its own field."""
    records = iter(_lines(blocks, name) if form == "jsonl" else _Values(blocks, name))
    sample = list(islice(records, SAMPLE))
    if not sample:
        return iter(())
    fields = list(dict.fromkeys(keys for _, record in sample for keys in _keys_in(record)))
    chosen = [fields[choose_field(field, list(map(".".join, fields)), name)] for field in wanted]
    records = chain(sample, records)
    if len(chosen) == 1:
        return ((line, _nested(record, chosen[0], name, line)) for line, record in records)
    return ((line, tuple(_nested(record, keys, name, line) for keys in chosen)) for line, record in records)
