"""Finding the table in a set's file. A line is left out only where it cannot be an item."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from w2v.errors import W2VError
from w2v.files.tables import Row, TextFile, to_number

CLASS_HEADINGS = {"category", "class", "label", "cluster"}
_ROW_NUMBER_HEADINGS = ("", "id", "index", "unnamed: 0")
_SCORE_HEADING = re.compile(r"scor|sim|rat(e\b|ing)|mean|av(g|erage)|gold|human|\brel|assoc|value|weight|label|judg")
_WORD_HEADING = re.compile(
    r"|[a-d]\*?|\d|id|index|type|section|stem|question|target|expected|correct|first|second|left|right|"
    r"(word|w|term|item|choice|option|answer|wrong|distractor|candidate)[ _]?[\da-e]?|" + "|".join(CLASS_HEADINGS)
)
_NUMBERED_HEADINGS = re.compile(r"(.+)[1a]\n\1[2b]")  # Wort1 and Wort2
_NO_HEADING = re.compile(r"tb[adc]|todo|n/?a|nan|inf|null|none|missing|unknown|[\W\d].*|.*\d[.,]\d.*|.?")


@dataclass(frozen=True)
class Table:
    """A file's items under one delimiter. `header` is in lower case, and `places` counts the file's columns from 1."""

    file: TextFile
    delimiter: str
    header: list[str]
    rows: list[Row]
    sections: dict[int, str]  # by line, from the ": name" lines
    numeric: list[bool]  # of each column: whether most rows have a number there
    places: list[int]

    @property
    def width(self) -> int:
        return len(self.numeric)

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows if index < len(row.cells)]

    def require(self, row: Row, width: int, expected: str) -> list[str]:
        if len(row.cells) != width or not all(row.cells):
            raise self.file.malformed(row, expected)
        return row.cells

    def only(self, columns: list[int]) -> "Table":
        """Keep some columns. A cell that a row lacks is empty."""
        rows = [Row(line, ["".join(cells[i : i + 1]) for i in columns]) for line, cells in self.rows]
        numeric, places = [self.numeric[i] for i in columns], [self.places[i] for i in columns]
        return replace(self, header=[], rows=rows, numeric=numeric, places=places)

    def problem(self, cause: str) -> W2VError:
        """Make an error that shows the columns, each by its heading or else its first cell."""
        names = zip(self.places, self.header or self.rows[0].cells, strict=False)
        shown = ", ".join(f"{place} ({name[:20]!r})" for place, name in names)
        return W2VError(f"{self.file.name}: {cause}; the columns are {shown}")

    def find(self, name: str) -> int:
        """Look a column up by its heading or its number."""
        for names in (self.header, list(map(str, self.places)))[:: -1 if name.isdecimal() else 1]:
            if name in names[: self.width]:
                return names.index(name)
        raise self.problem(f"there is no column {name!r}")


def _is_section(row: Row) -> bool:
    return row.cells[0][:1] == ":" and (row.cells[0][1:2] in ("", " ") or len(row.cells) == 1)


def _code_stems(cells: list[str]) -> set[str]:
    """Give "sku" for sku12."""
    return {match[1].lower() for cell in cells if (match := re.fullmatch(r"(.*\D)\d+", cell))}


def _counts_rows(rows: list[Row]) -> bool:
    """Tell whether the first cells are 1, 2, 3 or q0, q1, q2, and the second ones are something else."""
    prefix = "q" if rows[0].cells[0].startswith("q") else ""
    first = int(rows[0].cells[0] == prefix + "1")
    in_order = all(cells[0] == f"{prefix}{number}" for number, (_, cells) in enumerate(rows, first))
    return in_order and len(rows) > 1 and not re.fullmatch(prefix + r"\d+", "".join(rows[0].cells[1:2]))


def _has_header(table: Table, asked: list[str]) -> bool:
    """Tell whether the first row has names that the user gave, or usual ones that are not spelt like the items."""
    first, *items = table.rows
    names = [cell.lower() for cell in first.cells]
    words = [name for name, is_numeric in zip(names, table.numeric, strict=False) if not is_numeric]
    scores = [name for name, is_numeric in zip(names, table.numeric, strict=False) if is_numeric and name]
    was_asked_for = any(name in names for name in asked if not name.isdecimal())
    heads_classes = "word" in names and not CLASS_HEADINGS.isdisjoint(names)
    heads_scores = any(map(_SCORE_HEADING.search, scores))
    heads_row_numbers = (names[0] == "id" and len(names) > 4) or (_counts_rows(items) and not _counts_rows(table.rows))
    if was_asked_for or heads_classes or (len(names) > 2 and (heads_scores or heads_row_numbers)):
        return True
    codes = set().union(*(_code_stems(row.cells) for row in items[:100]))
    if len(names) < table.width or codes & _code_stems(words) or (scores and all(map(_NO_HEADING.fullmatch, scores))):
        return False
    is_usual = all(map(_WORD_HEADING.fullmatch, words)) and max(map(len, names)) > 1
    return is_usual or bool(scores and _NUMBERED_HEADINGS.fullmatch("\n".join(words)))


def _is_title(row: Row, following: Row, table: Table) -> bool:
    """A title is prose, or stands apart, and would be no item under any delimiter."""
    words = re.split(r"[\s,;|]+", " ".join(row.cells))
    has_shape = [to_number(word) is not None for word in words] == table.numeric and "word" not in following.cells
    stands_apart = following.line > row.line + 1 or _is_section(following)
    if table.delimiter == " ":
        return not has_shape and (stands_apart or (len(words) > table.width + 1 and to_number(words[-1]) is None))
    return len(row.cells) == 1 and (stands_apart or len(words) > 1) and not (has_shape and table.width > 2)


def _whole_table(file: TextFile, delimiter: str) -> Table:
    """Take the shape of most rows for the table's, and leave out only the title and the sections' names."""
    rows = file.rows(delimiter)
    sample = [row.cells for row in rows[:2000] if len(row.cells) > 1 and not _is_section(row)]
    widths = Counter(map(len, sample))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    usual = [cells for cells in sample if len(cells) == width]
    usual = usual[1:] or usual  # the first may be a header
    numeric = [2 * sum(to_number(cells[i]) is not None for cells in usual) >= len(usual) for i in range(width)]
    table, section = Table(file, delimiter, [], [], {}, numeric, list(range(1, width + 1))), ""
    for row, following in zip(rows, rows[1:] + rows[-1:], strict=True):
        if _is_section(row):
            section = " ".join(row.cells).lstrip(": ")
        elif table.rows or section or not _is_title(row, following, table):
            table.rows.append(row)
            table.sections[row.line] = section
    return table


def find_table(file: TextFile, delimiter: str, asked: list[str]) -> Table:
    """Split a file at one delimiter, and take off its header and row numbers. The user named the `asked` columns."""
    table = _whole_table(file, delimiter)
    if len(table.rows) > 1 and _has_header(table, asked):
        table = replace(table, header=[cell.lower() for cell in table.rows[0].cells], rows=table.rows[1:])
    is_headed = bool(table.header) and table.header[0] in _ROW_NUMBER_HEADINGS
    if table.width < 3 or {"1", *table.header[:1]} & {*asked} or not table.rows:
        return table
    if is_headed or (table.width > 3 and not any(table.sections.values()) and _counts_rows(table.rows)):
        rows = [Row(line, cells[1:]) for line, cells in table.rows if len(cells) > 1]
        return replace(table, header=table.header[1:], rows=rows, numeric=table.numeric[1:], places=table.places[1:])
    return table
