"""From a name, a file or a folder to the sets that it holds."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from w2v.errors import W2VError
from w2v.evaluation.datasets import catalog
from w2v.evaluation.datasets.layouts import BATS_NAME, read_table
from w2v.evaluation.datasets.semeval_files import PARADIGMS, read_relations, relation_of
from w2v.evaluation.datasets.special_files import read_histories, read_json_lines, read_msr, read_toefl
from w2v.evaluation.tasks.analogy import Analogies
from w2v.evaluation.tasks.next_item import NextItems
from w2v.evaluation.tasks.relatedness import Preferences
from w2v.evaluation.tasks.synonyms import Synonyms
from w2v.evaluation.tasks.task import Task
from w2v.files.paths import StrPath, local, shown
from w2v.files.tables import TextFile

_NOT_A_SET = re.compile(r"\..*|(readme|licen[cs]e|copying|metadata)\b.*", re.IGNORECASE)
_ANSWER_FILES = {".questions": ".answers", ".qst": ".ans"}


def _may_be_a_set(path: Path) -> bool:
    """Leave out what is hidden, notes, and the answers that are read with their questions."""
    return not any(map(_NOT_A_SET.fullmatch, path.parts)) and path.suffix not in _ANSWER_FILES.values()


def _label(task: Task, name: str, entry: catalog.Published | None = None) -> Task:
    task.name, task.credit = name, f"{entry.credit}; terms: {entry.terms}" if entry else ""
    return task


@dataclass(frozen=True)
class SetReader:
    """Reads sets with the values of --task, --column, --columns and --encoding, none of which a published set needs."""

    task: str | None = None
    column: str | None = None
    columns: str | None = None
    encoding: str | None = None

    def read(self, source: StrPath) -> list[Task]:
        """Read a published set's name, a file or a folder. An existing path wins over a name."""
        if not (name := local(source)):
            return [_label(self._parse(source, self.task), shown(source))]
        if os.path.exists(name):
            return list(self._walk(Path(name)))
        if name.lower() in catalog.published():
            return list(self._walk(catalog.locate(name.lower())))
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, catalog.published(), 1))
        raise W2VError(f"{name}: no such file, folder or published set{hint or ' (see `w2v evaluate --list`)'}")

    def _parse(self, path: StrPath, task: str | None) -> Task:
        file = TextFile.read(path, self.encoding)
        if task == "next":
            return NextItems(read_histories(file))
        if next(filter(None, map(str.strip, file.lines)), "").startswith('{"'):
            return Synonyms(read_json_lines(file))
        return read_table(file, task, self.column, self.columns)

    def _file(self, path: Path, task: str | None) -> Task:
        if not self.columns and (found := catalog.recognize(path)):
            entry, file = found
            name = entry.name if len(catalog.checksums()[entry.name]) == 1 else f"{entry.name}/{Path(file).stem}"
            if entry.task == "relation":
                return _label(read_relations([path]), name, entry)
            text = TextFile.read(path)
            if entry.name == "simverb" and text.lines[0].startswith("w1 "):  # the header that its source adds
                text.lines[0] = ""
            if entry.name.startswith("swesat"):
                return _label(Synonyms(read_json_lines(text)), name, entry)
            text.name = file
            return _label(read_table(text, entry.task), name, entry)
        if relation_of(path):
            return _label(read_relations([path]), str(path))
        for asked, answered in _ANSWER_FILES.items():
            if path.suffix == answered or (path.suffix == asked and path.with_suffix(answered).exists()):
                files = (TextFile.read(path.with_suffix(suffix), self.encoding) for suffix in (asked, answered))
                paired = Synonyms(read_toefl(*files)) if asked == ".qst" else Analogies(read_msr(*files))
                return _label(paired, str(path.with_suffix("")))
        return _label(self._parse(path, task), str(path))

    def _walk(self, path: Path) -> Iterator[Task]:
        if not path.is_dir():
            yield self._file(path, self.task)
            return
        files = sorted(file for file in path.rglob("*") if file.is_file() and _may_be_a_set(file.relative_to(path)))
        if not files:
            raise W2VError(f"{path}: the folder holds no sets")
        entry = catalog.recognize_folder(path)
        if (merged := self._as_one_set(path, files, entry)) is not None:
            yield _label(merged, entry.name if entry else str(path), entry)
            return
        for child in sorted(path.iterdir()):
            if _may_be_a_set(child.relative_to(path)):
                yield from self._walk(child)

    def _as_one_set(self, folder: Path, files: list[Path], entry: catalog.Published | None) -> Task | None:
        """Read a folder whose files are the sections of one set."""
        related = [file for file in files if relation_of(file)]
        is_package = len(related) == len(files) or any((folder / n).exists() for n in (PARADIGMS, "Phase2Answers"))
        if is_package and 0 < len(related) == len(set(map(relation_of, related))):
            return read_relations(related)
        task = self.task or (entry.task if entry else None)
        if task == "analogy" or all(BATS_NAME.match(file.name) for file in files):
            parts = [self._file(file, "analogy") for file in files]
            return Analogies(q for part in parts if isinstance(part, Analogies) for q in part.questions)
        if task == "preference":
            parts = [self._file(file, task) for file in files]
            return Preferences((p for part in parts if isinstance(part, Preferences) for p in part.pairs), pooled=False)
        return None
