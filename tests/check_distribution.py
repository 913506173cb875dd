"""Check what the sdist and the wheel in a folder hold."""

import platform
import sys
import tarfile
import zipfile
from pathlib import Path

(sdist,), (wheel,) = (Path(sys.argv[1]).glob(pattern) for pattern in ("*.tar.gz", "*.whl"))
with tarfile.open(sdist) as archive:
    generated = [name for name in archive.getnames() if name.endswith((".c", ".cpp", ".so"))]
assert not generated, generated

names = zipfile.ZipFile(wheel).namelist()
variants = ["baseline", "avx2", "avx512"] if platform.machine() == "x86_64" else ["baseline"]
for start in [
    "w2v/py.typed",
    "w2v/_core.pyi",
    "w2v/evaluation/datasets/sets.tsv",
    *(f"w2v/kernels/_{v}." for v in variants),
]:
    assert any(name.startswith(start) for name in names), start
