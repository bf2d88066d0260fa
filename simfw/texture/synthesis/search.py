"""Comparing a piece of the output with every window of the exemplar.

A window is named by the flat index of its first pixel. Neighbouring windows then lie side by side in memory, so the
exemplar itself, which stays in the first-level cache, serves as the table of candidates.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, Lanes, load, lowest, repeat, store, where_below
from simfw.parameters import Floats, Integers

BLOCK = 4 * LANES


class Search(NamedTuple):
    pixels: Floats  # the exemplar, flat and padded
    width: int  # of the exemplar
    barred: Floats  # per window: 0, or infinity if it runs over an edge
    costs: Floats  # per window, from the last comparison
    lows: Floats  # the least cost in each block of windows


class Probe(NamedTuple):
    """The pixels to compare: the cost of the window q is Σ (scale · exemplar[q + offset] − target)²."""

    offsets: Integers
    scales: Floats
    targets: Floats


def search_in(exemplar: Floats, rows: int, columns: int) -> Search:
    """Over the windows of rows × columns pixels."""
    height, width = exemplar.shape
    starts = np.arange(-(-((height - rows + 1) * width - columns + 1) // BLOCK) * BLOCK)
    fits = (starts // width <= height - rows) & (starts % width <= width - columns)
    barred = np.where(fits, 0, np.inf).astype(np.float32)
    pixels = np.pad(exemplar.astype(np.float32).ravel(), (0, BLOCK))
    return Search(pixels, width, barred, barred.copy(), np.zeros(len(starts) // BLOCK, np.float32))


def probe_of(size: int) -> Probe:
    return Probe(np.zeros(size, np.int64), np.ones(size, np.float32), np.zeros(size, np.float32))


variable: Callable[[int], int] = cast(Any, np.int64)
"""Hides that a number is a constant, for which numba would compile ``compare`` once more."""


@formula
def smaller(a: Lanes, b: Lanes) -> Lanes:
    return where_below(a, b, a, b)


@formula
def _add_square(total: Lanes, pixels: Lanes, scale: Lanes, negated_target: Lanes) -> Lanes:
    difference = pixels * scale + negated_target
    return total + difference * difference


@kernel
def compare(search: Search, probe: Probe, count: int, stride: int, slack: float, guess: int) -> float:
    """Set the costs from the first ``count`` pixels of the probe, and return the least.

    After every ``stride`` pixels, a block is given up if all its costs already exceed ``slack`` times the least so far.
    So every cost within that factor is exact, and starting at a good ``guess`` saves most of the work.
    """
    pixels, barred, costs, lows = search.pixels, search.barred, search.costs, search.lows
    least, block = np.inf, min(max(guess // BLOCK, 0), len(lows) - 1)
    for _ in range(len(lows)):
        start = block * BLOCK
        a, b = load(barred, (start,)), load(barred, (start + LANES,))
        c, d = load(barred, (start + 2 * LANES,)), load(barred, (start + 3 * LANES,))
        done = 0
        while True:
            end = min(done + stride, count)
            for k in range(np.uint64(done), np.uint64(end)):
                at, scale, target = start + probe.offsets[k], repeat(probe.scales[k]), repeat(-probe.targets[k])
                a = _add_square(a, load(pixels, (at,)), scale, target)
                b = _add_square(b, load(pixels, (at + LANES,)), scale, target)
                c = _add_square(c, load(pixels, (at + 2 * LANES,)), scale, target)
                d = _add_square(d, load(pixels, (at + 3 * LANES,)), scale, target)
            done, low = end, lowest(smaller(smaller(a, b), smaller(c, d)))
            if done == count or low > slack * least:
                break
        store(costs, (start,), a)
        store(costs, (start + LANES,), b)
        store(costs, (start + 2 * LANES,), c)
        store(costs, (start + 3 * LANES,), d)
        lows[block], least = low, min(least, low)
        block = block + 1 if block + 1 < len(lows) else 0
    return least


@kernel
def draw_window(search: Search, limit: float, draw: float) -> int:
    """One of the windows that cost at most ``limit``, chosen by ``draw`` from [0, 1)."""
    count = 0
    for block in range(len(search.lows)):
        if search.lows[block] <= limit:
            for window in range(block * BLOCK, (block + 1) * BLOCK):
                count += search.costs[window] <= limit
    left = int(draw * count)
    for block in range(len(search.lows)):
        if search.lows[block] <= limit:
            for window in range(block * BLOCK, (block + 1) * BLOCK):
                left -= search.costs[window] <= limit
                if left < 0:
                    return window
    return 0
