"""What this process was given: by the machine, by its control groups (a container's, or Slurm's), and by Slurm."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_MEMBERSHIP, _HIERARCHY = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def given_cores() -> int:
    """The least of the affinity mask, a control group's quota, Slurm's allocation and ``NUMBA_NUM_THREADS``."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    slurm = _number("SLURM_CPUS_PER_TASK") or _number("SLURM_CPUS_ON_NODE")
    return min(filter(None, (allowed, _quota(), slurm, _number("NUMBA_NUM_THREADS"))), default=1)


def limit_threads(count: int) -> None:
    """Hold simfw, the libraries that load from now on, and every process that this one starts, to ``count`` cores."""
    for name in ("NUMBA_NUM_THREADS", *_THREAD_VARIABLES):
        os.environ[name] = str(min(count, _number(name) or count))


def available_memory() -> int:
    """The bytes that this process, and those it starts, can still take."""
    rooms = [psutil.virtual_memory().available]
    for limit, usage, reclaimable in _memory_limits():
        with suppress(OSError, ValueError, KeyError):
            statistics = dict(line.split() for line in usage.with_name("memory.stat").read_text().splitlines())
            rooms.append(limit - int(usage.read_text()) + sum(int(statistics[name]) for name in reclaimable))
    # Not every cluster enforces its allocations with control groups. It counts in MiB, and 0 is the whole node.
    if mebibytes := _number("SLURM_MEM_PER_NODE") or _number("SLURM_MEM_PER_CPU") * _number("SLURM_CPUS_ON_NODE"):
        rooms.append(mebibytes * 2**20 - psutil.Process().memory_info().rss)
    return max(min(rooms), 0)


def _number(variable: str) -> int:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else 0


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's groups and those above them, whose limits bind it too; of version 1 and of version 2."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (_HIERARCHY / controllers / level for level in (group, *group.parents))


@cache
def _quota() -> int:
    quotas = []
    for group in _control_groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # no limit is "max" in version 2, and -1 in version 1
                quota, period = (int(word) for name in names for word in (group / name).read_text().split())
                quotas += [max(quota // period, 1)] if quota > 0 else []
    return min(quotas, default=0)


@cache
def _memory_limits() -> list[tuple[int, Path, tuple[str, ...]]]:
    """Each limit, the file with the usage, and the statistics of the page cache, which counts but gives way."""
    limits: list[tuple[int, Path, tuple[str, ...]]] = []
    for group in _control_groups("memory"):
        for limit, usage, prefix in (
            ("memory.max", "memory.current", ""),
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ):
            with suppress(OSError, ValueError):
                if (size := int((group / limit).read_text())) < psutil.virtual_memory().total:
                    limits.append((size, group / usage, (f"{prefix}inactive_file", f"{prefix}active_file")))
    return limits
