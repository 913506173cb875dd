"""Chooses the build of w2v/_core.pyx that suits this CPU."""

import os
from functools import cache
from importlib import import_module
from typing import Any

from w2v.errors import UsageError


def supported() -> list[str]:
    """Name the variants that this CPU can run, best last."""
    return import_module("w2v.kernels._baseline").supported_variants()


def variant() -> str:
    """Name the variant in use: the best one, or the one that W2V_KERNEL forces."""
    name = os.environ.get("W2V_KERNEL") or supported()[-1]
    if name not in supported():
        raise UsageError(f"W2V_KERNEL={name}: this CPU can run {', '.join(supported())}")
    return name


@cache
def core() -> Any:
    """Import the kernels; w2v/_core.pyi describes them."""
    return import_module(f"w2v.kernels._{variant()}")
