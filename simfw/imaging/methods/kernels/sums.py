"""Sums over the receivers of a (depth, line, receive) block, on the device where it lies."""

from typing import Any

from simfw.compute.devices import device_of, loops
from simfw.parameters import Complexes, Floats, Mask


def _for(block: Complexes | Floats) -> Any:
    return loops("simfw.imaging.methods.kernels", device_of(block))


def energy(signals: Complexes) -> Floats:
    """Σ|s|²."""
    sums: Floats = _for(signals).energy(signals)
    return sums


def phasor_sum(signals: Complexes, weights: Floats) -> Complexes:
    """Σ w s/|s|."""
    sums: Complexes = _for(signals).phasor_sum(signals, weights)
    return sums


def root_products(signals: Complexes) -> Floats:
    """Σ_{m<n} q_m q_n = ((Σq)² − Σ|r|)/2, with q = sign(r) √|r| and r = Re s."""
    sums: Floats = _for(signals).root_products(signals)
    return sums


def short_lag_sum(rf: Floats, active: Mask, lags: int, window: int) -> Floats:
    """SLSC's Σ R(l). ``window`` is an odd number of depths."""
    sums: Floats = _for(rf).short_lag_sum(rf, active, lags, window)
    return sums
