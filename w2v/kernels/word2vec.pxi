# Skip-gram and CBOW: one thread's walk over the windows of a block.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

import numpy as np

from w2v.arrays import aligned_zeros

cdef enum:
    BUNCH = 8  # windows whose new rows are listed for prefetching together
    LEAD = 5  # windows between the listing of a bunch and its first window
    LATE_ROWS = 6  # of one bunch, that may still wait when the next is listed
    QUEUE = 8  # tiles, of two context words, that skip-gram scores before it updates any
    GROUP = 4  # windows that CBOW scores before it updates any
    # Both shrink at a high rate, as `batch_length` says. In a list or a table one pair of words would be
    # scored many times and then overshoot, so where REPEATS of RECENT words are repeats, both are 1.
    RECENT = 16
    REPEATS = 5
    SEEN_SLOTS = 4096  # for finding repeats, by an id's low bits


cdef inline Py_ssize_t batch_length(float rate, Py_ssize_t longest) noexcept nogil:
    """Steps that were found together add up unchecked, so the sum of their rates is limited."""
    cdef double most_rate = 0.201  # 8 steps at 0.025 or 4 at 0.05, the default rates, and a little for rounding
    return max(1, <Py_ssize_t>min(most_rate / rate, <double>longest))


@cython.final
cdef class Trainer:
    """Trains blocks of a corpus. Each thread has its own, over the same matrices.

    With `positions`, CBOW multiplies each context vector by the row for its offset from the centre
    and learns those rows at `position_rate` times the rate. `origin` is added to CBOW's mean.
    With a `composer`, the rows of `inputs` are subwords, and it makes the words' vectors.

    A block is trained in `parts_per_block` parts. Borrowed rows go back after every `parts_held` of those.
    """

    cdef Windows plan
    cdef Targets targets
    cdef Rows inputs, positions
    cdef Composer composer
    cdef bint skipgram
    cdef Py_ssize_t columns, parts_per_block, parts_held
    cdef float position_rate
    cdef size_t[::1] input_rows, position_rows  # by place, and by offset from the centre
    cdef int32_t[::1] offsets  # all the rows of `positions`
    cdef int32_t[::1] repeats  # by place, summed from the block's start
    cdef float[:, ::1] hidden  # a row for each window of a group, and then the origin
    cdef float[:, ::1] score_memory, tile_memory
    cdef Tile* tiles
    cdef Task[QUEUE] tasks
    cdef Ahead ahead
    cdef int64_t n_predictions

    def __init__(
        self, Windows plan, Rows inputs, Composer composer, Targets targets, Py_ssize_t size, bint skipgram,
        Rows positions, float position_rate, origin, Py_ssize_t parts_per_block, Py_ssize_t parts_held,
    ):
        self.plan, self.inputs, self.targets, self.skipgram = plan, inputs, targets, skipgram
        self.composer, self.positions, self.position_rate = composer, positions, position_rate
        self.columns = self.ahead.columns = vectors_in(size)
        self.parts_per_block, self.parts_held = parts_per_block, parts_held
        self.input_rows = np.zeros(plan.capacity + HEIGHT, np.uintp)  # a short task reads past its words
        self.repeats = np.zeros(plan.capacity + 2 * RECENT, np.int32)
        if positions is not None:
            self.offsets = np.arange(2 * plan.radius + 1, dtype=np.int32)
            self.position_rows = np.array([<size_t>positions.row(offset) for offset in self.offsets], np.uintp)
        self.hidden = aligned_zeros(GROUP + 1, size)
        np.asarray(self.hidden)[GROUP, :size] = origin
        self.ahead.rows[0] = <vec*>&self.hidden[0, 0]  # is prefetched until a row is added
        n_tiles = QUEUE + GROUP * targets.max_tiles  # a group's, or a queue's and those of 3 windows
        self.score_memory = aligned_zeros(2, n_tiles * TILE_FLOATS)
        self.tile_memory = aligned_zeros(1, n_tiles * sizeof(Tile) // sizeof(float))
        self.tiles = <Tile*>&self.tile_memory[0, 0]
        targets.reserve(max(plan.block, plan.capacity if self.noise_per_pair() else 0))

    cdef inline bint noise_per_pair(self) noexcept nogil:
        return self.skipgram and self.targets.n_negatives and not self.targets.reuse

    def train(
        self, const int64_t[::1] starts, const float[::1] rates, uint64_t seed, Py_ssize_t first, Py_ssize_t stop
    ):
        """Train the blocks at `starts`, each at its rate, from their part `first` to before their part `stop`.

        Calls go through the parts in order, and end with `finish`. Give the summed loss and the predictions made.
        """
        cdef Py_ssize_t part, block, place, n_windows
        cdef double nats = 0
        self.n_predictions = 0
        with nogil:
            for part in range(first, stop):
                block, place = part // self.parts_per_block, part % self.parts_per_block
                if part % self.parts_held == 0:
                    self.hand_back(True)
                if place == 0:
                    self.plan_block(starts[block], seed)
                n_windows = self.plan.n_windows
                nats += self.train_windows(
                    n_windows * place // self.parts_per_block,
                    n_windows * (place + 1) // self.parts_per_block,
                    rates[block],
                )
        return nats, self.n_predictions

    def finish(self):
        """Hand back the rows that are still borrowed."""
        with nogil:
            self.hand_back(False)

    cdef int plan_block(self, int64_t start, uint64_t seed) except -1 nogil:
        self.plan.plan(start, seed)
        self.locate_words()
        if not self.noise_per_pair():
            self.targets.draw_noise(self.plan.n_windows, &self.plan.random)
        return 0

    cdef double train_windows(self, Py_ssize_t first, Py_ssize_t stop, float rate) noexcept nogil:
        cdef Scores scores
        if first == stop:
            return 0
        self.borrow(first, stop)
        start_scores(&scores, self.score_memory)
        if self.noise_per_pair():
            self.train_pairs(first, stop, rate, &scores)
        elif self.skipgram:
            self.train_skipgram(first, stop, rate, &scores)
        else:
            self.train_cbow(first, stop, rate, &scores)
        if self.composer is not None:
            self.composer.finish()
        return loss_in_nats(&scores)

    cdef void borrow(self, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        """Borrow the rows that these windows use. Noise for each pair is borrowed as it is drawn."""
        cdef Py_ssize_t low = max(self.plan.windows[first].centre - self.plan.radius, 0)
        cdef Py_ssize_t high = min(self.plan.windows[stop - 1].centre + self.plan.radius + 1, self.plan.n_words)
        if self.composer is not None:
            self.composer.start(&self.plan.words[low], <vec**>&self.input_rows[low], low, high - low)
        else:
            self.inputs.want(&self.plan.words[low], high - low, 0)
        self.inputs.borrow()
        self.targets.want(&self.plan.words[low], high - low)
        self.targets.borrow(first, first if self.noise_per_pair() else stop)
        if self.positions is not None:
            self.positions.want(&self.offsets[0], self.offsets.shape[0], 0)
            self.positions.borrow()

    cdef void hand_back(self, bint goes_on) noexcept nogil:
        self.inputs.hand_back(goes_on)
        self.targets.hand_back(goes_on)
        if self.positions is not None:
            self.positions.hand_back(goes_on)

    cdef void locate_words(self) noexcept nogil:
        """Find each word's row, and count the repeats."""
        cdef int32_t[SEEN_SLOTS] last_seen
        cdef int32_t place, word, total = 0
        memset(last_seen, 0xC0, sizeof(last_seen))  # a large negative place: long ago
        for place in range(self.plan.n_words):
            word = self.plan.words[place]
            self.input_rows[place] = <size_t>self.inputs.row(word)
            total += place - last_seen[word & (SEEN_SLOTS - 1)] <= RECENT
            last_seen[word & (SEEN_SLOTS - 1)] = place
            self.repeats[place + RECENT // 2] = total
        for place in range(self.plan.n_words, self.plan.n_words + RECENT):
            self.repeats[place + RECENT // 2] = total

    cdef inline bint is_repetitive(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t centre = self.plan.windows[index].centre
        return self.repeats[centre + RECENT] - self.repeats[centre] >= REPEATS

    cdef inline vec* context(self, Window* window, Py_ssize_t i) noexcept nogil:
        return <vec*>self.input_rows[window.first + i + (window.first + i >= window.centre)]

    cdef inline void compose_for(self, Py_ssize_t index) noexcept nogil:
        """Make the vectors of this window's words, and give up those that no queued window uses."""
        cdef Py_ssize_t oldest = self.plan.windows[max(index - QUEUE, 0)].centre
        self.composer.move_to(oldest - self.plan.radius, self.plan.windows[index].centre + self.plan.radius + 1)

    cdef inline int32_t centre_word(self, Py_ssize_t index) noexcept nogil:
        return self.plan.words[self.plan.windows[min(index, self.plan.n_windows - 1)].centre]

    cdef void fetch_bunch(self, Py_ssize_t first) noexcept nogil:
        """Start loading the rows that a bunch of windows brings in, and the paths of the bunches after it."""
        cdef Py_ssize_t index, place
        cdef size_t n_earlier = self.ahead.n_added
        catch_up(&self.ahead, LATE_ROWS)
        for index in range(first, min(first + BUNCH, self.plan.n_windows)):
            if self.composer is None:
                place = min(self.plan.windows[index].centre + self.plan.radius, self.plan.n_words - 1)
                fetch_row(&self.ahead, <vec*>self.input_rows[place], at_once=False)
            self.targets.fetch(self.centre_word(index), index, &self.ahead, at_once=False)
            if self.targets.nodes is not None:
                self.targets.fetch_paths(self.centre_word(index + BUNCH), self.centre_word(index + 2 * BUNCH))
        find_pages(&self.ahead, n_earlier)

    cdef inline Py_ssize_t begin(self, Py_ssize_t index, Tile* tiles) noexcept nogil:
        """Build the tiles of one window, and give their number."""
        if index % BUNCH == 0:
            self.fetch_bunch(index + LEAD)
        if self.composer is not None:
            self.compose_for(index)
        return self.targets.build(self.plan.words[self.plan.windows[index].centre], index, tiles)

    cdef void train_skipgram(self, Py_ssize_t first, Py_ssize_t stop, float rate, Scores* scores) noexcept nogil:
        """Each context word predicts the centre. They share its targets, so several go into a tile."""
        cdef Py_ssize_t index, i, done, height, _, length, n_tasks = 0, queued = 0, usual = batch_length(rate, QUEUE)
        cdef Window window
        cdef Tile* tile = self.tiles
        cdef Task* task
        for index in range(first, stop):
            window = self.plan.windows[index]
            self.n_predictions += window.size
            length = 1 if self.is_repetitive(index) else usual
            if tile - self.tiles >= QUEUE + self.targets.max_tiles:  # the first tiles have left the queue
                tile = self.tiles
            for _ in range(self.begin(index, tile)):
                done = 0
                while done < window.size:
                    height = HEIGHT if min(window.size - done, 2 * (length - queued)) >= HEIGHT else 2
                    task = &self.tasks[n_tasks]
                    task.tile, task.height = tile, min(height, window.size - done)
                    for i in range(HEIGHT):
                        task.rows[i] = self.context(&window, done + i)
                    done += height
                    n_tasks += 1
                    queued += height // 2
                    if queued >= length:
                        train_tasks(self.tasks, n_tasks, self.columns, rate, scores, &self.ahead)
                        n_tasks = queued = 0
                tile += 1
        train_tasks(self.tasks, n_tasks, self.columns, rate, scores, &self.ahead)

    cdef void train_pairs(self, Py_ssize_t first, Py_ssize_t stop, float rate, Scores* scores) noexcept nogil:
        """Skip-gram as the C tool has it: fresh noise for each context word, and an update after each."""
        cdef Py_ssize_t index, i, tile
        cdef int32_t word
        cdef Window window
        cdef Task task
        for index in range(first, stop):
            window = self.plan.windows[index]
            word = self.plan.words[window.centre]
            self.n_predictions += window.size
            if self.composer is not None:
                self.compose_for(index)
            self.targets.draw_noise(window.size, &self.plan.random)
            self.targets.borrow(0, window.size)
            for i in range(window.size):
                self.targets.fetch(word, i, &self.ahead, at_once=True)
            for i in range(window.size):
                task.rows[0], task.height = self.context(&window, i), 1
                for tile in range(self.targets.build(word, i, self.tiles)):
                    task.tile = &self.tiles[tile]
                    train_tasks(&task, 1, self.columns, rate, scores, &self.ahead)

    cdef void train_cbow(self, Py_ssize_t start, Py_ssize_t stop, float rate, Scores* shared_scores) noexcept nogil:
        """The mean of the context predicts the centre, and each context word takes the whole error."""
        cdef Py_ssize_t count, i, tile, columns = self.columns, usual = batch_length(rate, GROUP)
        cdef Scores scores = shared_scores[0]
        cdef Bag[GROUP] bags
        for i in range(GROUP):
            bags[i].hidden, bags[i].origin = <vec*>&self.hidden[i, 0], <vec*>&self.hidden[GROUP, 0]
            bags[i].tiles = self.tiles + i * self.targets.max_tiles
            bags[i].position_rate = self.position_rate
        self.n_predictions += stop - start
        while start < stop:
            count = 1 if self.is_repetitive(start) else min(usual, stop - start)
            for i in range(count):
                self.fill(&bags[i], start + i)
                bags[i].later[0] = take_ahead(&self.ahead)
                by_strips(GATHER, &bags[i], columns)
            for i in range(count):
                bags[i].steps = scores.values + scores.count
                for tile in range(bags[i].n_tiles):
                    score(&bags[i].hidden, 1, &bags[i].tiles[tile], columns, &scores)
            find_steps(&scores, rate)
            for i in range(count):
                bags[i].later[0] = take_ahead(&self.ahead)
                bags[i].later[1] = take_ahead(&self.ahead)
                by_strips(SCATTER, &bags[i], columns)
            start += count
        shared_scores[0] = scores

    cdef inline void fill(self, Bag* bag, Py_ssize_t index) noexcept nogil:
        cdef Window* window = &self.plan.windows[index]
        bag.n_tiles = self.begin(index, bag.tiles)
        bag.rows = <vec**>&self.input_rows[window.first]
        bag.size, bag.centre = window.size, window.centre - window.first
        bag.weights = NULL
        if self.positions is not None:
            bag.weights = <vec**>&self.position_rows[self.plan.radius - bag.centre]
