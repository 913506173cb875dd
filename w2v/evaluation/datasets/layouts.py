"""Recognising a set's task from the shape of its table. docs/evaluation.md lists the layouts."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from w2v.errors import W2VError
from w2v.evaluation.datasets.set_table import CLASS_HEADINGS, Table, find_table
from w2v.evaluation.prototypes import ROLES, role_in_name
from w2v.evaluation.tasks.analogy import Analogies, Question, questions_from_pairs
from w2v.evaluation.tasks.categories import Categories
from w2v.evaluation.tasks.relatedness import Preferences, RatedPair, Relatedness
from w2v.evaluation.tasks.sentences import Sentences
from w2v.evaluation.tasks.synonyms import Choice, Synonyms
from w2v.evaluation.tasks.task import Task
from w2v.files.tables import Row, TextFile, to_number

MAX_PAIRS = 1000  # in a list whose every two pairs make a question
PHRASE_WORDS = 4  # at most

BATS_NAME = re.compile(r"[IDEL]\d\d \[")
_PUBLISHED_SCORES = ("simlex999", "human (mean)")
_PART_OF_SPEECH = re.compile(r"[nvajr]|nn|vb|jj|noun|verb|adj|adv", re.IGNORECASE)


def _role_column(table: Table) -> int | None:
    if "role" in table.header:
        return table.header.index("role")
    return 2 if table.width > 3 and all(cell.lower() in ROLES for cell in table.column(2)) else None


def _word_columns(table: Table) -> list[int]:
    """Find a rated pair's words: by their headings, or as the only two columns that hold words, or else first."""
    if len(headed := [i for i, name in enumerate(table.header) if re.fullmatch(r"w(ord)?[ _]?[12]", name)]) == 2:
        return headed
    texts = [i for i in range(table.width) if not table.numeric[i] and i != _role_column(table)]
    texts = texts[:2] + [i for i in texts[2:] if not all(map(_PART_OF_SPEECH.fullmatch, table.column(i)))]
    if len(texts) == 3 and any(table.numeric[texts[1] : texts[2]]):  # a remark after the score
        texts.pop()
    if len(texts) > 2:
        raise table.problem("several columns could be the words; choose with --columns A,B,SCORE")
    return texts if len(texts) == 2 else [0, 1]


def _score_column(table: Table, words: list[int], column: str | None) -> int:
    numeric = [i for i in range(table.width) if table.numeric[i] and i not in words]
    if column is not None:
        return table.find(column)
    if known := [i for i, name in enumerate(table.header) if name in _PUBLISHED_SCORES]:
        return known[0]
    marks = (cell for row in table.rows for cell in row.cells[3:])
    is_rare_words = len(numeric) > 7 and not table.header and all(re.fullmatch(r"(\d|10)([.,]0*)?", m) for m in marks)
    if len(numeric) != 1 and not is_rare_words:  # which has the mean, and then each rater's mark
        raise table.problem("several columns could be the score; choose with --column, or --columns A,B,SCORE")
    return numeric[0]


def _rated_pairs(table: Table, column: str | None) -> list[RatedPair]:
    words, role = _word_columns(table), _role_column(table)
    score = _score_column(table, words, column)
    has_raters = sum(table.numeric[score + 1 :]) > 1  # of whom each row may have more or fewer
    fewest = score + 1 if has_raters or table.delimiter != " " else table.width  # spaces cannot mark an empty cell
    default_role = role_in_name(Path(table.file.name).name)
    pairs = []
    for row in table.rows:
        first, second, number = ("".join(row.cells[i : i + 1]) for i in (*words, score))
        fits = fewest <= len(row.cells) and (has_raters or len(row.cells) <= max(table.width, len(table.header)))
        if (rating := to_number(number)) is None or not (fits and first and second):
            hint = " (or a header that --columns names)" if row is table.rows[0] and not table.header else ""
            raise table.file.malformed(row, f"two words and a number in column {table.places[score]}{hint}")
        pairs.append(
            RatedPair(first, second, rating, default_role if role is None else "".join(row.cells[role : role + 1]))
        )
    return pairs


def _analogies(table: Table) -> Analogies:
    if table.width == 2:
        return _pair_list(table)
    has_type = table.width == 5 and table.header[:1] in (["type"], ["section"], ["category"])
    questions = []
    for row in table.rows:
        *kind, a, b, c, d = table.require(row, 4 + has_type, "four words")
        questions.append(Question(kind[0] if kind else table.sections[row.line], a, b, c, (d,)))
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
    return "word" in table.header and bool(CLASS_HEADINGS & {*table.header})


