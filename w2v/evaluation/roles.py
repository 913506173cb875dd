"""Counting the nouns that fill verbs' roles in plain English, from the order of the words.

Only phrases that start with a determiner are used, since "the" shows that "report" is no verb:

    the old judge has read the report      subject, object and amod
    the report was read by the judge       object and subject
    gave the report to the judge           object and recipient

Most matches are right, which is enough to find a role's commonest fillers.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from enum import IntFlag, auto
from importlib.util import find_spec

import numpy as np

from w2v.arrays import Flags, Ids, Longs
from w2v.corpus.corpus import Scan
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import ids_of, select
from w2v.errors import missing_extra
from w2v.runtime.threads import parallel_map
from w2v.settings import TextSettings

Triple = tuple[str, str, str]  # head, role, filler

DICTIONARY_WORDS = 100_000  # of the corpus's commonest, which are looked up
OTHER_WORD = "<unk>"  # stands for the rest
LONGEST_PHRASE = 4  # words after the determiner
MOST_AUXILIARIES = 3  # between a subject and its verb
MARGIN = 2 * (LONGEST_PHRASE + MOST_AUXILIARIES + 2)  # tokens that a pattern may look past a block's ends
BLOCK = 1 << 21


class Kind(IntFlag):
    """What a word can be."""

    NOUN = auto()
    VERB = auto()
    ADJECTIVE = auto()
    PARTICIPLE = auto()  # a past one
    DETERMINER = auto()
    AUXILIARY = auto()  # or an adverb that stands where one does
    BE = auto()
    PREPOSITION = auto()
    BY = auto()
    TO = auto()


_FUNCTION_WORDS = {
    Kind.DETERMINER: "the a an my your his its our their this these those every each another",
    Kind.AUXILIARY: "has have had do does did will would shall should can could may might must "
    "not never also then often always just already who",
    Kind.AUXILIARY | Kind.BE: "be am is are was were been being",
    Kind.PREPOSITION: "of in on at for from with into upon over under about through between against among without",
    Kind.PREPOSITION | Kind.BY: "by",
    Kind.PREPOSITION | Kind.TO: "to",
    Kind(0): "i you he she it we they me him her us them that which what and or but as if so than there one "
    "up down out off back away all more now here when while",
}
_PARTS_OF_SPEECH = {Kind.NOUN: "NOUN", Kind.VERB: "VERB", Kind.ADJECTIVE: "ADJ"}


class _Dictionary:
    """For each word's id: its `kinds`, and its lemma as each part of speech, as a place in `spellings`."""

    def __init__(self, words: list[str]) -> None:
        from lemminflect import getAllInflections, getAllLemmas

        function_words = {word: kind for kind, listed in _FUNCTION_WORDS.items() for word in listed.split()}
        self.kinds = np.array([function_words.get(word, 0) for word in words], np.int16)
        self.lemmas = {kind: np.zeros(len(words), np.int64) for kind in _PARTS_OF_SPEECH}
        places = {"": 0}
        for word_id, word in enumerate(words):
            found = {} if word in function_words else getAllLemmas(word)
            for kind, part in _PARTS_OF_SPEECH.items():
                if part in found:
                    self.kinds[word_id] |= kind
                    self.lemmas[kind][word_id] = places.setdefault(found[part][0], len(places))
            if "VERB" in found:
                forms = getAllInflections(found["VERB"][0], "VERB")
                self.kinds[word_id] |= Kind.PARTICIPLE * (word in forms.get("VBN", forms.get("VBD", ())))
        self.spellings = list(places)


