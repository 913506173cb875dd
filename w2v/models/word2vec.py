"""Skip-gram, CBOW and HLBL, on the compiled kernel.

HLBL (Mnih and Hinton 2008) is CBOW over the previous words, with a learnt weight vector for each
position, a tree to predict through, and a bias for each node. The bias is one more column, which is
1 in every prediction.
"""

import math
from collections.abc import Iterator

import numpy as np

from w2v.arrays import Doubles, Floats, Longs, aligned_zeros, padded
from w2v.corpus.corpus import Corpus
from w2v.kernels import core
from w2v.models._tables import alias_table, huffman_tree
from w2v.models.learner import Learner, Tally, Worker, uniform_matrix
from w2v.models.sampling import WindowSampler, noise_distribution
from w2v.models.staleness import MAX_COPIED_BYTES, MIN_WINDOWS, Staleness
from w2v.runtime.machine import require_memory
from w2v.settings import TrainSettings
from w2v.training.lockstep import in_lockstep
from w2v.training.schedule import Job

INITIAL_RANGE = 0.6  # over the root of the size; ten times the C tool's at size 100, which learns faster
# Near the sigmoid's steepest, 0.25. Half as much lets the ranks' changes diverge; 0.35 spoils skip-gram's vectors.
SLOPES = {"skipgram": 0.22, "cbow": 0.33}
TREE_LOAD = 3  # a turn in the tree stays near even odds, where the sigmoid is steep; noise is soon told apart
# Of the learning rate: position weights are updated by every window. CBOW's do best if they move slowly.
POSITION_RATES = {"hlbl": 0.01, "cbow": 0.0002}
CURVATURE = 0.25  # of one pair's loss along a row: the sigmoid's steepest slope, against a row of length 1
# The input vectors that meet a node share a direction of half that length. Held back more, the top nodes
# lag, and the common words grow to make up for it.
SKIPGRAM_TREE_CURVATURE = CURVATURE / 4
LONGEST_INTERVAL = 1 << 15  # tokens; by then, merging the copies costs next to nothing


def require_matrices(count: int, rows: int, settings: TrainSettings, extra: float = 0) -> None:
    """Refuse a model that does not fit. `extra` is any further bytes."""
    needed = 4 * rows * (count * padded(settings.size + 1) + settings.size * (settings.vectors in ("sum", "balanced")))
    require_memory(needed + extra, f"training {rows:,} words at --size {settings.size:,}")


def initial_vectors(rows: int, size: int, settings: TrainSettings) -> Floats:
    """Make the input matrix, with `size` columns of which the first --size are random."""
    random = np.random.default_rng(settings.seed)
    matrix = uniform_matrix(rows, size, INITIAL_RANGE / math.sqrt(settings.size), random)
    matrix[:, settings.size :] = 0
    return matrix


