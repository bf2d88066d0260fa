"""Sums over the receivers on the card: the twins of those in ``on_cpu``."""

import numpy as np
from numba import cuda

from simfw.compute.cuda import card_kernel, launch
from simfw.compute.devices import CARD
from simfw.imaging.methods.base import over_receivers, power, ratio
from simfw.parameters import Complexes, Floats, Mask


def energy(signals: Complexes) -> Floats:
    return over_receivers(power(signals))


def phasor_sum(signals: Complexes, weights: Floats) -> Complexes:
    return over_receivers(signals * ratio(weights, abs(signals)))


def root_products(signals: Complexes) -> Floats:
    sizes = abs(signals.real)
    roots = over_receivers(np.copysign(np.sqrt(sizes), signals.real))
    products: Floats = (roots**2 - over_receivers(sizes)) / 2
    return products


def short_lag_sum(rf: Floats, active: Mask, lags: int, window: int) -> Floats:
    rf, active = (CARD.xp.ascontiguousarray(part.transpose(1, 2, 0), np.float32) for part in (rf, active))
    energies: Floats = np.empty_like(rf)
    out: Floats = CARD.xp.empty(rf[:, 0].shape, np.float32)
    launch(_window_energies, rf.size, energies, rf, window // 2)
    scales = ratio(active, np.sqrt(energies))
    launch(_short_lag_sum, out.size, out, rf, scales, active.sum(axis=1), lags, window // 2)
    return out.T


@card_kernel
def _window_energies(items: int, out: Floats, rf: Floats, reach: int) -> None:
    _, receivers, depths = rf.shape
    for item in range(cuda.grid(1), items, cuda.gridsize(1)):
        line, m, z = item // (depths * receivers), item // depths % receivers, item % depths
        total = np.float32(0)
        for k in range(max(z - reach, 0), min(z + reach + 1, depths)):
            total += rf[line, m, k] * rf[line, m, k]
        out[line, m, z] = total


@card_kernel
def _short_lag_sum(items: int, out: Floats, rf: Floats, scales: Floats, counts: Floats, lags: int, reach: int) -> None:
    _, receivers, depths = rf.shape
    for item in range(cuda.grid(1), items, cuda.gridsize(1)):
        line, z, total = item // depths, item % depths, np.float32(0)
        for lag in range(1, lags + 1):
            pairs = max(counts[line, z] - np.float32(lag), np.float32(1))
            for m in range(receivers - lag):
                if scales[line, m, z] > 0 and scales[line, m + lag, z] > 0:
                    product = np.float32(0)
                    for k in range(max(z - reach, 0), min(z + reach + 1, depths)):
                        product += rf[line, m, k] * rf[line, m + lag, k]
                    total += product * scales[line, m, z] * scales[line, m + lag, z] / pairs
        out[line, z] = total
