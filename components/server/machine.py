"""The cores and memory that this process may use, which in a container are less than the machine's."""

import contextlib
import math
from pathlib import Path

import psutil

CGROUP = Path("/sys/fs/cgroup")


def cpu_quota(cgroup: Path = CGROUP) -> int | None:
    """In whole cores. None if there is no quota."""
    limit = _numbers(cgroup / "cpu.max") or [
        *_numbers(cgroup / "cpu/cpu.cfs_quota_us"),
        *_numbers(cgroup / "cpu/cpu.cfs_period_us"),
    ]
    return max(1, math.floor(limit[0] / limit[1])) if len(limit) == 2 and limit[0] > 0 else None


def memory(cgroup: Path = CGROUP) -> int:
    limits = (*_numbers(cgroup / "memory.max"), *_numbers(cgroup / "memory/memory.limit_in_bytes"))
    return min((psutil.virtual_memory().total, *limits))


def _numbers(path: Path) -> list[int]:
    """None of them if the file is not there, or says "max"."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for word in path.read_text().split()]
    return []
