"""Count the writes to the rows that threads would fight over, which is what many cores' speed turns on.

Every thread is taken to be in a cache domain of its own, so each write to a shared row may cross cores.
"""

from collections.abc import Iterator

from bench import inputs
from w2v.corpus.sources.listing import Listing
from w2v.models.learner import Tally
from w2v.models.word2vec import Word2Vec
from w2v.settings import TrainSettings
from w2v.training.run import Run
from w2v.training.schedule import Schedule

COMMONEST = 2000  # rows of each matrix
SAMPLE = 1_000_000  # tokens
THREADS = (2, 16, 64, 256)
SETTINGS = {
    "CBOW": {},
    "Skip-gram": {"model": "skipgram"},
    "CBOW, `--hs`": {"hs": True, "negative": 0},
    "Skip-gram, `--hs`": {"model": "skipgram", "hs": True, "negative": 0},
    "CBOW, size 300": {"size": 300},
    "CBOW, `fast`": {"preset": "fast"},
    "CBOW, `best`": {"preset": "best"},
}


def writes_per_word(model: Word2Vec) -> tuple[float, float]:
    """Give the writes to the commonest shared rows: as the model is trained, and as they would be with no copies.

    Merges are counted in the kernel, for every copied row. Direct writes follow from the counts, at one
    for each window that uses a row. Skip-gram makes more to its output rows, which would flatter the copies.
    """
    schedule = Schedule(len(model.corpus.ids), model.block, model.blocks_per_job, 1, [1])
    worker, turn, words = model.worker(), 0, 0
    while words < SAMPLE and turn < schedule.n_blocks:
        job = schedule.job(0, turn, schedule.n_blocks)
        Tally.total(worker.train(job))
        turn, words = turn + len(job.starts), words + job.words
    with_copies = without = 0.0
    for name in model.usage.keys() - {"positions"}:
        writes = model.usage[name][0][:COMMONEST] * (model.sampler.mean_context if name == "input" else 1)
        with_copies += worker.rows[name].n_merges / words + writes[len(model.copies[name].shares) :].sum()
        without += writes.sum()
    return with_copies, without


def _table() -> Iterator[str]:
    corpus = Run(Listing.of(inputs.reference()), {}).read()
    yield "| Setting | No copies | " + " | ".join(map(str, THREADS)) + " |"
    yield "|---|" + "--:|" * (1 + len(THREADS))
    for name, options in SETTINGS.items():
        cells = []
        for threads in THREADS:
            model = Word2Vec(corpus, TrainSettings.of(threads=threads, **options))
            with_copies, without = writes_per_word(model)
            used = f", on {model.threads}" if model.threads < threads else ""
            cells.append(f"{with_copies:.2f} ({with_copies / without:.0%}){used}")
        yield f"| {name} | {without:.2f} | {' | '.join(cells)} |"


if __name__ == "__main__":
    inputs.OUT.mkdir(parents=True, exist_ok=True)
    print(*_table(), sep="\n")
