"""The loops of short-lag spatial coherence."""

import math

import numpy as np

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, load, padded, registers, repeat, store, where_below
from simfw.parameters import Floats, Mask


def short_lag_sum(rf: Floats, active: Mask, lags: int, window: int) -> Floats:
    """Σ R(l) as (depth, line), from (depth, line, receive). ``window`` is an odd number of depths."""
    depths, lines, receivers = rf.shape
    width = padded(receivers) + padded(lags)
    signals = np.zeros((lines, depths + 2 * window, width), np.float32)
    signals[:, window // 2 : window // 2 + depths, :receivers] = rf.swapaxes(0, 1)
    used = np.zeros((lines, depths, width), np.float32)
    used[:, :, :receivers] = active.swapaxes(0, 1)
    return _short_lag_sum(signals, used, used.sum(axis=-1), receivers, lags, window).T


@formula
def _window_sums(sums: Floats, rf: Floats, line: int, m: int, lag: int, window: int) -> None:
    """sums[z] = Σ rf[z + k, m] · rf[z + k, m + lag] over the window, for a register of elements m.

    Each window is the end of one stretch plus the start of the next. A running sum would subtract,
    and lose a cyst to the rounding of a bright target above it.
    """
    for start in range(0, len(sums) - window + 1, window):
        total = repeat(0)
        for z in range(start + window - 1, start - 1, -1):
            total += load(rf, (line, z, m)) * load(rf, (line, z, m + lag))
            store(sums, (z, 0, 0), total)
        total = repeat(0)
        for z in range(start + 1, start + window):
            total += load(rf, (line, z + window - 1, m)) * load(rf, (line, z + window - 1, m + lag))
            store(sums, (z, 0, 0), load(sums, (z, 0, 0)) + total)


@kernel
def _short_lag_sum(rf: Floats, active: Floats, counts: Floats, receivers: int, lags: int, window: int) -> Floats:
    lines, depths, width = active.shape
    out = np.empty((lines, depths), np.float32)
    sums, totals = registers(-(-depths // window) * window, 1), registers(depths, 1)
    scale, share = np.zeros((depths, width), np.float32), np.empty(depths, np.float32)
    for line in range(lines):
        for m in range(0, receivers, LANES):
            _window_sums(sums, rf, line, m, 0, window)
            for z in range(depths):
                energy = load(sums, (z, 0, 0))
                store(scale, (z, m), where_below(0, energy, load(active, (line, z, m)) / math.sqrt(energy), 0))
        for lag in range(1, lags + 1):
            for z in range(depths):
                share[z] = 1 / max(counts[line, z] - np.float32(lag), np.float32(1))
            for m in range(0, receivers - lag, LANES):
                _window_sums(sums, rf, line, m, lag, window)
                for z in range(depths):
                    correlation = load(sums, (z, 0, 0)) * load(scale, (z, m)) * load(scale, (z, m + lag))
                    store(totals, (z, 0, 0), load(totals, (z, 0, 0)) + correlation * share[z])
        for z in range(depths):
            total = np.float32(0)
            for lane in range(LANES):
                total += totals[z, 0, lane]
            out[line, z] = total
            store(totals, (z, 0, 0), repeat(0))
    return out
