"""Print the demo's corpus: the source of Python's standard library and NumPy, as lower-cased words."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import numpy

LEFT_OUT = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


def source_files() -> Iterator[Path]:
    """Yield the modules, without tests and tables of characters."""
    for root in (Path(sysconfig.get_path("stdlib")), Path(numpy.__file__).parent):
        yield from (path for path in sorted(root.rglob("*.py")) if not LEFT_OUT & {*path.relative_to(root).parts})


for path in source_files():
    for paragraph in path.read_text("utf-8", "replace").split("\n\n"):
        if words := re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])", paragraph):  # StreamReader is two words
            print(" ".join(words).lower())
