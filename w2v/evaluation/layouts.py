"""Recognising a set's task from the shape of its table. docs/evaluation.md lists the layouts."""

import re
from collections.abc import Callable
from pathlib import Path

from w2v.errors import W2VError, warn
from w2v.evaluation.analogy import Analogies, Question, questions_from_pairs
from w2v.evaluation.categories import Categories
from w2v.evaluation.prototypes import ROLES, role_in_name
from w2v.evaluation.relatedness import Preferences, RatedPair, Relatedness
from w2v.evaluation.set_table import CLASS_HEADINGS, Table, find_table
from w2v.evaluation.synonyms import Choice, Synonyms
from w2v.evaluation.task import Task
from w2v.files.tables import Row, TextFile, to_number

MAX_PAIRS = 1000  # in a list whose every two pairs make a question

BATS_NAME = re.compile(r"[IDEL]\d\d \[")
_PUBLISHED_SCORES = ("simlex999", "human (mean)")


def _score_column(table: Table, column: str | None) -> int:
    name, numeric = table.file.name, [i for i, is_numeric in enumerate(table.numeric) if is_numeric and i > 1]
    if len(numeric) == 1 and column is None:
        return numeric[0]
    # --column counts as the file does, with any column of row numbers.
    dropped = len(table.file.rows(table.delimiter)[-1].cells) - len(table.rows[-1].cells)
    labels = {str(i + 1 + dropped): i for i in numeric} | {h: i for i, h in enumerate(table.header) if i in numeric}
    listed = ", ".join(f"{i + 1 + dropped}" + "".join(f" ({h})" for h in table.header[i : i + 1]) for i in numeric)
    if column is not None:
        if column.lower() not in labels:
            raise W2VError(f"{name}: --column {column} is not one of the numeric columns: {listed}")
        return labels[column.lower()]
    if known := [labels[header] for header in _PUBLISHED_SCORES if header in labels]:
        return known[0]
    singles = (cell for row in table.rows for cell in row.cells[3:])
    if len(numeric) > 7 and not table.header and all(re.fullmatch(r"(\d|10)([.,]0*)?", cell) for cell in singles):
        return 2  # Rare Words: the mean, then each rater's mark
    raise W2VError(f"{name}: several columns could be the score: {listed}; choose one with --column")


def _role_column(table: Table) -> int | None:
    if "role" in table.header:
        return table.header.index("role")
    return 2 if table.width > 3 and all(cell.lower() in ROLES for cell in table.column(2)) else None


def _rated_pairs(table: Table, column: str | None) -> list[RatedPair]:
    score, role = _score_column(table, column), _role_column(table)
    first, second = [i for i in range(3) if i != role][:2]
    ragged = table.width > score + 1 and table.delimiter != " "  # later cells may be empty
    default_role = role_in_name(Path(table.file.name).name)
    pairs = []
    for row in table.rows:
        cells = row.cells
        rating = to_number(cells[score]) if len(cells) > max(score, role or 0) else None
        surplus = len(cells) > max(table.width, len(table.header)) and not (ragged and table.width > 8)
        if rating is None or surplus or not (cells[first] and cells[second]):
            raise table.file.malformed(row, f"two words and a number in column {score + 1}")
        pairs.append(RatedPair(cells[first], cells[second], rating, default_role if role is None else cells[role]))
    return pairs


def _analogies(table: Table) -> Analogies:
    if table.width == 2:
        return _pair_list(table)
    has_type = table.width == 5 and table.header[:1] in (["type"], ["section"], ["category"])
    questions = []
    for row, section in zip(table.rows, table.sections, strict=True):
        *kind, a, b, c, d = table.require(row, 4 + has_type, "four words")
        questions.append(Question(kind[0] if kind else section, a, b, c, (d,)))
    return Analogies(questions)


def _pair_list(table: Table) -> Analogies:
    if not 2 <= len(table.rows) <= MAX_PAIRS:
        raise W2VError(f"{table.file.name}: a list of pairs needs from 2 to {MAX_PAIRS:,} rows")
    pairs = []
    for row in table.rows:
        word, answers = table.require(row, 2, "a word and its answers, joined by /")
        pairs.append((word, tuple(filter(None, map(str.strip, answers.split("/")))) or (answers,)))
    return Analogies(questions_from_pairs(Path(table.file.name).stem, pairs))


