"""Compiling and launching a loop nest on the card. It calls the same ``formula``s as its twin on the CPU."""

import warnings
from collections.abc import Callable
from typing import Any

from numba import cuda

THREADS, MOST_BLOCKS = 128, 16_384


def card_kernel(function: Callable[..., None]) -> Any:
    """Its first argument is the number of items, which it goes through in strides of the grid."""
    return cuda.jit(cache=True)(function)


def launch(kernel: Any, items: int, *arguments: Any) -> None:
    """On the default stream, which orders it among CuPy's work."""
    if items:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # small inputs leave the card half empty
            kernel[min(-(-items // THREADS), MOST_BLOCKS), THREADS](items, *arguments)
