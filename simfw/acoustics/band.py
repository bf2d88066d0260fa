"""The frequencies to compute, and the short stand-in for the pulse that cells work with.

A cell needs as many frequencies as its echo lasts in samples. So cells apply a Gaussian window W(f)
in place of the pulse P(f), however long that is, and the whole record is multiplied by P/W at the end.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcinv

from simfw.acoustics.budget import Budget
from simfw.acoustics.response import Points, Wavenumbers
from simfw.acoustics.trials import Trial, ample_orders, energy_over_elements, representative_centers, representatives
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse
from simfw.parameters import Floats

_TYPICAL_CELL_SAMPLES = 25


class Window(NamedTuple):
    center: float
    sigma: float
    low: float  # the frequencies that cells must cover; may be negative
    high: float
    margin: float  # seconds by which the window lengthens an echo at each end

    def __call__(self, frequencies: Floats) -> Floats:
        return np.asarray(np.exp(-0.5 * ((frequencies - self.center) / self.sigma) ** 2))


class Band(NamedTuple):
    low: float  # the frequencies that the result holds
    high: float
    window: Window


def choose_band(probe: LinearArray, pulse: Pulse, positions: Floats, sound_speed: float, budget: Budget) -> Band:
    frequencies, energy = pulse.energy_spectrum()
    tilt = _tilt(probe, pulse, representatives(positions, 32), sound_speed)
    low, high = _edges(frequencies, energy * tilt, budget.band)
    inside = (frequencies >= low) & (frequencies <= high)

    def window(sigma: float) -> Window:
        shape = Window((low + high) / 2, sigma, low, high, 0)
        # P/W magnifies a cell's errors by at most this much.
        gain = np.max(energy[inside] / shape(frequencies[inside]) ** 2)
        wide = shape.center + sigma * np.linspace(-6, 6, 256)
        density = gain * shape(wide) ** 2 * np.interp(np.abs(wide), frequencies, tilt)
        density *= (wide[1] - wide[0]) / frequencies[1]
        first, last = _edges(wide, density, 4 * budget.band)
        margin = erfcinv(2 * budget.wrap / density.sum()) / (2 * np.pi * sigma)
        return shape._replace(low=min(low, first), high=max(high, last), margin=float(margin))

    def samples(candidate: Window) -> float:
        return (candidate.high - candidate.low) * (_TYPICAL_CELL_SAMPLES / (high - low) + 2 * candidate.margin)

    return Band(low, high, min(map(window, (high - low) * np.geomspace(0.1, 0.4, 20)), key=samples))


def _tilt(probe: LinearArray, pulse: Pulse, positions: Floats, sound_speed: float) -> Floats:
    """The most that diffraction raises each frequency's share of an echo. Off axis it favours low ones."""
    frequencies, energy = pulse.energy_spectrum()
    coarse = np.linspace(0, frequencies[-1], 96)
    points = Points.around(positions.mean(axis=0), positions)
    trial = Trial(probe, points, Wavenumbers(0.0, coarse[1] / sound_speed, len(coarse)), energy)
    orders = ample_orders(probe, positions, coarse[-1] / sound_speed)
    one_way = energy_over_elements(trial.responses(orders, representative_centers(probe.centers, points.reference)))
    two_way = np.stack([np.interp(frequencies, coarse, column**2) for column in one_way.T])
    return np.asarray((two_way / (two_way @ energy)[:, None]).max(axis=0))


def _edges(frequencies: Floats, energy: Floats, allowed: float) -> tuple[float, float]:
    """The narrowest band with at most ``allowed`` of the energy beyond each edge."""
    below = int(np.searchsorted(np.cumsum(energy), allowed))
    above = int(np.searchsorted(np.cumsum(energy[::-1]), allowed))
    return float(frequencies[max(below - 1, 0)]), float(frequencies[-max(above, 1)])
