"""Finding the table in a set's file: its title, header, sections and kinds of column."""

import re
from collections import Counter
from dataclasses import dataclass

from w2v.files.tables import Row, TextFile, to_number

CLASS_HEADINGS = ("category", "class", "label", "cluster")
_IDENTIFIERS = ("", "id", "index", "unnamed: 0")
_HEADING = re.compile(
    r"|[a-d]\*?|\d|id|index|type|section|stem|item|question|target|expected|correct|right|"
    r"(word|w|choice|option|answer|wrong|distractor|candidate)[ _]?[\da-e]?|" + "|".join(CLASS_HEADINGS)
)


@dataclass
class Table:
    """A file's rows under one delimiter, without its title, its header and any column of row numbers."""

    file: TextFile
    delimiter: str
    header: list[str]
    rows: list[Row]
    sections: list[str]  # of each row, from the ": name" lines
    numeric: list[bool]  # of each column
    title: list[Row]

    @property
    def width(self) -> int:
        return len(self.numeric)

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows if index < len(row.cells)]

    def require(self, row: Row, width: int, expected: str) -> list[str]:
        if len(row.cells) != width or not all(row.cells):
            raise self.file.malformed(row, expected)
        return row.cells


def _is_section(row: Row) -> bool:
    return row.cells[0][:1] == ":" and (row.cells[0][1:2] in ("", " ") or len(row.cells) == 1)


def _is_header(cells: list[str], numeric: list[bool]) -> bool:
    if any(numeric[1:]):  # it has a name, not a damaged number, where the first score should be
        name = "".join(cells[numeric.index(True, 1) :][:1]).lower()
        return (
            len(cells) >= len(numeric)
            and bool(re.fullmatch(r"[^\W\d](?!.*\d[.,]\d).*", name))
            and name not in ("na", "n/a", "nan", "inf", "null")
        )
    names = [cell.lower() for cell in cells]
    if (names[0] == "id" and len(cells) > 4) or ("word" in names and set(names) & set(CLASS_HEADINGS)):
        return True
    return len(cells) == len(numeric) and all(map(_HEADING.fullmatch, names)) and max(map(len, names)) > 1


def _count_preamble(rows: list[Row], numeric: list[bool], delimiter: str) -> tuple[int, bool]:
    """Count the rows before the data, and tell whether the last of them is a header."""
    count = 0
    for i, row in enumerate(rows[:-1][:8]):
        # Between spaces a title looks like a header, and words such as w1 look like headings.
        may_be_last = (any(numeric[1:]) and delimiter != " ") or not _is_header(rows[i + 1].cells, numeric)
        if _is_header(row.cells, numeric) and may_be_last:
            return i + 1, True
        if _is_section(row):
            return i, False
        fits = [to_number(cell) is not None for cell in row.cells][:3] == numeric[:3]
        is_prose = len(row.cells) > len(numeric) + 1 if delimiter == " " else len(row.cells) == 1
        if fits and any(numeric):
            break
        if (is_prose and count == i) or (len(row.cells) != len(numeric) and rows[i + 1].line > row.line + 1):
            count = i + 1
    starts_sections = next((i for i, row in enumerate(rows[:8]) if _is_section(row)), None)
    return count if starts_sections is None else starts_sections, False


def _score_last(rows: list[Row], numeric: list[bool]) -> tuple[list[Row], list[bool]]:
    """Move a column of numbers behind the two words, if its heading says that they are not row numbers."""
    column = numeric.index(True)
    heading = next(row.cells[column] for row in rows if len(row.cells) == 3).lower()
    if to_number(heading) is not None or heading in _IDENTIFIERS:
        return rows, numeric
    moved = [Row(line, [*cells[:column], *cells[column + 1 :], *cells[column : column + 1]]) for line, cells in rows]
    return moved, [False, False, True]


def find_table(file: TextFile, delimiter: str) -> Table:
    """Split a file at one delimiter, and take the shape of most of its rows for the table's."""
    rows = file.rows(delimiter)
    sample = [row.cells for row in rows[:2000] if not _is_section(row)]
    widths = Counter(map(len, sample))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    usual = [cells for cells in sample if len(cells) == width]
    usual = usual[1:] or usual  # the first may be a header
    numeric = [2 * sum(to_number(cells[i]) is not None for cells in usual) >= len(usual) for i in range(width)]
    if width == 3 and numeric[:2].count(True) == 1 and not numeric[2]:
        rows, numeric = _score_last(rows, numeric)
    skipped, has_header = _count_preamble(rows, numeric, delimiter)
    if not has_header and any(len(row.cells) == width for row in rows[:skipped]) and not any(numeric):
        skipped = 0  # questions before the first section
    table = Table(file, delimiter, [], [], [], numeric, rows[: skipped - has_header])
    if has_header:
        table.header = [cell.lower() for cell in rows[skipped - 1].cells]
    section = ""
    for row in rows[skipped:]:
        if _is_section(row):
            section = " ".join(row.cells).lstrip(": ")
        else:
            table.rows.append(row)
            table.sections.append(section)
    _drop_identifiers(table)
    return table


def _drop_identifiers(table: Table) -> None:
    """Remove a first column of row numbers or identifiers such as q17."""
    firsts = table.column(0)
    named = bool(table.header) and table.header[0] in _IDENTIFIERS
    serial = (
        table.width > 3 and all(re.search(r"\d$", cell) for cell in firsts[1:]) and len(set(firsts)) == len(firsts) > 2
    )
    if not named and not (serial and not any(table.sections) and not table.numeric[2]):
        return
    if not table.header and not re.search(r"\d$", firsts[0]):
        table.header = [cell.lower() for cell in table.rows.pop(0).cells]
        del table.sections[0]
    table.header, table.numeric = table.header[1:], table.numeric[1:]
    table.rows = [Row(line, cells[1:]) for line, cells in table.rows]
