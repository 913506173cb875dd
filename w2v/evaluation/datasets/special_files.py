"""The layouts that are not one table: MSR's and TOEFL's pairs of files, JSON Lines, and histories."""

import json
import sys
from collections.abc import Iterator

from w2v.errors import W2VError
from w2v.evaluation.tasks.analogy import Question
from w2v.evaluation.tasks.synonyms import Choice
from w2v.files.escapes import from_cell
from w2v.files.tables import Row, TextFile


def _paired_rows(questions: TextFile, answers: TextFile, lines_each: int) -> Iterator[tuple[list[Row], Row]]:
    asked, answered = questions.rows(" "), answers.rows(" ")
    if len(asked) != lines_each * len(answered) or not asked:
        raise W2VError(f"{questions.name}: {len(asked):,} lines do not match the {len(answered):,} of {answers.name}")
    return ((asked[i * lines_each : (i + 1) * lines_each], answer) for i, answer in enumerate(answered))


def read_msr(questions: TextFile, answers: TextFile) -> Iterator[Question]:
    """Read lines such as "good better rough", and their answers such as "JJ_JJR rougher"."""
    for (asked,), answer in _paired_rows(questions, answers, 1):
        if len(asked.cells) != 3:
            raise questions.malformed(asked, "three words")
        if len(answer.cells) != 2:
            raise answers.malformed(answer, "a tag and a word")
        a, b, c = asked.cells
        yield Question(answer.cells[0], a, b, c, (answer.cells[1],))


def read_toefl(questions: TextFile, answers: TextFile) -> Iterator[Choice]:
    """Read a stem and four labelled choices on five lines, and an answer line that ends in a letter."""
    for asked, answer in _paired_rows(questions, answers, 5):
        for row, label in zip(asked, ["", "a", "b", "c", "d"], strict=True):
            if len(row.cells) < 2 or not row.cells[0].lower().lstrip("(").startswith(label):
                raise questions.malformed(row, f"the label of {f'choice {label}' if label else 'a stem'} and a word")
        stem, *choices = (" ".join(row.cells[1:]) for row in asked)
        if (letter := answer.cells[-1].lower().strip(".()")) not in list("abcd"):
            raise answers.malformed(answer, "a letter from a to d at the end")
        yield Choice(stem, choices.pop("abcd".index(letter)), choices)


def read_json_lines(file: TextFile) -> Iterator[Choice]:
    """Read SweSAT's layout."""
    for number, line in enumerate(file.lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            stem, choices, label = record["item"], record["candidate_answers"], record["label"]
            is_valid = isinstance(choices, list) and all(isinstance(word, str) for word in [stem, *choices])
        except (ValueError, KeyError, TypeError, RecursionError):
            is_valid = False
        if not is_valid or not isinstance(label, int) or not 0 <= label < len(choices):
            raise file.malformed(Row(number, []), "JSON with item, candidate_answers and label")
        yield Choice(stem, choices.pop(label), choices)


def read_histories(file: TextFile) -> list[list[str]]:
    """Read lines of items, as --hold-out writes them. In a file without tabs, spaces separate the items."""
    separator = "\t" if any("\t" in line.strip() for line in file.lines) else " "
    histories = []
    for number, line in enumerate(file.lines, 1):
        items = list(filter(None, line.split(separator))) if line.strip() else []
        if '"' in line:  # as a spreadsheet adds them; --hold-out escapes an item's own
            items = [item[1:-1] if len(item) > 2 and item[0] == item[-1] == '"' else item for item in items]
        if len(items) == 1:
            raise file.error(number, f"expected a history and then its next item, not {line[:70]!r}")
        if items:
            histories.append(list(map(from_cell if "\\" in line else sys.intern, items)))
    if not histories:
        raise W2VError(f"{file.name}: the file is empty")
    return histories