def _categories(table: Table) -> Categories:
    kind = _class_column(table)
    if kind is None or (table.width != 2 and not _names_classes(table)):
        raise table.problem("expected two columns, headed `word` and `category`")
    if table.width > 2:
        table, kind = table.only([table.header.index("word"), kind]), 1
    rows = [row for row in table.rows if kind or not _lacks_only_its_word(table, row)]
    cells = (table.require(row, 2, "a word and its class") for row in rows)
    return Categories((pair[1 - kind], pair[kind]) for pair in cells)


def _synonyms(table: Table) -> Synonyms:
    ends_in_digits = [all(cell[-1:].isdigit() for cell in table.column(i)) for i in (0, 1)]
    if ends_in_digits == [True, False] and table.delimiter != "|" and not table.header:
        raise table.problem("the first column could be the stem or an identifier; head it `stem` or `id`")
    choices = []
    for row in table.rows:
        width = len(row.cells) if table.delimiter == "|" else table.width
        cells = table.require(row, max(width, 3), "a stem, the right choice and the wrong ones (or give --task next)")
        stem, right = (
            (table.header.index(name) for name in ("question", "answer"))
            if {"question", "answer"} <= set(table.header)
            else (0, 1)
        )
        wrong = [cell for i, cell in enumerate(cells) if i not in (stem, right) and cell != cells[right]]
        choices.append(Choice(cells[stem], cells[right], wrong))
    return Synonyms(choices)


def _holds_sentences(table: Table) -> bool:
    """Tell whether most cells in the first two columns of text are longer than a phrase."""
    texts = [i for i in range(table.width) if not table.numeric[i]][:2]
    cells = [cell for i in texts for cell in table.column(i)]
    return 2 * sum(cell.count(" ") >= PHRASE_WORDS for cell in cells) > len(cells)


def _guess_task(table: Table) -> str | None:
    if _names_classes(table):
        return "categorization"
    if any(table.sections.values()) or "word3" in table.header or BATS_NAME.match(Path(table.file.name).name):
        return "analogy" if table.width in (2, 4, 5) else None
    if table.width == 2:
        return None if _class_column(table) is None or any(table.numeric) else "categorization"
    if any(table.numeric):
        is_rated = any(table.numeric[2:]) or table.header
        if is_rated and _holds_sentences(table):
            return "sentence"
        return ("relatedness" if _role_column(table) is None else "preference") if is_rated else None
    if table.delimiter == "|" or {"question", "stem"} & {*table.header} or (table.width > 4 and table.delimiter != " "):
        return "synonym"
    return "analogy" if table.width == 4 else None


def _chosen(table: Table, columns: list[str]) -> Table:
    """Keep the columns of --columns. Before a score, two columns are words, whatever they look like."""
    for row in table.rows:
        if len(row.cells) > max(table.width, len(table.header)) and sum(table.numeric) < 3:
            raise table.file.malformed(row, f"{table.width} columns")
    table = table.only(list(map(table.find, columns)))
    return replace(table, numeric=[False, False, True]) if table.width == 3 and table.numeric[2] else table


def read_table(file: TextFile, task: str | None, column: str | None = None, columns: str | None = None) -> Task:
    """Read a set with the first delimiter under which it has a layout. `task` settles what it is for."""
    column, names = column and column.lower(), [name.strip() for name in columns.lower().split(",")] if columns else []
    builders: dict[str, Callable[[Table], Task]] = {
        "analogy": _analogies,
        "relatedness": lambda table: Relatedness(_rated_pairs(table, column)),
        "sentence": lambda table: Sentences(_rated_pairs(table, column)),
        "preference": lambda table: Preferences(_rated_pairs(table, column)),
        "categorization": _categories,
        "synonym": _synonyms,
    }
    for delimiter in file.delimiters():
        table = find_table(file, delimiter, [column] if column else names)
        if not table.rows or table.width < 2:
            continue
        table = _chosen(table, names) if names else table
        chosen = task or _guess_task(table)
        if chosen in builders and (
            chosen not in ("relatedness", "sentence", "preference") or (table.width > 2 and any(table.numeric))
        ):
            return builders[chosen](table)
    cause = f"its layout does not fit --task {task}" if task else "its layout fits no task"
    start = next(filter(str.strip, file.lines), None)
    cause = f"{cause}: it starts {start[:50]!r}" if start else "the file is empty"
    raise W2VError(f"{file.name}: {cause}; see --columns and the layouts in `w2v evaluate --help`")
