"""The cores and the memory that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from w2v.errors import W2VError

PROC = Path("/proc")
CGROUPS = Path("/sys/fs/cgroup")


def _cgroup_limits(controller: str, *names: str) -> Iterator[list[int]]:
    """Yield the numbers in the named files, for each control group above this process that sets them."""
    with suppress(OSError):
        for line in (PROC / "self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                for folder in (Path(group), *Path(group).parents):
                    home = CGROUPS / controller / folder.relative_to("/")
                    with suppress(OSError, ValueError):  # no such file, or "max"
                        yield [int(field) for name in names for field in (home / name).read_text().split()]


def affinity() -> set[int]:
    """Give the numbers of the cores that this process may run on."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def cores() -> int:
    """Count the cores that affinity and the cgroup quota leave to this process."""
    quotas = [*_cgroup_limits("", "cpu.max"), *_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([len(affinity())] + [math.ceil(quota / period) for quota, period in quotas if quota > 0])


def memory() -> int:
    """Give the bytes of memory that this process may use."""
    limits = [*_cgroup_limits("", "memory.max"), *_cgroup_limits("memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")] + [limit for (limit,) in limits])


def require_memory(needed: float, purpose: str) -> None:
    """Refuse a job that cannot fit, before the system kills it."""
    if needed > (available := memory()):
        raise W2VError(
            f"{purpose} would need {needed / 1e9:,.1f} GB of memory, and there are {available / 1e9:,.1f} GB"
        )