class _Passage:
    """A run of text. Its methods take and give places in it."""

    def __init__(self, ids: Ids, dictionary: _Dictionary) -> None:
        self._ids, self._dictionary = np.pad(ids, MARGIN), dictionary
        self._kinds = dictionary.kinds[self._ids]

    def _can_be(self, kind: Kind, places: Longs) -> Flags:
        return np.bitwise_and(self._kinds[places], kind.value).astype(bool)

    def _lemmas(self, kind: Kind, places: Longs) -> Longs:
        return self._dictionary.lemmas[kind][self._ids[places]]

    def _phrase_ends(self, starts: Longs) -> Longs:
        """An adjective leads on to any noun or adjective, and a noun only to a noun that is no verb."""
        ends = starts + 1
        for _ in range(LONGEST_PHRASE - 1):
            modifies = self._can_be(Kind.ADJECTIVE, ends) & self._can_be(Kind.NOUN | Kind.ADJECTIVE, ends + 1)
            compounds = self._can_be(Kind.NOUN, ends) & (self._kinds[ends + 1] == Kind.NOUN)
            ends += modifies | compounds
        return ends

    def _past_auxiliaries(self, places: Longs, step: int) -> tuple[Longs, Flags]:
        """Go on in one direction to the first word that is no auxiliary, and tell whether one was a form of "be"."""
        has_be = np.zeros(len(places), bool)
        for _ in range(MOST_AUXILIARIES):
            has_be |= self._can_be(Kind.BE, places)
            places = places + step * self._can_be(Kind.AUXILIARY, places)
        return places, has_be

    def _is_active_verb(self, places: Longs) -> Flags:
        is_passive = self._can_be(Kind.PARTICIPLE, places) & self._past_auxiliaries(places - 1, -1)[1]
        return self._can_be(Kind.VERB, places) & ~is_passive & ~self._can_be(Kind.DETERMINER, places - 1)

    def _roles(self, starts: Longs, nouns: Longs) -> Iterator[tuple[str, Flags, Longs]]:
        """For each pattern, give the role, the phrases that match, and where each phrase's verb would be."""
        is_object = self._is_active_verb(starts - 1)
        yield "object", is_object, starts - 1
        yield "subject", self._can_be(Kind.BY, starts - 1) & self._can_be(Kind.PARTICIPLE, starts - 2), starts - 2

        follows_object = np.append(False, is_object[:-1] & (nouns[:-1] + 2 == starts[1:]))[: len(starts)]
        yield "recipient", follows_object & self._can_be(Kind.TO, starts - 1), np.roll(starts, 1) - 1

        verbs, after_be = self._past_auxiliaries(nouns + 1, 1)
        opens_clause = self._can_be(Kind.VERB, verbs) & ~self._can_be(Kind.PREPOSITION, starts - 1)
        is_passive = self._can_be(Kind.PARTICIPLE, verbs) & (after_be | self._can_be(Kind.BY, verbs + 1))
        yield "object", opens_clause & is_passive, verbs
        yield "subject", opens_clause & ~is_passive, verbs

    def matches(self) -> Iterator[tuple[str, Longs, Longs]]:
        """Yield roles, with the lemmas of their heads and of their fillers."""
        starts = np.flatnonzero(self._kinds == Kind.DETERMINER)
        nouns = self._phrase_ends(starts)
        starts, nouns = starts[self._can_be(Kind.NOUN, nouns)], nouns[self._can_be(Kind.NOUN, nouns)]
        noun_lemmas, adjectives = self._lemmas(Kind.NOUN, nouns), self._lemmas(Kind.ADJECTIVE, nouns - 1)
        yield "amod", noun_lemmas, adjectives
        for role, matched, verbs in self._roles(starts, nouns):
            heads = self._lemmas(Kind.VERB, verbs[matched])
            yield role, heads, noun_lemmas[matched]
            yield f"{role}_amod", heads, adjectives[matched]


def count_roles(corpus: Listing, heads: Collection[str], encoding: str | None = None) -> Counter[Triple]:
    """Count the fillers of these heads' roles. Those of all other heads are counted under the head ""."""
    if not find_spec("lemminflect"):
        raise missing_extra("--prototypes-from", "questions")
    settings = TextSettings(lowercase=True, tokenize=True, paragraphs=True, encoding=encoding)
    scan = Scan(corpus.name, settings, unknown=OTHER_WORD).read(corpus.sources)
    if not scan.table.counts[1:].any():
        return Counter()
    text = scan.with_words(select(scan.table, 0, DICTIONARY_WORDS, corpus.name, also=ids_of(scan.table, [OTHER_WORD])))
    dictionary = _Dictionary(text.vocabulary.words)
    spellings = dictionary.spellings
    is_wanted = np.array([spelling in heads for spelling in spellings])

    def count(ids: Ids) -> Counter[Triple]:
        counts: Counter[Triple] = Counter()
        for role, found, fillers in _Passage(ids, dictionary).matches():
            keys = (np.where(is_wanted[found], found, 0) * len(spellings) + fillers)[fillers > 0]  # one for each pair
            for key, times in zip(*(part.tolist() for part in np.unique(keys, return_counts=True)), strict=True):
                head, filler = divmod(key, len(spellings))
                counts[spellings[head], role, spellings[filler]] += times
        return counts

    total: Counter[Triple] = Counter()
    for counts in parallel_map(count, text.ids.blocks(BLOCK), settings.thread_count):
        total.update(counts)
    return total
