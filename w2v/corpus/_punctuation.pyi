from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

class Kind(IntEnum):
    LETTER = 0
    DIGIT = 1
    SPACE = 2
    PUNCTUATION = 3
    WORD_JOINER = 4
    NUMBER_JOINER = 5
    INVISIBLE = 6
    MARK = 7
    LINK = 8
    HALF_FLAG = 9

def separate_punctuation(text: bytes, kinds: NDArray[np.uint8]) -> bytes: ...
