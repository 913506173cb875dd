"""What a trained network is for: perplexity, scores of sentences, and sampling."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypedDict

import numpy as np

from w2v.arrays import Doubles, aligned_zeros
from w2v.corpus.text_reader import TextReader
from w2v.errors import UnknownWordError, UsageError
from w2v.files.paths import StrPath, shown
from w2v.files.reading import decode, read_blocks, split_lines, to_text
from w2v.models.rnn.network import UNKNOWN, Network, blas_products
from w2v.models.rnn.scoring import stream_logs, token_logs
from w2v.runtime.machine import parallel_map
from w2v.settings import UNKNOWN_PENALTY, TextSettings
from w2v.training.rnn import drops_markers, read_known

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


def _as_trained(network: Network, settings: TextSettings) -> TextSettings:
    return replace(settings, lowercase=network.settings["lowercase"], tokenize=network.settings["tokenize"])


def _reader(network: Network, settings: TextSettings) -> TextReader:
    return TextReader(_as_trained(network, settings), drop_markers=drops_markers(network.words))


def perplexity(network: Network, path: StrPath, settings: TextSettings) -> Perplexity:
    """Measure a text, read as the model's own corpus was."""
    ids, unknown = read_known(path, network.words, _as_trained(network, settings))
    scored = stream_logs(network, ids.blocks(1 << 16), settings.thread_count)
    total = sum(float(logs.sum(dtype=np.float64)) for _, logs in scored) / math.log(10)
    return Perplexity(perplexity=10 ** (-total / len(ids)), log10_probability=total, tokens=len(ids), unknown=unknown)


def _tokens(reader: TextReader, lines: Iterable[str], name: str) -> list[list[str]]:
    text = to_text(b"".join(reader.normalize(["\n".join(lines)], name)))
    return list(map(_WORD.findall, text.split("\n")))


def score_lines(
    network: Network, path: StrPath, settings: TextSettings, *, labelled: bool = False, penalty: float = UNKNOWN_PENALTY
) -> Iterator[list[ScoredLine]]:
    """Yield the scores of the lines as they arrive, each from a cleared state.

    An unknown word, or a literal <unk>, scores as <unk> less `penalty`. If `labelled`, a line starts with an ID.
    """
    if not 0 <= penalty < math.inf:
        raise UsageError(f"--unknown-penalty must be a number of at least 0, not {penalty}")
    index = {word: row for row, word in enumerate(network.words)}
    unknown, name, reader = index[UNKNOWN], shown(path), _reader(network, settings)

    def score(lines: list[str]) -> list[ScoredLine]:
        labels = [""] * len(lines)
        if labelled:
            labels = ["".join(_WORD.findall(line)[:1]) for line in lines]
            lines = [_WORD.sub("", line, count=1) for line in lines]
        sentences = [[*words, "</s>"] for words in _tokens(reader, lines, name)]
        ids = np.array([index.get(word, unknown) for words in sentences for word in words], np.int32)
        logs = token_logs(network, ids).astype(np.float64) / math.log(10) - penalty * (ids == unknown)
        starts = np.cumsum([0, *map(len, sentences[:-1])])
        unknowns = np.add.reduceat(ids == unknown, starts, dtype=np.int64).tolist()
        return list(map(ScoredLine, labels, sentences, np.split(logs, starts[1:]), unknowns))

    batches = split_lines(decode(read_blocks(path), name, settings.encoding), name)
    # A pipe's writer may be waiting for each answer, so nothing is read ahead of it.
    yield from map(score, batches) if path == "-" else parallel_map(score, batches, settings.thread_count)
    reader.report()


def _sample(scores: Doubles, temperature: float, random: np.random.Generator) -> int:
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


def generate(
    network: Network, *, prefix: str = "", temperature: float = 1.0, seed: int = 1, max_words: int = 200
) -> Iterator[list[str]]:
    """Yield sentences without end, each starting with `prefix`. Temperature 0 takes the likeliest word."""
    if not 0 <= temperature < math.inf:
        raise UsageError(f"--temperature must be a number of at least 0, not {temperature}")
    index = {word: row for row, word in enumerate(network.words)}
    (start,) = _tokens(_reader(network, TextSettings()), [prefix.replace("\n", " ")], "--prefix")
    for word in start:
        if word not in index:
            raise UnknownWordError(word)
    random, states = np.random.default_rng(seed), aligned_zeros(2, network.width).reshape(2, 1, -1)

    def feed(word: int) -> None:
        states[0] = states[1]
        words = np.array([[word]], np.int32)
        network.advance(words, network.weights["input"][words], states, blas_products)

    while True:
        for word_id in (0, *map(index.__getitem__, start)):
            feed(word_id)
        sentence = list(start)
        while len(sentence) < len(start) + max_words:
            if not (word_id := _sample(next_word_logs(network, states[1, 0].astype(np.float64)), temperature, random)):
                break
            sentence.append(network.words[word_id])
            feed(word_id)
        yield sentence
