"""Parsed corpora in the CoNLL-U format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from w2v.errors import W2VError
from w2v.files.paths import StrPath
from w2v.files.reading import read_lines

SAMPLE_LINES = 200


class Token(NamedTuple):
    """One word. `head` is the index of its head in the sentence, or -1; a missing field is "_"."""

    form: str
    lemma: str
    universal_tag: str
    tag: str
    features: str
    head: int
    relation: str


def sampled_lines(path: StrPath, encoding: str | None) -> tuple[list[str], Iterator[str]]:
    """Give enough of a file's first lines to tell its layout, and then all its lines."""
    lines = read_lines(path, encoding)
    first = list(islice(lines, SAMPLE_LINES))
    return first, chain(first, lines)


def is_conllu(first_lines: Iterable[str]) -> bool:
    """Tell from a file's first lines."""
    return any(re.match(r"1(\t[^\t]+){9}", line) for line in first_lines)


def read_sentences(lines: Iterable[str], name: str) -> Iterator[list[Token]]:
    """Yield each sentence's words, without multiword tokens and empty nodes."""
    sentence: list[Token] = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = line.rstrip().split("\t")
        if len(fields) != 10 or not re.fullmatch(r"[0-9]+([-.][0-9]+)?", fields[0]):
            raise W2VError(f"{name}: line {number}: expected the ten fields of CoNLL-U, not {line[:70]!r}")
        if fields[0] == "1" and sentence:
            yield sentence
            sentence = []
        if fields[0].isdigit():
            _, form, lemma, universal_tag, tag, features, head, relation, _, _ = fields
            parent = int(head) - 1 if head.isdecimal() else -1
            sentence.append(Token(form, lemma, universal_tag, tag, features, parent, relation))
    if sentence:
        yield sentence
