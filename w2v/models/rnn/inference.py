"""What a trained network is for: perplexity, scores of sentences, and sampling."""

import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypedDict

import numpy as np

from w2v.arrays import Doubles, aligned_zeros, slabs
from w2v.corpus.corpus import Scan
from w2v.corpus.id_stream import IdStream
from w2v.corpus.rules import apply_rules, without_markers
from w2v.corpus.sources.listing import Listing
from w2v.corpus.sources.source import Source
from w2v.corpus.vocabulary import ids_of
from w2v.errors import UnknownWordError, W2VError
from w2v.files.decoding import to_bytes, to_text
from w2v.models.rnn.multipliers import BlasMultiplier
from w2v.models.rnn.network import UNKNOWN, Network
from w2v.models.rnn.scoring import BLOCK, stream_logs, token_logs
from w2v.runtime.threads import parallel_map
from w2v.settings import GenerateSettings, InferenceSettings, TextSettings

TASK_CHARACTERS = 1 << 17

_WORD = re.compile(r"[^ \t]+")


class Perplexity(TypedDict):
    """`tokens` counts one `</s>` a line, and the `unknown` words, which are scored as <unk>."""

    perplexity: float
    log10_probability: float
    tokens: int
    unknown: int


class ScoredLine(NamedTuple):
    """A line's tokens, ending in `</s>`, the log10 probability of each, and how many were scored as <unk>."""

    label: str
    tokens: list[str]
    logs: Doubles
    unknown: int


def drops_markers(words: Container[str]) -> bool:
    """Tell whether a model takes <s> and </s> for a line's bounds. One that has learnt <s> as a word needs it."""
    return "<s>" not in words


def read_known(text: Listing, words: list[str], settings: TextSettings) -> tuple[IdStream, int]:
    """Read a text in a model's ids, and count the tokens that became <unk>."""
    scan = Scan(text.name, settings, unknown=UNKNOWN, drop_markers=drops_markers(words))
    scan.read(text.sources)
    tokens = int(scan.table.counts[1:].sum())
    if not tokens:
        raise W2VError(f"{text.name}: the text holds no words")
    known = ids_of(scan.table, words)
    unknown = tokens - int(scan.table.counts[known[1:]].sum())
    return scan.with_words(known).ids, unknown


def _as_trained(network: Network, settings: TextSettings) -> TextSettings:
    return replace(settings, lowercase=network.settings["lowercase"], tokenize=network.settings["tokenize"])


def perplexity(network: Network, text: Listing, settings: InferenceSettings) -> Perplexity:
    """Measure a text, read as the model's own corpus was."""
    if settings.carry_state is not None:
        network = replace(network, settings=network.settings | {"carry_state": settings.carry_state})
    ids, unknown = read_known(text, network.words, _as_trained(network, settings))
    scored = stream_logs(network, ids.blocks(BLOCK), settings.thread_count)
    total = sum(float(logs.sum(dtype=np.float64)) for _, logs in scored) / math.log(10)
    return Perplexity(perplexity=10 ** (-total / len(ids)), log10_probability=total, tokens=len(ids), unknown=unknown)


def _tokens(network: Network, lines: Iterable[str]) -> list[list[str]]:
    """Split each line as the model's corpus was."""
    text = to_bytes("\n".join([*lines, ""]))
    if drops_markers(network.index):
        text = without_markers(text)
    text = apply_rules(text, lowercase=network.settings["lowercase"], tokenize=network.settings["tokenize"])
    return list(map(_WORD.findall, to_text(text).split("\n")[:-1]))


def _in_tasks(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    """Divide the batches, so that a small file too has work for several threads."""
    for lines in batches:
        mean_length = sum(map(len, lines)) // max(len(lines), 1) + 1
        yield from (lines[part] for part in slabs(len(lines), mean_length, TASK_CHARACTERS))


def score_lines(network: Network, source: Source, settings: InferenceSettings) -> Iterator[list[ScoredLine]]:
    """Yield the scores of the lines as they arrive, each from a cleared state.

    An unknown word, or a literal <unk>, scores as <unk> less the penalty.
    """
    unknown = network.index[UNKNOWN]

    def score(lines: list[str]) -> list[ScoredLine]:
        labels = [""] * len(lines)
        if settings.nbest:
            labels = ["".join(_WORD.findall(line)[:1]) for line in lines]
            lines = [_WORD.sub("", line, count=1) for line in lines]
        sentences = [[*words, "</s>"] for words in _tokens(network, lines)]
        ids = np.array([network.index.get(word, unknown) for words in sentences for word in words], np.int32)
        logs = token_logs(network, ids).astype(np.float64) / math.log(10) - settings.unknown_penalty * (ids == unknown)
        starts = np.cumsum([0, *map(len, sentences[:-1])])
        unknowns = np.add.reduceat(ids == unknown, starts, dtype=np.int64).tolist()
        return list(map(ScoredLine, labels, sentences, np.split(logs, starts[1:]), unknowns))

    batches = _in_tasks(source.lines(settings))
    yield from map(score, batches) if source.needs_caller else parallel_map(score, batches, settings.thread_count)


def _sample(scores: Doubles, temperature: float, random: np.random.Generator) -> int:
    """Draw from softmax(scores / temperature), by the Gumbel-max trick."""
    return int((scores + temperature * random.gumbel(size=len(scores))).argmax())


def next_word_logs(network: Network, state: Doubles) -> Doubles:
    """Give the log probability of every word, after a state."""
    classes = (network.weights["classes"] @ state.astype(np.float32)).astype(np.float64)
    logs = (classes - np.logaddexp.reduce(classes))[network.class_of]
    if len(classes) < len(logs):
        scores = (network.weights["output"] @ state.astype(np.float32)).astype(np.float64)
        scores -= np.maximum.reduceat(scores, network.bounds[:-1]).repeat(np.diff(network.bounds))
        logs += scores[network.row_of] - np.log(np.add.reduceat(np.exp(scores), network.bounds[:-1]))[network.class_of]
    return logs


def generate(network: Network, settings: GenerateSettings) -> Iterator[list[str]]:
    """Yield sentences that each start with the prefix. Temperature 0 takes the likeliest word."""
    index = network.index
    (start,) = _tokens(network, [settings.prefix.replace("\n", " ")])
    for word in start:
        if word not in index:
            raise UnknownWordError(word)
    random, states = np.random.default_rng(settings.seed), aligned_zeros(2, network.width).reshape(2, 1, -1)

    def feed(word: int) -> None:
        states[0] = states[1]
        words = np.array([[word]], np.int32)
        network.advance(words, network.weights["input"][words], states, BlasMultiplier())

    for _ in range(settings.n):
        for word_id in (0, *(index[word] for word in start)):
            feed(word_id)
        sentence = list(start)
        while len(sentence) < len(start) + settings.max_words:
            logs = next_word_logs(network, states[1, 0].astype(np.float64))
            word_id = _sample(logs, settings.temperature, random)
            if word_id == 0:
                break
            sentence.append(network.words[word_id])
            feed(word_id)
        yield sentence
