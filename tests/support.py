"""Small inputs whose right answers are known."""

import json
import random
import time
from pathlib import Path

import numpy as np

from w2v.arrays import unit
from w2v.corpus.corpus import Scan
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import select
from w2v.settings import TextSettings

ROOT = Path(__file__).parent.parent
TOPICS = ("cat", "car", "pie", "sea", "war", "art")


def planted_text(lines=4000, seed=0):
    """Each line draws ten words from one topic, such as cat0 to cat9, with "the" in between."""
    generator = random.Random(seed)

    def line(topic):
        return " ".join("the" if generator.random() < 0.1 else f"{topic}{generator.randrange(10)}" for _ in range(10))

    return "".join(line(generator.choice(TOPICS)) + "\n" for _ in range(lines))


def topic_purity(vectors):
    """The share of the planted words' five nearest words that are of their own topic; chance is 0.15."""
    words = [word for word in vectors.words if word[:3] in TOPICS]
    units, topics = unit(np.array([vectors[word] for word in words])), np.array([word[:3] for word in words])
    return (topics[np.argsort(-units @ units.T)[:, 1:6]] == topics[:, None]).mean()


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
    return path


def read_corpus(paths, min_count=1, **options):
    scan = Scan("corpus", TextSettings(**options)).read(Listing.of(paths).sources)
    return scan.with_words(select(scan.table, min_count, None, "corpus"))


def tokens_of(corpus):
    return [corpus.vocabulary.words[word] for word in corpus.ids.read(0, len(corpus.ids))]


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def numeric_slope(loss, array, index, step=0.01):
    """The slope of `loss()` along one entry of an array, by central differences."""
    value = array[index].copy()
    array[index] = value + step
    above = loss()
    array[index] = value - step
    below = loss()
    array[index] = value
    return (above - below) / (2 * step)
