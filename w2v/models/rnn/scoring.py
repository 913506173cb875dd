"""The probability of each token of a text. A line's score does not depend on the lines around it."""

from collections.abc import Iterable, Iterator

import numpy as np

from w2v.arrays import Floats, Ids, aligned_zeros
from w2v.corpus.id_stream import whole_lines
from w2v.models.rnn.multipliers import SteadyMultiplier
from w2v.models.rnn.network import Network
from w2v.runtime.threads import parallel_map

BLOCK = 1 << 16  # tokens for a thread to score at a time
STREAMS = 16  # of lines, scored side by side
BATCH_SCORES = 1 << 22  # class scores in memory at a time
BATCH_TOKENS = 2048


def _stream_bounds(ids: Ids, streams: int) -> Ids:
    """Cut at line ends into streams of about equal length."""
    starts = np.append(np.flatnonzero(ids[:-1] == 0) + 1, len(ids))
    cuts = starts[np.searchsorted(starts, np.arange(1, streams + 1) * len(ids) // streams)]
    return np.unique(np.append(0, cuts)).astype(np.int32)


def token_logs(network: Network, ids: Ids, state: Floats | None = None, previous: int = 0) -> Floats:
    """Give the natural log of each id's probability.

    Without `state`, the ids are whole lines, which are scored side by side from a cleared state.
    With it they are one stream that follows the word `previous`, and `state` moves on.
    """
    bounds = _stream_bounds(ids, STREAMS if state is None else 1)
    order = np.argsort(-np.diff(bounds), kind="stable")  # longest first, so that those still running are a prefix
    starts, ends = bounds[:-1][order], bounds[1:][order]
    current = aligned_zeros(len(starts), network.width) if state is None else state
    inputs, logs = np.append(np.int32(previous), ids), np.empty(len(ids), np.float32)
    n_classes, layer, multiplier = len(network.weights["classes"]), network.class_layer(), SteadyMultiplier()
    batch = max(len(starts), min(BATCH_TOKENS, BATCH_SCORES // n_classes, len(ids) * len(starts)))
    scores, memory = aligned_zeros(batch, n_classes), aligned_zeros(batch + len(starts), network.width)
    while running := int((starts < ends).sum()):
        steps = min(batch // running, int(ends[0] - starts[0]))
        places = starts[:running] + np.arange(steps)[:, None]
        words = inputs[np.minimum(places, len(ids))]
        states = memory[: (steps + 1) * running].reshape(steps + 1, running, -1)
        states[0] = current[:running]
        network.advance(words, network.weights["input"][words], states, multiplier, cleared=state is None)
        current[:running] = states[-1]
        real = places < ends[:running]
        outputs = states[1:].reshape(-1, network.width) if real.all() else states[1:][real]
        targets = ids[places[real]]
        found = network.class_logs(outputs, targets, scores[: len(targets)], multiplier)
        layer.run(outputs, network.class_of[targets], network.row_of[targets], found)
        logs[places[real]] = found
        starts = starts + steps
    return logs


def stream_logs(network: Network, blocks: Iterable[Ids], threads: int) -> Iterator[tuple[Ids, Floats]]:
    """Yield a text's ids with their log probabilities, by the model's own rule for the state."""
    if not network.settings["carry_state"]:
        yield from parallel_map(lambda ids: (ids, token_logs(network, ids)), whole_lines(blocks), threads)
        return
    state, previous = aligned_zeros(1, network.width), 0
    for ids in filter(len, blocks):
        yield ids, token_logs(network, ids, state, previous)
        previous = int(ids[-1])
