"""From a name, a file or a folder to the sets that it holds."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from w2v.errors import W2VError
from w2v.evaluation import catalog
from w2v.evaluation.analogy import Analogies, Question
from w2v.evaluation.layouts import read_table
from w2v.evaluation.relatedness import Preferences
from w2v.evaluation.semeval_files import PARADIGMS, read_relations, relation_of
from w2v.evaluation.synonyms import Choice, Synonyms
from w2v.evaluation.task import Task
from w2v.files.paths import StrPath, scheme, shown
from w2v.files.tables import Row, TextFile

_NOT_A_SET = re.compile(r"\..*|(readme|licen[cs]e|copying|metadata)\b.*", re.IGNORECASE)
_ANSWER_FILES = {".questions": ".answers", ".qst": ".ans"}


def _paired_rows(questions: TextFile, answers: TextFile, lines_each: int) -> Iterator[tuple[list[Row], Row]]:
    asked, answered = questions.rows(" "), answers.rows(" ")
    if len(asked) != lines_each * len(answered) or not asked:
        raise W2VError(f"{questions.name}: {len(asked):,} lines do not match the {len(answered):,} of {answers.name}")
    return ((asked[i * lines_each : (i + 1) * lines_each], answer) for i, answer in enumerate(answered))


def _read_msr(questions: TextFile, answers: TextFile) -> Iterator[Question]:
    for (asked,), answer in _paired_rows(questions, answers, 1):
        if len(asked.cells) != 3:
            raise questions.malformed(asked, "three words")
        if len(answer.cells) != 2:
            raise answers.malformed(answer, "a tag and a word")
        a, b, c = asked.cells
        yield Question(answer.cells[0], a, b, c, (answer.cells[1],))


def _read_toefl(questions: TextFile, answers: TextFile) -> Iterator[Choice]:
    for asked, answer in _paired_rows(questions, answers, 5):
        for row, label in zip(asked, ["", "a", "b", "c", "d"], strict=True):
            if len(row.cells) < 2 or not row.cells[0].lower().lstrip("(").startswith(label):
                raise questions.malformed(row, f"the label of {f'choice {label}' if label else 'a stem'} and a word")
        stem, *choices = (" ".join(row.cells[1:]) for row in asked)
        if (letter := answer.cells[-1].lower().strip(".()")) not in list("abcd"):
            raise answers.malformed(answer, "a letter from a to d at the end")
        yield Choice(stem, choices.pop("abcd".index(letter)), choices)


def _read_json_lines(file: TextFile) -> Iterator[Choice]:
    for number, line in enumerate(file.lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        match record:
            case {"item": str(stem), "candidate_answers": list(choices), "label": int(label)} if 0 <= label < len(
                choices
            ) and all(isinstance(choice, str) for choice in choices):
                yield Choice(stem, choices.pop(label), choices)
            case _:
                raise file.malformed(Row(number, []), "JSON with item, candidate_answers and label")


def _label(task: Task, name: str, entry: catalog.Published | None = None) -> Task:
    task.name, task.credit = name, f"{entry.credit}; terms: {entry.terms}" if entry else ""
    return task


@dataclass(frozen=True)
class SetReader:
    """Reads sets with the values of --task, --column and --encoding, none of which a published set needs."""

    task: str | None = None
    column: str | None = None
    encoding: str | None = None

    def read(self, source: StrPath) -> list[Task]:
        """Read a published set's name, a file or a folder. An existing path wins over a name."""
        name = os.fspath(source)
        if name == "-" or scheme(name):
            return [_label(self._parse(name, self.task), shown(name))]
        if os.path.exists(name):
            return list(self._walk(Path(name)))
        if name.lower() in catalog.published():
            return list(self._walk(catalog.locate(name.lower())))
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, catalog.published(), 1))
        raise W2VError(f"{name}: no such file, folder or published set{hint or ' (see `w2v evaluate --list`)'}")

    def _parse(self, path: StrPath, task: str | None) -> Task:
        file = TextFile.read(path, self.encoding)
        if next(filter(None, map(str.strip, file.lines)), "").startswith('{"'):
            return Synonyms(_read_json_lines(file))
        return read_table(file, task, self.column)

    def _file(self, path: Path, task: str | None) -> Task:
        if found := catalog.recognize(path):
            entry, file = found
            name = entry.name if len(catalog.checksums()[entry.name]) == 1 else f"{entry.name}/{Path(file).stem}"
            if entry.task == "relation":
                return _label(read_relations([path]), name, entry)
            text = TextFile.read(path)
            if entry.name == "simverb" and text.lines[0].startswith("w1 "):  # the header that its source adds
                text.lines[0] = ""
            if entry.name.startswith("swesat"):
                return _label(Synonyms(_read_json_lines(text)), name, entry)
            text.name = file
            return _label(read_table(text, self.task or entry.task, self.column), name, entry)
        if relation_of(path):
            return _label(read_relations([path]), str(path))
        for asked, answered in _ANSWER_FILES.items():
            if path.suffix in (asked, answered):
                files = (TextFile.read(path.with_suffix(suffix), self.encoding) for suffix in (asked, answered))
                paired = Synonyms(_read_toefl(*files)) if asked == ".qst" else Analogies(_read_msr(*files))
                return _label(paired, str(path.with_suffix("")))
        return _label(self._parse(path, task), str(path))

    def _walk(self, path: Path) -> Iterator[Task]:
        if not path.is_dir():
            yield self._file(path, self.task)
            return
        files = sorted(file for file in path.rglob("*") if file.is_file() and not _NOT_A_SET.fullmatch(file.name))
        if not files:
            raise W2VError(f"{path}: the folder holds no sets")
        whole = (
            e
            for e in catalog.published().values()
            if len(catalog.checksums()[e.name]) > 1 and catalog.is_whole(e, path)
        )
        entry = next(whole, None)
        if (merged := self._as_one_set(path, files, entry)) is not None:
            yield _label(merged, entry.name if entry else str(path), entry)
            return
        for child in sorted(path.iterdir()):
            if not _NOT_A_SET.fullmatch(child.name) and child.suffix not in _ANSWER_FILES.values():
                yield from self._walk(child)

    def _as_one_set(self, folder: Path, files: list[Path], entry: catalog.Published | None) -> Task | None:
        """Read a folder whose files are the sections of one set."""
        related = [file for file in files if relation_of(file)]
        distinct = len({relation_of(file) for file in related}) == len(related)
        if (
            related
            and distinct
            and (len(related) == len(files) or (folder / PARADIGMS).exists() or (folder / "Phase2Answers").exists())
        ):
            return read_relations(related)
        task = self.task or (entry.task if entry else None)
        if task == "analogy" or all(re.match(r"[IDEL]\d\d \[", file.name) for file in files):
            parts = [self._file(file, "analogy") for file in files]
            return Analogies(q for part in parts if isinstance(part, Analogies) for q in part.questions)
        if task == "preference":
            parts = [self._file(file, task) for file in files]
            return Preferences((p for part in parts if isinstance(part, Preferences) for p in part.pairs), pooled=False)
        return None
