"""Threads over independent pieces of work. The pieces never depend on the number of cores."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from simfw.compute.allocation import given_cores
from simfw.parameters import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores: ContextVar[int] = ContextVar("cores", default=0)


def cores() -> int:
    """The cores in use: all that the process was given, or ``use_cores``."""
    return _cores.get() or given_cores()


@lru_cache(maxsize=1)
def _blas(module_count: int) -> Any:
    """Found again after any import, which may have brought another BLAS, as SciPy does."""
    return ThreadpoolController()


@contextmanager
def use_cores(count: int) -> Iterator[None]:
    """Run simfw, and BLAS, on ``count`` cores inside a ``with`` block."""
    if count < 1:
        raise InputError(f"cores: must be at least 1, not {count}")
    previous = _cores.set(count)
    try:
        with _blas(len(sys.modules)).limit(limits=count):
            yield
    finally:
        _cores.reset(previous)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """``function`` of each item, in order. BLAS gets one thread, since its matrices here are small."""
    items = list(items)
    workers = min(cores(), len(items))
    with use_cores(1):
        if workers <= 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(workers, initializer=_cores.set, initargs=(1,)) as pool:
            return list(pool.map(function, items))


def thread_batches(
    function: Callable[[Item], Result], items: list[Item], size_of: Callable[[Result], float], budget: float
) -> Iterator[list[Result]]:
    """The results in order, in batches of about ``budget`` in size, going by the largest result so far."""
    done, count, largest = 0, 2 * cores(), 1.0
    while done < len(items):
        batch = thread_map(function, items[done : done + count])
        done, largest = done + count, max(largest, *map(size_of, batch))
        count = max(min(int(budget / largest), 64), cores())
        yield batch


def pieces(count: int, size: int) -> list[slice]:
    """``range(count)`` in consecutive slices of at most ``size``."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
