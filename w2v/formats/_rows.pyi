from enum import IntEnum

from w2v.arrays import Floats, Longs

class Problem(IntEnum):
    NONE = 0
    TOO_FEW = 1
    TOO_MANY = 2
    NOT_A_NUMBER = 3
    NOT_FINITE = 4
    NO_WORD = 5
    NO_LINE_END = 6

def count_lines(data: bytes | memoryview) -> int: ...
def parse_text(data: bytes | memoryview, matrix: Floats) -> tuple[int, int, bytes, Problem]: ...
def parse_binary(
    data: bytes | memoryview, matrix: Floats, has_line_ends: bool, is_last: bool
) -> tuple[Longs, bytes, Problem]: ...
def copy_rows(data: bytes, ends: Longs, matrix: Floats) -> None: ...
def print_rows(words: bytes, matrix: Floats, binary: bool, separator: int) -> memoryview: ...
