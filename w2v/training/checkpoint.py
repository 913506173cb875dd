"""Saving a run so that the same command can resume it."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from w2v.arrays import Doubles
from w2v.corpus.corpus import Corpus
from w2v.errors import UsageError, W2VError
from w2v.files.decoding import to_bytes
from w2v.files.paths import StrPath, check_suffix, local, shown
from w2v.files.tensors import Stored, Tensor, load_tensors, save_tensors
from w2v.models.learner import Learner
from w2v.options import flag
from w2v.settings import AS_IN_FIRST_RELEASE, RunSettings, TrainSettings
from w2v.training.migrations import current_tensors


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

    def after(self, sums: Doubles) -> "Place":
        """Add a worker pool's sums of the loss, the predictions and the words."""
        loss, predictions, words = sums.tolist()
        return replace(
            self, loss=self.loss + loss, predictions=self.predictions + int(predictions), words=self.words + int(words)
        )


class Checkpoint:
    """A run's checkpoint file. `unfinished` has the settings of the run in it, if there is one to resume."""

    def __init__(self, path: StrPath) -> None:
        if not local(path):
            raise UsageError(f"--checkpoint must be a file that the next run can find, not {shown(path, '-')}")
        check_suffix(path, "safetensors", ".safetensors", ".w2v")
        self.path = path
        self._earlier: Stored | None = None
        self.unfinished = self._read()

    def _read(self) -> dict[str, Any]:
        if not os.path.exists(local(self.path)):
            return {}
        stored = load_tensors(self.path)
        if stored.kind != "checkpoint":
            raise W2VError(f"{shown(self.path)}: this is a trained model, not a checkpoint")
        if stored.details["complete"]:
            return {}
        self._earlier = replace(stored, tensors=current_tensors(stored))
        return stored.details["settings"]

    def earlier_tensors(self, words: list[str]) -> Mapping[str, Tensor]:
        """Give the tensors of the unfinished run, if there is one and it had these words."""
        return self._earlier.tensors if self._earlier and self._earlier.words == words else {}

    def require_same(self, settings: RunSettings) -> None:
        """Refuse to resume a run with other settings."""
        for name, value in settings.essentials().items():
            if self.unfinished.get(name, value) != value:
                raise self._mismatch(f"{flag(name)} {self.unfinished[name]}, not {value}")

    def defaults_for(self, kind: type[RunSettings]) -> dict[str, Any]:
        """Give the unfinished run's settings, which hold wherever the command gives none."""
        if not self.unfinished.keys() <= {field.name for field in fields(kind)}:
            raise self._mismatch("another command")
        return AS_IN_FIRST_RELEASE | self.unfinished if self.unfinished and kind is TrainSettings else self.unfinished

    def _mismatch(self, difference: str) -> W2VError:
        return W2VError(
            f"{shown(self.path)}: this unfinished checkpoint was made with {difference}; "
            "repeat that run to resume it, go on from it with --init, or delete the file to start afresh"
        )

    def _text_parts(self, corpus: Corpus) -> list[tuple[int, int, int]]:
        """Give the length and the sums of each part of the text, in order."""
        return [(len(corpus.ids), *corpus.ids.checksum_parts())]

    def _fingerprint(self, corpus: Corpus) -> dict[str, int]:
        """Sum up the vocabulary, the ids and their order."""
        tokens = checksum = 0
        for length, sum_of_ids, sum_by_position in self._text_parts(corpus):
            checksum += sum_by_position + tokens * sum_of_ids
            tokens += length
        words = zlib.crc32(to_bytes("\n".join(corpus.vocabulary.words)))
        checksum += zlib.crc32(corpus.vocabulary.counts.data, words)
        return {"tokens": tokens, "words": len(corpus.vocabulary), "checksum": checksum % 2**64}

    def restore(self, learner: Learner, settings: RunSettings) -> Place:
        """Put an unfinished run's weights into the learner, and give its place."""
        self._settings, self._corpus = settings.essentials(), self._fingerprint(learner.corpus)
        return self._restore(learner)

    def _restore(self, learner: Learner) -> Place:
        stored, self._earlier = self._earlier, None
        if stored is None:
            return Place()
        if (earlier := stored.details["corpus"]) != self._corpus:
            then, now = ("{tokens:,} tokens of {words:,} words".format(**c) for c in (earlier, self._corpus))
            difference = f"another corpus ({then}, {'in other text' if then == now else 'not ' + now})"
            if self._settings["lowercase"] or self._settings["tokenize"]:
                difference += ", or with a release whose rules for case and punctuation gave other words"
            raise self._mismatch(difference)
        for name, tensor in learner.tensors.items():
            tensor[...] = stored.tensors[name]
        return Place(**stored.details["place"])

    def save(self, learner: Learner, place: Place, *, complete: bool = False) -> None:
        """Write the file. A complete checkpoint is replaced by the next run."""
        vocabulary = learner.corpus.vocabulary
        details = {"settings": self._settings, "corpus": self._corpus, "place": asdict(place), "complete": complete}
        tensors = learner.export() | {"counts": vocabulary.counts}
        save_tensors(self.path, Stored("checkpoint", vocabulary.words, tensors, details))