def _class_column(table: Table) -> int | None:
    """Find the column of classes, by its name or because its values recur."""
    if named := [i for i, name in enumerate(table.header) if name in CLASS_HEADINGS]:
        return named[0]
    distinct = [len(set(table.column(i))) for i in (0, 1)]
    return distinct.index(min(distinct)) if 2 * min(distinct) <= max(distinct) else None


def _lacks_only_its_word(table: Table, row: Row) -> bool:
    """AP and BLESS end each class with such a row, which is not a row cut short."""
    return len(row.cells) == 1 and table.file.lines[row.line - 1].rstrip(' "').endswith(table.delimiter)


def _names_classes(table: Table) -> bool:
    return "word" in table.header and bool(set(table.header) & set(CLASS_HEADINGS))


def _categories(table: Table) -> Categories:
    if table.width > 2 and _names_classes(table):
        word, kind = table.header.index("word"), _class_column(table) or 0
        wanted = (Row(line, cells[word : word + 1] + cells[kind : kind + 1]) for line, cells in table.rows)
        return Categories((a, b) for a, b in (table.require(row, 2, "a word and its class") for row in wanted))
    if table.width != 2 or (index := _class_column(table)) is None:
        raise W2VError(f"{table.file.name}: expected two columns, headed `word` and `category`")
    rows = [row for row in table.rows if index or not _lacks_only_its_word(table, row)]
    cells = (table.require(row, 2, "a word and its class") for row in rows)
    return Categories((pair[1 - index], pair[index]) for pair in cells)


def _synonyms(table: Table) -> Synonyms:
    choices = []
    for row in table.rows:
        width = len(row.cells) if table.delimiter == "|" else table.width
        cells = table.require(row, max(width, 3), "a stem, the right choice and the wrong ones")
        stem, right = (
            (table.header.index(name) for name in ("question", "answer"))
            if {"question", "answer"} <= set(table.header)
            else (0, 1)
        )
        wrong = [cell for i, cell in enumerate(cells) if i not in (stem, right) and cell != cells[right]]
        choices.append(Choice(cells[stem], cells[right], wrong))
    return Synonyms(choices)


def _guess_task(table: Table) -> str | None:
    if _names_classes(table):
        return "categorization"
    if any(table.numeric[2:]) and not any(table.sections):
        return "relatedness" if _role_column(table) is None else "preference"
    if any(table.numeric):
        return None
    if any(table.sections) or "word3" in table.header or BATS_NAME.match(Path(table.file.name).name):
        return "analogy" if table.width in (2, 4, 5) else None
    if table.width == 2:
        return None if _class_column(table) is None else "categorization"
    if (
        table.delimiter == "|"
        or {"question", "stem"} & set(table.header)
        or (table.width > 4 and table.delimiter != " ")
    ):
        return "synonym"
    return "analogy" if table.width == 4 else None


def read_table(file: TextFile, task: str | None, column: str | None) -> Task:
    """Read a set with the first delimiter under which it has a layout. `task` settles what it is for."""
    builders: dict[str, Callable[[Table], Task]] = {
        "analogy": _analogies,
        "relatedness": lambda table: Relatedness(_rated_pairs(table, column)),
        "preference": lambda table: Preferences(_rated_pairs(table, column)),
        "categorization": _categories,
        "synonym": _synonyms,
    }
    for delimiter in file.delimiters():
        table = find_table(file, delimiter)
        if not table.rows or table.width < 2:
            continue
        chosen = task or _guess_task(table)
        is_rated = chosen in ("relatedness", "preference")
        if chosen in builders and (is_rated == any(table.numeric[2:]) or (not is_rated and _names_classes(table))):
            for row in table.title[:1]:
                warn(f"{file.name}: took line {row.line} for a title: {file.lines[row.line - 1][:50]!r}")
            return builders[chosen](table)
    cause = "the file is empty" if not "".join(file.lines).strip() else "its layout fits no task"
    if task and any(file.lines):
        cause = f"its layout does not fit --task {task}"
    raise W2VError(f"{file.name}: {cause}; `w2v evaluate --help` lists the layouts")
