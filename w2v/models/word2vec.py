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
from w2v.kernels._tables import alias_table, huffman_tree
from w2v.models.learner import OPERATIONS_PER_NUMBER, Job, Learner, Tally, Worker
from w2v.models.matrices import initial_vectors, require_matrices
from w2v.models.sampling import BLOCK, WindowSampler, noise_distribution
from w2v.models.staleness import MAX_COPIED_BYTES, MIN_WINDOWS, Staleness, in_lockstep
from w2v.settings import TrainSettings

# Of the learning rate: position weights are updated by every window. CBOW's do best if they move slowly.
POSITION_RATES = {"hlbl": 0.01, "cbow": 0.0002}
CURVATURE = 0.25  # of one pair's loss along a row: the sigmoid's steepest slope, against a row of length 1
# Where rows are held back more than their curvature needs, the other side grows to make up for it, and the
# vectors suffer. Skip-gram's outputs meet single input vectors, whose common direction is half as long.
SKIPGRAM_OUTPUT_CURVATURE = CURVATURE / 4
# Past the default 6 context words and 6 targets, CBOW's inputs get no steeper: further noise is soon told
# apart, and each word is a smaller part of the mean.
CBOW_MOST_PAIRS = 36
LONGEST_INTERVAL = 1 << 15  # tokens; by then, merging the copies costs next to nothing
# A thread's buffers, rounded up, for the check on memory.
BYTES_PER_DRAW = 12  # a noise word's id and its row's address
BYTES_PER_MARGIN_TOKEN = 50
SCRATCH_BYTES_PER_NUMBER = 400


