"""Building a syntactic analogy set from tagged English text, as Mikolov, Yih and Zweig (2013) did."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from w2v.corpus.sources.listing import Listing
from w2v.errors import UsageError, W2VError, missing_extra, warn
from w2v.files.conllu import Token, is_conllu, read_sentences, sampled_lines
from w2v.files.decoding import to_bytes
from w2v.files.paths import StrPath, check_suffix, shown
from w2v.files.writing import check_outputs, write_output
from w2v.settings import QuestionsSettings

WORDS = 100  # the most frequent, for each pairing
QUESTIONS = 1000  # for each pairing, half in each order

PAIRINGS = (
    *(("JJ", "JJR"), ("JJ", "JJS"), ("JJR", "JJS")),
    *(("NN", "NNS"), ("NN", "NNPOS")),
    *(("VB", "VBD"), ("VB", "VBZ"), ("VBD", "VBZ")),
)
_PARTS_OF_SPEECH = {"JJ": "ADJ", "NN": "NOUN", "VB": "VERB"}
# The Penn tag that a universal tag and its features amount to.
_PENN_TAGS = {
    "JJR": ("ADJ", "Degree=Cmp"),
    "JJS": ("ADJ", "Degree=Sup"),
    "JJ": ("ADJ",),
    "NNS": ("NOUN", "Number=Plur"),
    "NN": ("NOUN",),
    "VB": ("VERB", "VerbForm=Inf"),
    "VBD": ("VERB", "Tense=Past", "VerbForm=Fin"),
    "VBZ": ("VERB", "Tense=Pres", "Person=3", "Number=Sing"),
}

Tagged = tuple[str, str, str]  # word, Penn tag, lemma or ""


def _from_conllu(token: Token, has_penn_tags: bool) -> Tagged:
    traits = {token.universal_tag, *token.features.split("|")}
    tag = token.tag
    if tag == "_" or not has_penn_tags:
        tag = next((penn for penn, needed in _PENN_TAGS.items() if traits.issuperset(needed)), "")
        tag = "POS" if token.universal_tag == "PART" else tag
    return token.form, "" if {"Typo=Yes", "Abbr=Yes"} & traits else tag, token.lemma.strip("_").lower()


def _read_tagged(path: StrPath, encoding: str | None) -> Iterator[Tagged]:
    first, lines = sampled_lines(path, encoding)
    if is_conllu(first):
        # A treebank may have tags of its own, and some are spelt like Penn's with another meaning.
        has_penn_tags = any(re.search(r"\t(NOUN\tNNS?|_\t(NNS?|JJ|VB))\t", line) for line in first)
        for sentence in read_sentences(lines, shown(path)):
            yield from (_from_conllu(token, has_penn_tags) for token in sentence)
        return
    tokens = [token for line in first for token in line.split()]
    slashed = 2 * sum("/" in token for token in tokens) > len(tokens)
    for number, line in enumerate(lines, 1):
        fields = line.rstrip().split("\t") if "\t" in line.strip() and not slashed else line.split()
        pairs = [field.rpartition("/")[::2] for field in fields] if slashed else [fields] * bool(fields)
        if not all(len(pair) == 2 and all(pair) for pair in pairs):
            expected = "word/TAG" if slashed else "a word and its tag"
            raise W2VError(f"{shown(path)}: line {number}: expected {expected}, not {line[:70]!r}")
        yield from ((word, tag.strip(), "") for word, tag in pairs)


def _count_forms(tokens: Iterable[Tagged]) -> Counter[Tagged]:
    """Count the words of the tags in use; a singular noun and the 's after it also count as NNPOS."""
    counts: Counter[Tagged] = Counter()
    before = ("", "", "")
    for word, tag, lemma in tokens:
        word = word.lower()
        if tag == "POS" and word in ("'s", "\u2019s") and before[1] == "NN":
            counts[before[0] + "'s", "NNPOS", before[0]] += 1
        before = (word, tag if word.isalpha() and len(word) > 1 else "", lemma)
        if before[1] in _PENN_TAGS:
            counts[before] += 1
    return counts


def _lemma(word: str, tag: str, given: str) -> str | None:
    """Give the base form: the corpus's, or the dictionary's if that inflects back to the word."""
    if tag in _PARTS_OF_SPEECH:  # a base form's
        return word if given in ("", word) else None
    if given:
        return given
    try:
        from lemminflect import getAllInflections, getAllLemmas
    except ImportError:
        raise missing_extra("tagged text without lemmas", "questions") from None
    part = _PARTS_OF_SPEECH[tag[:2]]
    lemmas = getAllLemmas(word, part).get(part, ())
    return next((lemma for lemma in lemmas if word in getAllInflections(lemma, part).get(tag, ())), None)


def inflected_pairs(counts: Counter[Tagged]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """For each pairing, give the commonest words whose two forms both occur and differ."""
    forms: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for (word, tag, given), count in counts.items():
        if (lemma := _lemma(word, tag, given)) and (word != lemma or tag in _PARTS_OF_SPEECH):
            forms[tag][lemma][word] += count
    pairs = {}
    for first, second in PAIRINGS:
        ranked = []
        for lemma in forms[first].keys() & forms[second].keys():
            (a, a_count), (b, b_count) = (forms[tag][lemma].most_common(1)[0] for tag in (first, second))
            if a != b:
                ranked.append((-min(a_count, b_count), a, b))
        pairs[first, second] = list(dict.fromkeys((a, b) for _, a, b in sorted(ranked)))[:WORDS]
    return pairs


def _questions(pairs: list[tuple[str, str]], generator: random.Random) -> list[str]:
    """Match each pair with others in turn, so that all are asked about equally often."""
    partners = [[other for other in pairs if not {*other} & {*pair}] for pair in pairs]
    for others in partners:
        generator.shuffle(others)
    matches = (
        (*pair, *others[turn])
        for turn in range(len(pairs))
        for pair, others in zip(pairs, partners, strict=True)
        if turn < len(others)
    )
    return [line for a, b, c, d in islice(matches, QUESTIONS // 2) for line in (f"{a} {b} {c} {d}", f"{b} {a} {d} {c}")]


def build_questions(tagged: Listing, settings: QuestionsSettings) -> dict[str, list[str]]:
    """Give each section's questions, and write them in Google's layout if there is an output."""
    if not tagged.files:
        raise UsageError("questions are made from files of tagged text")
    check_suffix(settings.output, "lines of four words")
    check_outputs([settings.output], tagged.inputs)
    counts = _count_forms(chain.from_iterable(_read_tagged(path, settings.encoding) for path in tagged.files))
    generator = random.Random(settings.seed)
    sections = {"_".join(tags): _questions(pairs, generator) for tags, pairs in inflected_pairs(counts).items()}
    if not any(sections.values()):
        raise W2VError(f"{tagged.name}: no two words occur in two forms with Penn tags such as JJ, NNS and VBD")
    if short := [f"{name} ({len(lines)})" for name, lines in sections.items() if len(lines) < QUESTIONS]:
        warn(f"too few inflected words for {QUESTIONS:,} questions in {', '.join(short)}")
    if settings.output:
        with write_output(settings.output) as stream:
            for name, lines in sections.items():
                stream.write(to_bytes("\n".join([f": {name}", *lines, ""])) if lines else b"")
    return sections