class Word2Vec(Learner):
    """The matrices and tables that the threads share."""

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        self.corpus, self.settings, self.rate = corpus, settings, settings.rate
        counts, hlbl = corpus.vocabulary.counts, settings.model == "hlbl"
        self.size = settings.size + hlbl
        weighted = settings.positions or hlbl
        self.sampler = WindowSampler(corpus, settings.sample, settings.window, fixed=hlbl, look_ahead=not hlbl)
        draws = (self.sampler.block + 2 * self.sampler.margin * (settings.negatives_per == "pair")) * settings.negative
        staleness = Staleness.bounded(
            run=len(corpus.ids) * settings.epochs,
            threads=settings.thread_count,
            shortest=MIN_WINDOWS / self.sampler.windows_per_token,
            longest=LONGEST_INTERVAL,
        )
        self.threads = staleness.threads
        n_matrices = 1 + bool(settings.negative) + settings.hs
        copies = 2 * (n_matrices + weighted) * MAX_COPIED_BYTES
        per_thread = copies + 12 * draws + 50 * self.sampler.margin + 400 * self.size
        extra = self.threads * per_thread + weighted * 8 * settings.window * padded(self.size)
        require_matrices(n_matrices, len(counts), settings, extra)

        # For each matrix, how often a token uses each row, and how many updates a use makes.
        centres, context = self.sampler.centres, self.sampler.mean_context
        updates = context if settings.model == "skipgram" else 1.0
        self._matrices = {"input": initial_vectors(len(counts), self.size, settings)}
        self.usage: dict[str, tuple[Doubles, float]] = {"input": (centres, updates)}
        self._samples: dict[tuple[str, int], Longs] = {}
        self.alias = self.offsets = self.paths = None
        targets = 0.0
        if settings.negative:
            noise = noise_distribution(counts)
            self.alias = alias_table(noise)
            self._add("output", centres + noise * centres.sum() * settings.negative, updates)
            targets += 1 + settings.negative
        if settings.hs:
            self.offsets, self.paths, node_counts = huffman_tree(counts)
            self._add("tree", node_counts * (centres.sum() / counts.sum()), updates)
            turns = float(np.diff(self.offsets) @ centres / centres.sum())
            targets += turns
        if weighted:
            self._add("positions", np.full(2 * settings.window + 1, centres.sum()), POSITION_RATES[settings.model])
            self._matrices["positions"][:, : settings.size] = 1

        self.tensors = {name: matrix[:, : self.size] for name, matrix in self._matrices.items()}
        self.untrained_loss = max(targets, 2) * math.log(2)
        operations = 6 * padded(self.size) * (updates * targets + context)
        self.block, self.blocks_per_job = self.sampler.size_jobs(operations, self.threads)
        self._plan_copies(staleness.interval, pairs_per_input=context * targets)

        self.loads = {name: uses * per_use * self.rate for name, (uses, per_use) in self.usage.items()}
        for name, (shares, _) in self.copies.items():
            self.loads[name][: len(shares)] *= shares
        if settings.hs:
            self.loads["tree"] *= TREE_LOAD
            self.loads["input"] *= 1 + (TREE_LOAD - 1) * turns / targets

    def _add(self, name: str, uses: Doubles, updates: float) -> None:
        self._matrices[name] = aligned_zeros(len(uses), self.size)
        self.usage[name] = (uses, updates)

    def _plan_copies(self, longest: float, pairs_per_input: float) -> None:
        """Make an interval of whole blocks or of a block's equal parts, and give each copied row its share."""
        self.parts_per_block = math.ceil(self.block / longest)
        self.parts_held = int(np.clip(longest // self.block, 1, self.blocks_per_job))
        staleness = Staleness(self.threads, self.block * self.parts_held / self.parts_per_block)
        self.copies = {}
        for name, (uses, updates) in self.usage.items():
            pairs = pairs_per_input if name == "input" else updates
            curvature = SKIPGRAM_TREE_CURVATURE if (self.settings.model, name) == ("skipgram", "tree") else CURVATURE
            self.copies[name] = staleness.copies(uses, pairs * self.rate * curvature, self._matrices[name][0].nbytes)

    def rows(self) -> dict[str, core.Rows]:
        """Make one thread's view of each matrix."""
        return {name: core.Rows(matrix, *self.copies[name]) for name, matrix in self._matrices.items()}

    def _sample(self, name: str, count: int) -> Floats:
        """Pick a matrix's rows in proportion to their use."""
        if (name, count) not in self._samples:
            uses = np.cumsum(self.usage[name][0])
            self._samples[name, count] = np.searchsorted(uses, (np.arange(count) + 0.5) * uses[-1] / count)
        return self.tensors[name][self._samples[name, count]]

    def curvature(self, sample: int) -> tuple[Floats, dict[str, float]]:
        """A score's second derivative along one row is the sigmoid's slope times the other row's outer product.

        Both sides get the mean of the two. If one were held back more along an axis, the other would
        grow there in its place, which steepens the first, and so on without end.
        """
        inputs = self._sample("input", sample)
        if self.settings.model == "cbow":  # an average keeps the mean and loses variance
            mean = inputs.mean(axis=0)
            inputs = mean + (inputs - mean) / math.sqrt(self.sampler.mean_context)
        windows = self.sampler.windows_per_token
        met = {name: float(uses.sum() / windows) for name, (uses, _) in self.usage.items() if name != "input"}
        targets = sum(met.values())
        outputs = [self._sample(name, sample) * math.sqrt(count / targets) for name, count in met.items()]
        rows = np.vstack([inputs, *outputs])
        rows *= math.sqrt(SLOPES[self.settings.model] / (2 * sample))
        return rows, dict.fromkeys(met, 1.0) | {"input": targets}

    def worker(self) -> "KernelWorker":
        return KernelWorker(self)


class KernelWorker(Worker):
    """One thread's instance of the kernel."""

    def __init__(self, model: Word2Vec) -> None:
        settings = model.settings
        self._rate, self._parts_per_block = np.float32(model.rate), model.parts_per_block
        self.rows = rows = model.rows()
        reuse = settings.negatives_per == "window"
        self.targets = core.Targets(
            rows.get("output"), model.alias, settings.negative, reuse, rows.get("tree"), model.offsets, model.paths
        )
        self._trainer = core.Trainer(
            model.sampler.planner(),
            rows["input"],
            self.targets,
            model.size,
            settings.model == "skipgram",
            rows.get("positions"),
            POSITION_RATES.get(settings.model, 0),
            np.arange(model.size) >= settings.size,
            model.parts_per_block,
            model.parts_held,
        )

    def train(self, job: Job) -> Iterator[Tally]:
        rates, n_parts = job.remaining * self._rate, len(job.starts) * self._parts_per_block
        turn = 1 if in_lockstep() else n_parts  # a thread has no cause to come back to Python sooner
        for first in range(0, n_parts, turn):
            yield Tally(*self._trainer.train(job.starts, rates, job.seed, first, first + turn))
        self._trainer.finish()
