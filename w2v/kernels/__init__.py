"""`core` is the build of w2v/_core.pyx that suits this CPU, or the one that W2V_KERNEL forces."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from w2v.errors import UsageError

__all__ = ["SUPPORTED", "VARIANT", "core"]

_RUNNABLE = import_module("w2v.kernels._baseline").supported_variants()
SUPPORTED: list[str] = [name for name in _RUNNABLE if find_spec(f"w2v.kernels._{name}")]  # universal2 builds one
VARIANT = os.environ.get("W2V_KERNEL") or SUPPORTED[-1]
if VARIANT not in SUPPORTED:
    raise UsageError(f"W2V_KERNEL={VARIANT}: this build and CPU can run {', '.join(SUPPORTED)}")

if TYPE_CHECKING:
    from w2v import _core as core
else:
    core = import_module(f"w2v.kernels._{VARIANT}")
