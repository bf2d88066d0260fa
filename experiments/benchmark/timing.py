"""Measuring time, and what a measurement consists of."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

import simfw

Result = TypeVar("Result")


class Measurement(NamedTuple):
    seconds: float = math.nan
    error_db: float = math.nan
    share_of_peak: float = math.nan  # its operations per second, over those of a large matrix product

    def times(self, factor: float) -> "Measurement":
        return self._replace(seconds=self.seconds * factor)


class Row(NamedTuple):
    workload: str
    ours: Measurement
    peer_name: str
    peer: Measurement


def fastest(work: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    """The least CPU time on one core, and the result. A first run, which may compile, does not count."""
    with simfw.use_cores(1):
        result, seconds = work(), math.inf
        for _ in range(repeats):
            start = time.process_time()
            result = work()
            seconds = min(seconds, time.process_time() - start)
    return seconds, result


def peak_gflops() -> float:
    """Of a large float32 matrix product on one core: the yardstick for this machine and its BLAS."""
    matrix = np.ones((1500, 1500), np.float32)
    return 2 * len(matrix) ** 3 / fastest(lambda: matrix @ matrix.copy(), 3)[0] / 1e9


def share_of_peak(operations: float, seconds: float) -> float:
    """The peak is measured now, since it drifts on a shared machine."""
    return operations / seconds / (1e9 * peak_gflops())
