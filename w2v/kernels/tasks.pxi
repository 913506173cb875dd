# Skip-gram's queue: all its tasks are scored, and then all are applied.

cdef struct Task:  # some context words against a tile
    vec* rows[HEIGHT]
    int height  # HEIGHT, 2 or 1
    Tile* tile
    float* steps


cdef void train_tasks(
    Task* tasks, Py_ssize_t count, Py_ssize_t columns, float rate, Scores* shared_scores, Ahead* ahead
) noexcept nogil:
    cdef Scores scores = shared_scores[0]
    cdef Py_ssize_t i
    cdef vec* later
    for i in range(count):
        if tasks[i].height == HEIGHT:
            tasks[i].steps = score(tasks[i].rows, HEIGHT, tasks[i].tile, columns, &scores)
        elif tasks[i].height == 2:
            tasks[i].steps = score(tasks[i].rows, 2, tasks[i].tile, columns, &scores)
        else:
            tasks[i].steps = score(tasks[i].rows, 1, tasks[i].tile, columns, &scores)
    find_steps(&scores, rate)
    shared_scores[0] = scores
    for i in range(count):
        later = take_ahead(ahead)
        if tasks[i].height == HEIGHT:
            update(tasks[i].rows, HEIGHT, tasks[i].tile, columns, tasks[i].steps, later)
        elif tasks[i].height == 2:
            update(tasks[i].rows, 2, tasks[i].tile, columns, tasks[i].steps, later)
        else:
            update(tasks[i].rows, 1, tasks[i].tile, columns, tasks[i].steps, later)
