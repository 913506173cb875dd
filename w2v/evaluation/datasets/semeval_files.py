"""Reading SemEval-2012 Task 2: the annotators' answers, or ratings made from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from w2v.errors import W2VError
from w2v.evaluation.datasets import catalog
from w2v.evaluation.tasks.relations import MaxDiff, Pair, Relation, Relations
from w2v.files.tables import Row, TextFile

PARADIGMS = "subcategories-paradigms.txt"
TRAINING = ("1a", "2c", "2h", "3a", "3c", "4c", "5d", "5i", "7a", "10a")

_RELATION_FILE = re.compile(r"(?:Phase2Answers|GoldRatings)-(\d+[a-z])\.txt")
_QUOTED_PAIR = re.compile(r'"([^":]+):([^":]+)"')


def relation_of(path: Path) -> str:
    """Give "1a" for Phase2Answers-1a.txt, and "" for a file of another kind."""
    match = _RELATION_FILE.fullmatch(path.name)
    return match[1] if match else ""


def _paradigms(near: Path) -> dict[str, list[Pair]]:
    """Read the package's list, which has typos, from beside the ratings or else from the named set."""
    above = near.resolve().parents[:4]  # the package's own files lie up to three folders down
    places = (found for folder in above for found in (folder / PARADIGMS, *folder.glob(f"SemEval*/{PARADIGMS}")))
    path = next((place for place in places if place.exists()), None) or catalog.locate("semeval") / PARADIGMS
    paradigms = {}
    for line in TextFile.read(path).lines:
        if match := re.match(r"(\d+), *([a-z]),[^,]*,[^,]*,(.*)", line):
            paradigms[match[1] + match[2]] = re.findall(r"([\w'-]+): ?([\w'-]+)", match[3])
    return paradigms


def _data_rows(file: TextFile) -> list[Row]:
    rows = [Row(i, [line]) for i, line in enumerate(file.lines, 1) if line.strip() and not line.startswith("#")]
    if not rows:
        raise W2VError(f"{file.name}: the file holds no pairs")
    return rows


def read_ratings(file: TextFile) -> dict[Pair, float]:
    """Read lines such as ` 50.0 "weapon:spear"`."""
    ratings = {}
    for row in _data_rows(file):
        if not (match := re.fullmatch(rf"\s*(-?\d+(?:\.\d+)?)\s+{_QUOTED_PAIR.pattern}\s*", row.cells[0])):
            raise file.malformed(row, 'a rating and a "quoted:pair"')
        ratings[match[2], match[3]] = float(match[1])
    return ratings


def _read_answers(file: TextFile) -> tuple[list[Pair], MaxDiff]:
    numbers: dict[Pair, int] = {}
    votes: dict[tuple[Pair, ...], list[list[int]]] = defaultdict(lambda: [[0] * 4, [0] * 4])
    offered: Counter[tuple[Pair, ...]] = Counter()
    for row in _data_rows(file):
        fields = row.cells[0].split("\t")
        pairs = _QUOTED_PAIR.findall("\t".join(fields[:4]))
        if len(pairs) < 4 or len(fields) < 6:
            raise file.malformed(row, "four quoted pairs, then the least and the most illustrative of them")
        for tally, chosen in zip(votes[tuple(pairs)], fields[4:6], strict=True):
            if chosen in fields[:4]:  # some annotators left a choice empty
                tally[fields.index(chosen)] += 1
        offered[tuple(pairs)] += 1
    questions = np.array([[numbers.setdefault(pair, len(numbers)) for pair in question] for question in votes])
    tallies = np.array(list(votes.values()))
    return list(numbers), MaxDiff(questions, tallies[:, 0], tallies[:, 1], np.array(list(offered.values())))


def read_relations(paths: Iterable[Path]) -> Relations:
    """Read a file for each relation. Ratings alone give no MaxDiff score."""
    paths = sorted(paths, key=lambda path: relation_of(path).zfill(3))  # 9a before 10a
    paradigms, relations = _paradigms(paths[0]), []
    for path in paths:
        name, file = relation_of(path), TextFile.read(path)
        if not paradigms.get(name):
            raise W2VError(f"{file.name}: {PARADIGMS} has no pairs for relation {name}")
        maxdiff = None
        if _data_rows(file)[0].cells[0].startswith('"'):
            pairs, maxdiff = _read_answers(file)
            ratings = maxdiff.ratings()
        else:
            rated = read_ratings(file)
            pairs, ratings = list(rated), np.array(list(rated.values()))
        relations.append(Relation(name, paradigms[name], pairs, ratings, maxdiff, name in TRAINING))
    return Relations(relations)