class Word2Vec(Learner):
    """The matrices and tables that the threads share.

    `usage` has, for each matrix, how often a token uses each row, and how many updates a use makes.
    """

    longest_block = BLOCK

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        self.corpus, self.settings, self.rate = corpus, settings, settings.rate
        is_hlbl = settings.model == "hlbl"
        self.size = settings.size + is_hlbl
        self._has_positions = settings.positions or is_hlbl
        self.sampler = WindowSampler(
            corpus,
            settings.sample,
            settings.radius,
            fixed=is_hlbl or settings.is_unordered,
            look_ahead=not is_hlbl,
            block=self.longest_block,
            shuffles=settings.is_unordered,
        )
        staleness = Staleness.bounded(
            run=len(corpus.ids) * settings.epochs,
            threads=settings.thread_count,
            shortest=MIN_WINDOWS / self.sampler.windows_per_token,
            longest=LONGEST_INTERVAL,
        )
        self.threads = staleness.threads
        input_uses, self.input_gains = self._input_rows()
        self._require_memory(len(input_uses))

        context = self.sampler.mean_context
        updates = context if settings.model == "skipgram" else 1.0
        self._make_matrices(input_uses, updates)
        self.tensors = {name: matrix[:, : self.size] for name, matrix in self._matrices.items()}
        self.untrained_loss = max(self.mean_targets, 2) * math.log(2)
        operations = OPERATIONS_PER_NUMBER * padded(self.size) * (updates * self.mean_targets + context)
        self.block, self.blocks_per_job = self.sampler.size_jobs(operations, self.threads)
        self._plan_copies(staleness.interval, pairs_per_input=context * self.mean_targets)

    def _input_rows(self) -> tuple[Doubles, Doubles | float]:
        """Settle the input matrix's rows. Give how often a token uses each, and how far that moves its words."""
        return self.sampler.centres, 1.0

    def _require_memory(self, n_inputs: int) -> None:
        settings, sampler = self.settings, self.sampler
        n_matrices = 1 + bool(settings.negative) + settings.hs
        copies = 2 * (n_matrices + self._has_positions) * MAX_COPIED_BYTES  # each row, and what it was when borrowed
        predictions = sampler.block + (2 * sampler.margin if settings.negatives_per == "pair" else 0)
        noise = BYTES_PER_DRAW * predictions * settings.negative
        scratch = BYTES_PER_MARGIN_TOKEN * sampler.margin + SCRATCH_BYTES_PER_NUMBER * self.size
        positions = 4 * 2 * settings.radius * padded(self.size) if self._has_positions else 0
        extra = self.threads * (copies + noise + scratch) + positions
        if settings.subwords:  # their matrix, and each thread's composed words, as they are and as they were
            extra += 4 * padded(self.size) * (n_inputs + self.threads * 2 * (sampler.block + 2 * sampler.margin))
        require_matrices(n_matrices, len(self.corpus.vocabulary), settings, extra)

    def _make_matrices(self, input_uses: Doubles, updates: float) -> None:
        """Also count the `mean_targets` that a prediction scores, of which `mean_turns` are in the tree."""
        settings, counts, centres = self.settings, self.corpus.vocabulary.counts, self.sampler.centres
        self._matrices = {self.input_name: initial_vectors(len(input_uses), self.size, settings)}
        self.usage: dict[str, tuple[Doubles, float]] = {self.input_name: (input_uses, updates)}
        self.alias = self.offsets = self.paths = None
        self.mean_targets = self.mean_turns = 0.0
        if settings.negative:
            noise = noise_distribution(counts, settings.ns_exponent)
            self.alias = alias_table(noise)
            self._add("output", centres + noise * centres.sum() * settings.negative, updates)
            self.mean_targets += 1 + settings.negative
        if settings.hs:
            self.offsets, self.paths, node_counts = huffman_tree(counts)
            self._add("tree", node_counts * (centres.sum() / counts.sum()), updates)
            self.mean_turns = float(np.diff(self.offsets) @ centres / centres.sum())
            self.mean_targets += self.mean_turns
        if self._has_positions:
            self._add("positions", np.full(2 * settings.radius + 1, centres.sum()), POSITION_RATES[settings.model])
            self._matrices["positions"][:, : settings.size] = 1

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
            is_input = name == self.input_name
            pairs, curvature = (pairs_per_input if is_input else updates), CURVATURE
            if self.settings.model == "skipgram" and not is_input:
                curvature = SKIPGRAM_OUTPUT_CURVATURE
            elif self.settings.model == "cbow" and is_input and not self.settings.hs:
                pairs = min(pairs, CBOW_MOST_PAIRS)
            pull = pairs * self.rate * curvature * (self.input_gains if is_input else 1)
            self.copies[name] = staleness.copies(uses, pull, self._matrices[name][0].nbytes)

    def rows(self) -> dict[str, core.Rows]:
        """Make one thread's view of each matrix."""
        return {name: core.Rows(matrix, *self.copies[name]) for name, matrix in self._matrices.items()}

    def input_vectors(self, words: Longs) -> Floats:
        return self.tensors["input"][words]

    def composer(self, inputs: core.Rows, capacity: int) -> core.Composer | None:
        """Make what turns one thread's input rows into words' vectors, unless they are those already."""
        return None

    def worker(self) -> "KernelWorker":
        return KernelWorker(self)


class KernelWorker(Worker):
    """One thread's instance of the kernel."""

    def __init__(self, model: Word2Vec) -> None:
        settings = model.settings
        self._rate, self._parts_per_block = np.float32(model.rate), model.parts_per_block
        self.rows = rows = model.rows()
        self.targets = core.Targets(
            outputs=rows.get("output"),
            alias=model.alias,
            n_negatives=settings.negative,
            reuse=settings.negatives_per == "window",
            nodes=rows.get("tree"),
            offsets=model.offsets,
            paths=model.paths,
        )
        plan, inputs = model.sampler.planner(), rows[model.input_name]
        self._trainer = core.Trainer(
            plan=plan,
            inputs=inputs,
            composer=model.composer(inputs, plan.capacity),
            targets=self.targets,
            size=model.size,
            skipgram=settings.model == "skipgram",
            positions=rows.get("positions"),
            position_rate=POSITION_RATES.get(settings.model, 0),
            origin=np.arange(model.size) >= settings.size,  # 1 in HLBL's column for the bias
            parts_per_block=model.parts_per_block,
            parts_held=model.parts_held,
        )

    def train(self, job: Job) -> Iterator[Tally]:
        rates, n_parts = job.remaining * self._rate, len(job.starts) * self._parts_per_block
        turn = 1 if in_lockstep() else n_parts  # a thread has no cause to come back to Python sooner
        for first in range(0, n_parts, turn):
            yield Tally(*self._trainer.train(job.starts, rates, job.seed, first, first + turn))
        self._trainer.finish()
