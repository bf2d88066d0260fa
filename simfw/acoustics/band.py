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
from simfw.acoustics.rays import Frequencies
from simfw.acoustics.response import Points, element_responses
from simfw.acoustics.side import Side
from simfw.acoustics.trials import ample_orders, energy_over_elements, representatives
from simfw.acquisition.medium import Propagation
from simfw.parameters import Floats

_TYPICAL_CELL_SAMPLES = 25
_ROUNDING_ENERGY = 1e-12  # of float32, after a cell's sums and transforms
_SIGMAS = np.linspace(-8, 8, 192)
# The windows to choose from, as shares of the band.
_CENTERS, _WIDTHS = np.array([0.45, 0.5, 0.54, 0.58, 0.63, 0.7, 0.85]), np.geomspace(0.1, 0.35, 16)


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


class _Candidate(NamedTuple):
    window: Window
    magnification: float  # of the energy of a cell's errors, relative to the echo
    density_at_zero: float  # how much of that lies at zero hertz, per hertz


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
    for side in sides:
        tilt *= _coherence(side, frequencies, float(frequencies @ energy))
    low, high = edges(frequencies, energy * tilt, budget.band)
    inside = (frequencies >= low) & (frequencies <= high)

    def candidate(center: float, sigma: float) -> _Candidate:
        shape = Window(center, sigma, low, high, 0, 0)
        # P/W magnifies a cell's errors by at most this much.
        gain = np.max(energy[inside] / shape(frequencies[inside]) ** 2)
        wide = center + sigma * _SIGMAS
        density = gain * shape(wide) ** 2 * np.interp(np.abs(wide), frequencies, tilt) / frequencies[1]
        shares = density * (wide[1] - wide[0])
        first, last = edges(wide, shares, 4 * budget.band)
        margin = float(erfcinv(2 * budget.wrap / shares.sum()) / (2 * np.pi * sigma))
        window = Window(center, sigma, min(low, first), max(high, last), margin, margin)
        return _Candidate(window, float(shares.sum()), float(np.interp(0, wide, density)))

    def rank(option: _Candidate) -> tuple[float, float]:
        """First that it leaves float32 enough digits, and then the samples that a cell needs."""
        window = option.window
        samples = (window.high - window.low) * (_TYPICAL_CELL_SAMPLES / (high - low) + 2 * window.before)
        return max(option.magnification * _ROUNDING_ENERGY, budget.wrap), samples

    centers, sigmas = low + (high - low) * _CENTERS, (high - low) * _WIDTHS
    best = min((candidate(center, sigma) for center in centers for sigma in sigmas), key=rank)
    if not propagation.is_lossy:
        return Band(low, high, best.window)
    return Band(low, high, _widened_for_loss(best, propagation, float(np.max(paths)), budget.wrap))


def _diffraction(side: Side, frequencies: Floats, positions: Floats, sound_speed: float) -> Floats:
    """Σ |H|² over some elements, without loss, as (scatterer, frequency)."""
    coarse = Frequencies.of(0, frequencies[-1] / 95, 96, Propagation(sound_speed), 1e-4)
    points = Points.around(positions.mean(axis=0), positions)
    orders = ample_orders(side, positions, frequencies[-1] / sound_speed)
    energy = energy_over_elements(element_responses(side, orders, side.sample_near(points.reference), points, coarse))
    return np.stack([np.interp(frequencies, coarse.values, column + 1e-30) for column in energy.T])


def _coherence(side: Side, frequencies: Floats, center: float) -> Floats:
    """Long waves from all the elements of a beam add up in phase, also where its short waves do not."""
    if side.firing is None:
        return np.ones(1)
    dimensions = np.count_nonzero(np.ptp(side.centers[:, :2], axis=0))
    return np.asarray(np.clip((center / (frequencies + 1.0)) ** (2 * dimensions), 1, len(side.elements)))


def _widened_for_loss(candidate: _Candidate, propagation: Propagation, path: float, allowed: float) -> Window:
    """Dispersion moves an echo, and loss gives it a tail, which grows with what the echo has at zero hertz."""
    window = candidate.window
    frequencies, step = np.linspace(
        window.center - 9 * window.sigma, window.center + 9 * window.sigma, 8192, retstep=True
    )
    exponent = -propagation.gamma(frequencies) * path - 0.5 * ((frequencies - window.center) / window.sigma) ** 2
    spectrum = np.exp(exponent - exponent.real.max())
    spectrum /= np.linalg.norm(spectrum)
    at_zero = np.interp(0, frequencies, np.abs(spectrum) ** 2) / step
    allowed /= 3 * max(candidate.magnification, min(candidate.density_at_zero / (at_zero + 1e-300), 1e6))
    energy = np.abs(fft.fftshift(fft.ifft(spectrum, norm="ortho"))) ** 2
    first, last = edges(fft.fftshift(fft.fftfreq(len(frequencies), step)), energy, allowed)
    return window._replace(before=max(window.before, -first), after=max(window.after, last))


def edges(axis: Floats, energy: Floats, allowed: float) -> tuple[float, float]:
    """The narrowest stretch of the axis with at most ``allowed`` of the energy beyond each end."""
    below = int(np.searchsorted(np.cumsum(energy), allowed))
    above = int(np.searchsorted(np.cumsum(energy[::-1]), allowed))
    return float(axis[max(below - 1, 0)]), float(axis[-max(above, 1)])
