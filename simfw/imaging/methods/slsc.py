"""Short-lag spatial coherence, of Lediju, Trahey, Byram and Dahl."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, load, padded, registers, repeat, store, where_below
from simfw.imaging.methods.base import Grid, Image, Method, ratio
from simfw.imaging.methods.factor import PAPER_ACTIVE_WEIGHT
from simfw.parameters import Complexes, Floats


class SLSC(Method):
    """Σ_{l=1..lags} R(l), over the frame's maximum and clipped at zero.

    R(l) is the mean, over the pairs of active elements l apart, of the normalised correlation of
    Re s in an axial window that is ``kernel_wavelengths`` long.
    """

    kind: Literal["slsc"] = "slsc"
    lags: Annotated[int, Field(ge=1, le=4096)] = 14
    kernel_wavelengths: Annotated[float, Field(gt=0, le=100)] = 1.0

    def check(self, grid: Grid) -> None:
        grid.require_even_depths("SLSC")
        grid.require_single_row("SLSC")

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        depths, lines, receivers = signals.shape
        window = min(grid.odd_steps(self.kernel_wavelengths), 2 * depths + 1)
        lags = min(self.lags, receivers - 1)
        width = padded(receivers) + padded(lags)
        rf = np.zeros((lines, depths + 2 * window, width), np.float32)
        rf[:, window // 2 : window // 2 + depths, :receivers] = signals.real.swapaxes(0, 1)
        active = np.zeros((lines, depths, width), np.float32)
        active[:, :, :receivers] = (weights > PAPER_ACTIVE_WEIGHT).swapaxes(0, 1)
        return _short_lag_sum(rf, active, active.sum(axis=-1), receivers, lags, window).T

    def finish(self, frame: Image, grid: Grid) -> Image:
        return np.maximum(ratio(frame, frame.max()), 0)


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
