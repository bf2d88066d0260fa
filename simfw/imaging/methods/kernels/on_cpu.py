"""Sums over the receivers on the CPU, each in one pass and with no temporary the size of the block."""

import math

import numpy as np
from numpy.typing import DTypeLike

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, load, padded, registers, repeat, store, where_below
from simfw.parameters import Complexes, Floats, Mask


def energy(signals: Complexes) -> Floats:
    squares = _squares(_by_line(signals))
    return (squares[:, ::2] + squares[:, 1::2]).T


def phasor_sum(signals: Complexes, weights: Floats) -> Complexes:
    return _phasor_sum(_by_line(signals), _by_line(weights, np.float32)).T


def root_products(signals: Complexes) -> Floats:
    return _root_products(_by_line(signals)).T


def _by_line(values: Complexes | Floats, dtype: DTypeLike = np.complex64) -> Floats:
    """(line, receive, depth), with real and imaginary parts alternating. Focused data already lies like that."""
    ordered = np.ascontiguousarray(values.transpose(1, 2, 0), dtype).view(np.float32)
    ordered.flags.writeable = False  # or numba would compile for both cases
    return ordered


@kernel
def _squares(parts: Floats) -> Floats:
    out = np.zeros((len(parts), parts.shape[2]), np.float32)
    for line in range(len(parts)):
        for m in range(parts.shape[1]):
            for k in range(parts.shape[2]):
                out[line, k] += parts[line, m, k] * parts[line, m, k]
    return out


@kernel
def _phasor_sum(parts: Floats, weights: Floats) -> Complexes:
    out = np.zeros((len(parts), parts.shape[2]), np.float32)
    for line in range(len(parts)):
        for m in range(parts.shape[1]):
            for z in range(weights.shape[2]):
                real, imag = parts[line, m, 2 * z], parts[line, m, 2 * z + 1]
                scale = weights[line, m, z] / (math.sqrt(real * real + imag * imag) + np.float32(1e-20))
                out[line, 2 * z] += scale * real
                out[line, 2 * z + 1] += scale * imag
    return out.view(np.complex64)


@kernel
def _root_products(parts: Floats) -> Floats:
    roots = np.zeros((len(parts), parts.shape[2] // 2), np.float32)
    sizes = np.zeros_like(roots)
    for line in range(len(parts)):
        for m in range(parts.shape[1]):
            for z in range(roots.shape[1]):
                real = parts[line, m, 2 * z]
                roots[line, z] += math.copysign(math.sqrt(abs(real)), real)
                sizes[line, z] += abs(real)
        for z in range(roots.shape[1]):
            roots[line, z] = (roots[line, z] ** 2 - sizes[line, z]) / 2
    return roots


def short_lag_sum(rf: Floats, active: Mask, lags: int, window: int) -> Floats:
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
