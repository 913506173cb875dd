# Skip-gram and CBOW: one thread's walk over the windows of a block.

cdef enum:
    AHEAD = 3  # windows between a row's prefetch and its use
    BATCH = 16  # skip-gram scores this many context words before it updates any
    GROUP = 4  # CBOW scores this many windows before it updates any, so that their latencies overlap


@cython.final
cdef class Trainer:
    """Trains blocks of a corpus. Each thread has its own, over the same matrices.

    With `positions`, CBOW multiplies each context vector by the row for its offset from the centre
    and learns those rows at `position_rate` times the rate. `origin` is added to CBOW's mean.
    """

    cdef Windows plan
    cdef Targets targets
    cdef Rows inputs, positions
    cdef bint skipgram
    cdef Py_ssize_t columns
    cdef float position_rate
    cdef size_t[::1] input_rows  # by place
    cdef float[:, ::1] scratch
    cdef vec* origin
    cdef (vec*)[GROUP] hidden, error
    cdef object tile_memory
    cdef Tile* tiles
    cdef Steps* steps
    cdef int64_t n_predictions

    def __init__(
        self, Windows plan, Rows inputs, Targets targets, Py_ssize_t size, bint skipgram,
        Rows positions=None, float position_rate=0, origin=0,
    ):
        self.plan, self.inputs, self.targets, self.skipgram = plan, inputs, targets, skipgram
        self.positions, self.position_rate = positions, position_rate
        self.columns = vectors_in(size)
        self.input_rows = np.zeros(plan.capacity, np.uintp)
        self.scratch = aligned_zeros(2 * GROUP + 1, size)
        np.asarray(self.scratch)[2 * GROUP, :size] = origin
        self.origin = <vec*>&self.scratch[2 * GROUP, 0]
        for i in range(GROUP):
            self.hidden[i], self.error[i] = <vec*>&self.scratch[2 * i, 0], <vec*>&self.scratch[2 * i + 1, 0]
        cdef float[:, ::1] tiles = aligned_zeros(GROUP * targets.max_tiles, sizeof(Tile) // sizeof(float))
        cdef float[:, ::1] steps = aligned_zeros(GROUP * targets.max_tiles + BATCH, TILE_FLOATS)
        self.tile_memory = tiles, steps
        self.tiles, self.steps = <Tile*>&tiles[0, 0], <Steps*>&steps[0, 0]
        targets.reserve(max(plan.block, plan.capacity if self.noise_per_pair() else 0) + AHEAD)

    cdef inline bint noise_per_pair(self) noexcept nogil:
        return self.skipgram and self.targets.n_negatives and not self.targets.reuse

    def train(self, const int64_t[::1] starts, const float[::1] rates, uint64_t seed):
        """Train the blocks at `starts`, each at its rate. Give the summed loss and the predictions made."""
        cdef Py_ssize_t block, place
        cdef double nats = 0
        self.n_predictions = 0
        with nogil:
            for block in range(starts.shape[0]):
                self.plan.plan(starts[block], seed)
                for place in range(self.plan.n_words):
                    self.input_rows[place] = <size_t>self.inputs.row(self.plan.words[place])
                if self.noise_per_pair():
                    nats += self.train_pairs(rates[block])
                else:
                    self.targets.draw_noise(self.plan.n_windows + AHEAD, &self.plan.random)
                    nats += self.train_skipgram(rates[block]) if self.skipgram else self.train_cbow(rates[block])
                self.inputs.merge(False)
                self.targets.merge()
                if self.positions is not None:
                    self.positions.merge(False)
        return nats, self.n_predictions

    cdef inline vec* context(self, Window* window, Py_ssize_t i) noexcept nogil:
        return <vec*>self.input_rows[context_place(window, i)]

    cdef inline Py_ssize_t begin(self, Py_ssize_t index, Tile* tiles, Py_ssize_t columns) noexcept nogil:
        """Build the tiles of one window, and prefetch for a later one."""
        cdef Py_ssize_t centre = self.plan.windows[min(index + AHEAD, self.plan.n_windows - 1)].centre
        prefetch_row(<vec*>self.input_rows[min(centre + self.plan.radius, self.plan.n_words - 1)], columns)
        self.targets.fetch(self.plan.words[centre], index + AHEAD, columns)
        return self.targets.build(self.plan.words[self.plan.windows[index].centre], index, tiles)

    cdef double train_skipgram(self, float rate) noexcept nogil:
        """Each context word predicts the centre. They share its targets, so they go two to a tile."""
        cdef Py_ssize_t index, tile, first, columns = self.columns
        cdef Window window
        cdef Loss loss
        clear_loss(&loss)
        for index in range(self.plan.n_windows):
            window = self.plan.windows[index]
            self.n_predictions += window.size
            for tile in range(self.begin(index, self.tiles, columns)):
                first = 0
                while first < window.size:
                    self.train_batch(&window, first, &self.tiles[tile], columns, rate, &loss)
                    first += BATCH
        return loss_in_nats(&loss)

    cdef inline void train_batch(
        self, Window* window, Py_ssize_t first, Tile* tile, Py_ssize_t columns, float rate, Loss* loss
    ) noexcept nogil:
        cdef Py_ssize_t i, count = min(<Py_ssize_t>BATCH, window.size - first)
        cdef (vec*)[2] rows
        cdef vec* last = self.context(window, first + count - 1)
        if count & 1:
            score(&last, 1, tile, columns, rate, &self.steps[count >> 1], loss)
        for i in range(count >> 1):
            rows[0], rows[1] = self.context(window, first + 2 * i), self.context(window, first + 2 * i + 1)
            score(rows, 2, tile, columns, rate, &self.steps[i], loss)
        if count & 1:
            update(&last, &last, 1, tile, columns, &self.steps[count >> 1])
        for i in range(count >> 1):
            rows[0], rows[1] = self.context(window, first + 2 * i), self.context(window, first + 2 * i + 1)
            update(rows, rows, 2, tile, columns, &self.steps[i])

    cdef double train_pairs(self, float rate) noexcept nogil:
        """Skip-gram with fresh noise for each context word, which so has its tiles to itself."""
        cdef Py_ssize_t index, i, tile, columns = self.columns
        cdef int32_t word
        cdef Window window
        cdef vec* row
        cdef Loss loss
        clear_loss(&loss)
        for index in range(self.plan.n_windows):
            window = self.plan.windows[index]
            word = self.plan.words[window.centre]
            self.n_predictions += window.size
            self.targets.draw_noise(window.size, &self.plan.random)
            for i in range(window.size):
                self.targets.fetch(word, i, columns)
            for i in range(window.size):
                row = self.context(&window, i)
                for tile in range(self.targets.build(word, i, self.tiles)):
                    score(&row, 1, &self.tiles[tile], columns, rate, self.steps, &loss)
                    update(&row, &row, 1, &self.tiles[tile], columns, self.steps)
        return loss_in_nats(&loss)

    cdef double train_cbow(self, float rate) noexcept nogil:
        """The mean of the context predicts the centre, and each context word takes the whole error."""
        cdef Py_ssize_t start = 0, count, i, tile, columns = self.columns
        cdef Py_ssize_t[GROUP + 1] first_tile
        cdef Loss loss
        clear_loss(&loss)
        first_tile[0] = 0
        while start < self.plan.n_windows:
            count = min(<Py_ssize_t>GROUP, self.plan.n_windows - start)
            for i in range(count):
                first_tile[i + 1] = first_tile[i] + self.begin(start + i, self.tiles + first_tile[i], columns)
                self.gather(self.plan.windows[start + i], self.hidden[i], self.error[i], columns)
                for tile in range(first_tile[i], first_tile[i + 1]):
                    score(&self.hidden[i], 1, &self.tiles[tile], columns, rate, &self.steps[tile], &loss)
            for i in range(count):
                for tile in range(first_tile[i], first_tile[i + 1]):
                    update(&self.hidden[i], &self.error[i], 1, &self.tiles[tile], columns, &self.steps[tile])
                self.scatter(self.plan.windows[start + i], self.error[i], columns)
            start += GROUP
        self.n_predictions += self.plan.n_windows
        return loss_in_nats(&loss)

    cdef inline vec* weights(self, Window* window, Py_ssize_t i) noexcept nogil:
        return self.positions.row(context_place(window, i) - window.centre + self.plan.radius)

    cdef inline void gather(self, Window window, vec* hidden, vec* error, Py_ssize_t columns) noexcept nogil:
        """Average the context into `hidden`, and clear `error`."""
        cdef vec share = splat(<float>1 / window.size)
        cdef vec* row
        cdef vec* other
        cdef vec* sums = self.origin
        cdef Py_ssize_t i, column
        for column in range(columns):
            error[column] = splat(0)
        if self.positions is not None:
            for i in range(window.size):
                row, other = self.context(&window, i), self.weights(&window, i)
                for column in range(columns):
                    hidden[column] = sums[column] + share * row[column] * other[column]
                sums = hidden
            return
        for i in range((window.size + 1) >> 1):
            row = self.context(&window, 2 * i)
            other = self.context(&window, 2 * i + 1) if 2 * i + 1 < window.size else error
            for column in range(columns):
                hidden[column] = sums[column] + share * (row[column] + other[column])
            sums = hidden

    cdef inline void scatter(self, Window window, vec* error, Py_ssize_t columns) noexcept nogil:
        cdef vec* row
        cdef vec* other
        cdef vec value, change, weight, rate = splat(self.position_rate)
        cdef Py_ssize_t i, column
        if self.positions is not None:
            for i in range(window.size):
                row, other = self.context(&window, i), self.weights(&window, i)
                for column in range(columns):
                    value, weight, change = row[column], other[column], error[column]
                    row[column] = value + weight * change
                    other[column] = weight + rate * value * change
            return
        for i in range((window.size + 1) >> 1):
            row = self.context(&window, 2 * i)
            other = self.context(&window, 2 * i + 1) if 2 * i + 1 < window.size else self.hidden[0]
            for column in range(columns):
                change = error[column]
                row[column] += change
                other[column] += change
