"""The frequencies to compute, and the short stand-in for the pulse that cells work with.

A cell needs as many frequencies as its echo lasts in samples. So cells apply a Gaussian window W(f)
in place of the pulse P(f), however long that is, and the whole record is multiplied by P/W at the end.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.spatial.distance import cdist
from scipy.special import erfcinv

from simfw.acoustics.budget import Budget
from simfw.acoustics.response import Frequencies, Points, element_responses
from simfw.acoustics.side import Side
from simfw.acoustics.trials import ample_orders, energy_over_elements, representatives
from simfw.acquisition.medium import Propagation
from simfw.parameters import Floats

_TYPICAL_CELL_SAMPLES = 25


class Window(NamedTuple):
    center: float
    sigma: float
    low: float  # the frequencies that cells must cover; may be negative
    high: float
    before: float  # seconds by which the window and the medium lengthen an echo at its start
    after: float

    def __call__(self, frequencies: Floats) -> Floats:
        return np.asarray(np.exp(-0.5 * ((frequencies - self.center) / self.sigma) ** 2))


class Band(NamedTuple):
    low: float  # the frequencies that the result holds
    high: float
    window: Window


def choose_band(
    sides: tuple[Side, ...],
    spectrum: tuple[Floats, Floats],
    positions: Floats,
    propagation: Propagation,
    budget: Budget,
) -> Band:
    """``spectrum`` is even frequencies from zero, and the share of the pulse's energy at each."""
    frequencies, energy = spectrum
    few = representatives(positions, 32)
    paths = sum(cdist(few, side.centers).min(axis=1) for side in sides)
    tilts = np.prod([_diffraction(side, frequencies, few, propagation.sound_speed) for side in sides], axis=0)
    tilts *= np.exp(-np.minimum(2 * np.outer(paths, propagation.gamma(frequencies).real), 300))
    # The most that the journey raises each frequency's share of an echo. Distance and angle favour low ones.
    tilt = (tilts / (tilts @ energy)[:, None]).max(axis=0)
    low, high = edges(frequencies, energy * tilt, budget.band)
    inside = (frequencies >= low) & (frequencies <= high)

    def window(sigma: float) -> Window:
        shape = Window((low + high) / 2, sigma, low, high, 0, 0)
        # P/W magnifies a cell's errors by at most this much.
        gain = np.max(energy[inside] / shape(frequencies[inside]) ** 2)
        wide = shape.center + sigma * np.linspace(-7, 7, 256)
        density = gain * shape(wide) ** 2 * np.interp(np.abs(wide), frequencies, tilt)
        density *= (wide[1] - wide[0]) / frequencies[1]
        first, last = edges(wide, density, 4 * budget.band)
        margin = float(erfcinv(2 * budget.wrap / density.sum()) / (2 * np.pi * sigma))
        return shape._replace(low=min(low, first), high=max(high, last), before=margin, after=margin)

    def samples(candidate: Window) -> float:
        return (candidate.high - candidate.low) * (_TYPICAL_CELL_SAMPLES / (high - low) + 2 * candidate.before)

    best = min(map(window, (high - low) * np.geomspace(0.1, 0.4, 20)), key=samples)
    if propagation.is_lossy:
        best = _widened_for_loss(best, propagation, float(np.max(paths)), budget.wrap)
    return Band(low, high, best)


def _diffraction(side: Side, frequencies: Floats, positions: Floats, sound_speed: float) -> Floats:
    """Σ |H|² over some elements, without loss, as (scatterer, frequency)."""
    coarse = Frequencies.of(0, frequencies[-1] / 95, 96, Propagation(sound_speed))
    points = Points.around(positions.mean(axis=0), positions)
    orders = ample_orders(side, positions, frequencies[-1] / sound_speed)
    energy = energy_over_elements(element_responses(side, orders, side.sample_near(points.reference), points, coarse))
    return np.stack([np.interp(frequencies, coarse.values, column + 1e-30) for column in energy.T])


def _widened_for_loss(window: Window, propagation: Propagation, path: float, allowed: float) -> Window:
    """Dispersion moves an echo, and loss gives it a tail, which is long if it reaches down to zero hertz."""
    frequencies, step = np.linspace(-8, 8, 4096, retstep=True)
    frequencies = window.center + window.sigma * frequencies
    energy = np.abs(fft.ifft(window(frequencies) * np.exp(-propagation.gamma(frequencies) * path))) ** 2
    times = fft.fftfreq(len(frequencies), window.sigma * step)
    first, last = edges(fft.fftshift(times), fft.fftshift(energy) / energy.sum(), allowed / 10)
    return window._replace(before=max(window.before, -first), after=max(window.after, last))


def edges(axis: Floats, energy: Floats, allowed: float) -> tuple[float, float]:
    """The narrowest stretch of the axis with at most ``allowed`` of the energy beyond each end."""
    below = int(np.searchsorted(np.cumsum(energy), allowed))
    above = int(np.searchsorted(np.cumsum(energy[::-1]), allowed))
    return float(axis[max(below - 1, 0)]), float(axis[-max(above, 1)])
