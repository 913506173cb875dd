"""Saving a run so that the same command can resume it."""

import os
import zlib
from dataclasses import asdict, dataclass, fields
from typing import Any

from w2v.corpus.corpus import Corpus
from w2v.errors import UsageError, W2VError
from w2v.files.paths import StrPath, check_suffix, local, shown
from w2v.files.reading import to_bytes
from w2v.files.tensors import Stored, load_tensors, save_tensors
from w2v.models.learner import Learner
from w2v.settings import RunSettings, flag
from w2v.training.distributed.process_group import Team


@dataclass(frozen=True)
class Place:
    """How far a run has come: whole epochs, a fraction of the next, and that epoch's sums so far."""

    epoch: int = 0
    fraction: float = 0.0
    loss: float = 0.0
    predictions: int = 0
    words: int = 0
    seconds: float = 0.0
    earlier_seconds: float = 0.0
    earlier_predictions: int = 0
    finished: bool = False


def _fingerprint(corpus: Corpus, team: Team) -> dict[str, int]:
    """Sum up the ids and their order, alike however the ranks divide the text."""
    tokens = checksum = 0
    for length, plain, weighted in team.gather((len(corpus.ids), *corpus.ids.moments())):
        checksum += weighted + tokens * plain
        tokens += length
    checksum += zlib.crc32(corpus.vocabulary.counts.data, zlib.crc32(to_bytes("\n".join(corpus.vocabulary.words))))
    return {"tokens": tokens, "words": len(corpus.vocabulary), "checksum": checksum % 2**64}


class Checkpoint:
    """A run's checkpoint file. `unfinished` has the settings of the run in it, if there is one to resume."""

    def __init__(self, path: StrPath, team: Team) -> None:
        if not local(path):
            raise UsageError(f"--checkpoint must be a file that the next run can find, not {shown(path, '-')}")
        check_suffix(path, "safetensors", ".safetensors")
        self.path, self._team = path, team
        self._earlier: Stored | None = None
        self.unfinished = team.from_leader(self._read)

    def _read(self) -> dict[str, Any]:
        if not os.path.exists(local(self.path)):
            return {}
        stored = load_tensors(self.path)
        if stored.kind != "checkpoint":
            raise W2VError(f"{shown(self.path)}: this is a trained model, not a checkpoint")
        if stored.details["complete"]:
            return {}
        self._earlier = stored
        return stored.details["settings"]

    def require_same(self, settings: RunSettings) -> None:
        """Refuse to resume a run with other settings."""
        for name, value in settings.essentials().items():
            if self.unfinished.get(name, value) != value:
                raise self._mismatch(f"{flag(name)} {self.unfinished[name]}, not {value}")

    def defaults_for(self, kind: type[RunSettings]) -> dict[str, Any]:
        """Give the unfinished run's settings, which hold wherever the command gives none."""
        if not self.unfinished.keys() <= {field.name for field in fields(kind)}:
            raise self._mismatch("another command")
        return self.unfinished

    def _mismatch(self, difference: str) -> W2VError:
        return W2VError(
            f"{shown(self.path)}: this unfinished checkpoint was made with {difference}; "
            "repeat that run to resume it, go on from it with --init, or delete the file to start afresh"
        )

    def restore(self, learner: Learner, settings: RunSettings) -> Place:
        """Put an unfinished run's weights into the leader's model, and give every rank its place."""
        self._settings, self._corpus = settings.essentials(), _fingerprint(learner.corpus, self._team)
        return self._team.from_leader(lambda: self._restore(learner))

    def _restore(self, learner: Learner) -> Place:
        stored, self._earlier = self._earlier, None
        if stored is None:
            return Place()
        if (earlier := stored.details["corpus"]) != self._corpus:
            then, now = ("{tokens:,} tokens of {words:,} words".format(**c) for c in (earlier, self._corpus))
            raise self._mismatch(f"another corpus ({then}, {'in other text' if then == now else 'not ' + now})")
        for name, tensor in learner.tensors.items():
            tensor[...] = stored.tensors[name]
        return Place(**stored.details["place"])

    def save(self, learner: Learner, place: Place, *, complete: bool = False) -> None:
        """Write the file, on the leader. A complete checkpoint is replaced by the next run."""
        if self._team.leads:
            vocabulary = learner.corpus.vocabulary
            details: dict[str, Any] = {"settings": self._settings, "corpus": self._corpus}
            details |= {"place": asdict(place), "complete": complete}
            tensors = learner.tensors | {"counts": vocabulary.counts}
            save_tensors(self.path, Stored("checkpoint", vocabulary.words, tensors, details))
