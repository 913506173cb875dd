"""The typical fillers of a verb's roles, from counts or from a corpus. Ratings play no part."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from w2v.arrays import Flags, Floats, unit
from w2v.corpus.sources.listing import Listing
from w2v.errors import W2VError
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.roles import Triple, count_roles
from w2v.files.conllu import Token, is_conllu, read_sentences, sampled_lines
from w2v.files.paths import Paths, StrPath, shown
from w2v.files.tables import TextFile, to_number

FILLERS = 20  # in a prototype, as in Baroni et al. 2014
MAX_ROWS = 20_000_000  # of counts

_ROLE_NAMES = {
    "subject": "a0 arg0 agent subj sbj nsubj sbj_tr sbj_intr obl:agent",
    "object": "a1 arg1 patient obj dobj nsubj:pass nsubjpass",
    "recipient": "a2 arg2 iobj",
    "amod": "amod",
    "subject_amod": "nsubj_amod",
    "object_amod": "dobj_amod obj_amod",
}
ROLES = {alias: role for role, aliases in _ROLE_NAMES.items() for alias in [role, *aliases.split()]}


def role_in_name(file_name: str) -> str:
    """Find the relation that a file is named after, as in dobj_annotation.txt."""
    match = re.search(r"(?<![a-z])((nsubj|dobj)(_amod)?|amod)(?![a-z])", file_name.lower())
    return match[0] if match else ""


def _triples(sentence: list[Token]) -> Iterator[Triple]:
    def lemma(token: Token) -> str:
        return (token.form if token.lemma == "_" else token.lemma).lower()

    def governor(token: Token) -> tuple[Token, str] | None:
        """Give the verb and the role, if the token is a noun that fills one."""
        role = ROLES.get(token.relation, "amod")
        if role != "amod" and token.universal_tag in ("NOUN", "PROPN", "_") and 0 <= token.head < len(sentence):
            return (sentence[token.head], role) if sentence[token.head].universal_tag in ("VERB", "_") else None
        return None

    for token in sentence:
        if found := governor(token):
            yield lemma(found[0]), found[1], lemma(token)
        elif token.relation == "amod" and 0 <= token.head < len(sentence):
            yield lemma(sentence[token.head]), "amod", lemma(token)
            if found := governor(sentence[token.head]):
                yield lemma(found[0]), found[1] + "_amod", lemma(token)


def _read_counts(file: TextFile) -> dict[Triple, float]:
    counts: dict[Triple, float] = defaultdict(float)
    for number, row in enumerate(file.rows(next(file.delimiters(), " "))):
        count = to_number(row.cells[3]) if len(row.cells) == 4 else None
        if count is None or count < 0:
            if not counts and number < 3 and not any(cell.lower() in ROLES for cell in row.cells):
                continue  # a title or a header
            raise file.malformed(row, "a verb, a role, a noun and a count (--prototypes-from takes plain text)")
        verb, role, noun = (cell.lower() for cell in row.cells[:3])
        if role not in ROLES and noun in ROLES:  # the order of the rated sets: verb, noun, role
            role, noun = noun, role
        counts[verb, ROLES.get(role, role), noun] += count
    return counts


class Prototypes:
    """Each head and role's fillers, by falling local mutual information: count * log(count / expected)."""

    def __init__(self, counts: Iterable[tuple[Triple, float]]) -> None:
        triples = [(triple, count) for triple, count in counts if count]
        sums: dict[tuple[str, ...], float] = defaultdict(float)
        for (head, role, filler), count in triples:
            for key in ((role,), (role, head, ""), (role, "", filler)):
                sums[key] += count
        scored = defaultdict(list)
        for (head, role, filler), count in triples:
            expected = sums[role, head, ""] * sums[role, "", filler] / sums[(role,)]
            scored[head, role].append((-count * math.log(count / expected), -count, filler))
        self.fillers = {slot: [filler for *_, filler in sorted(found)] for slot, found in scored.items()}

    @classmethod
    def read(cls, path: StrPath, encoding: str | None = None) -> "Prototypes":
        """Read rows of verb, role, noun and count, or CoNLL-U."""
        first, lines = sampled_lines(path, encoding)
        if is_conllu(first):
            sentences = read_sentences(lines, shown(path))
            return cls(Counter(chain.from_iterable(map(_triples, sentences))).items())._checked(shown(path))
        return cls(_read_counts(TextFile.of(shown(path), lines, MAX_ROWS)).items())._checked(shown(path))

    @classmethod
    def from_text(cls, corpus: Paths, heads: Collection[str], encoding: str | None = None) -> "Prototypes":
        """Find those of some heads in plain English."""
        listing = Listing.of(corpus)
        return cls(count_roles(listing, heads, encoding).items())._checked(listing.name)

    def _checked(self, name: str) -> "Prototypes":
        if not self.fillers:
            raise W2VError(f"{name}: no verb has a noun in any role")
        return self

    def vectors(self, lexicon: Lexicon, slots: Sequence[tuple[str, str]]) -> tuple[Floats, Flags]:
        """Give the unit mean of the 20 best known fillers of each head and role, and whether there are any."""
        numbers = {slot: number for number, slot in enumerate(dict.fromkeys(slots))}
        means = np.zeros((len(numbers), lexicon.vectors.matrix.shape[1]), np.float32)
        known = np.zeros(len(numbers), bool)
        for (head, role), number in numbers.items():
            rows = lexicon.rows(
                self.fillers.get((head.lower(), ROLES.get(role.lower(), role.lower())), []), trained=True
            )
            if len(rows := rows[rows >= 0][:FILLERS]):
                means[number], known[number] = lexicon.vectors.matrix[rows].mean(axis=0), True
        order = [numbers[slot] for slot in slots]
        return unit(means)[order], known[order]
