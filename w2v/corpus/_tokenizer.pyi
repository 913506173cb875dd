from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids, Longs

MAX_WORD_BYTES: int
MAX_ENTRY_BYTES: int

class WordTable:
    size: int
    longest: int
    skipped: int
    def __init__(self, longest: int = ...) -> None: ...
    @property
    def counts(self) -> Longs: ...
    def add(self, words: list[bytes]) -> Ids: ...
    def encode(self, text: bytes | memoryview, is_split: bool = False) -> Ids: ...
    def spell(self, ids: Longs) -> bytes: ...
    def keep(self, ids: Longs) -> None: ...

class Kind(IntEnum):
    LETTER = 0
    DIGIT = 1
    SPACE = 2
    PUNCTUATION = 3
    WORD_JOINER = 4
    NUMBER_JOINER = 5
    INVISIBLE = 6

def separate_punctuation(text: bytes, kinds: NDArray[np.uint8]) -> bytes: ...
