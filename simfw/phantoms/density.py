"""How many scatterers make speckle fully developed.

With N(0, 1) amplitudes at a density ρ, the power in an image has variance/mean² = 1 + 3/(ρV), where
V = (∫|p|²)²/∫|p|⁴ is the volume of the point spread function p. Rayleigh speckle has exactly 1.
"""

import math

import numpy as np

from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse

SCATTERERS_PER_CELL = 75
"""Leaves that ratio at 1.04, and so CNR within 2 % of its value in Rayleigh speckle."""

_LATERAL_WIDTH = 0.927  # (∫sinc⁴)²/∫sinc⁸, in units of wavelength × F-number


def developed_density(
    probe: LinearArray, pulse: Pulse, medium: Medium, f_number: float, y: tuple[float, float], z: tuple[float, float]
) -> float:
    """Scatterers per m³ for the smallest cell in a slab, to two digits; per m² if it is flat in y."""
    wavelength = medium.sound_speed / pulse.center_frequency
    axial = pulse.effective_duration * medium.sound_speed / 2
    lateral = _LATERAL_WIDTH * wavelength * f_number
    thickness = min(_slice_thickness(probe, wavelength, y, depth) for depth in np.linspace(*z, 9))
    return float(f"{SCATTERERS_PER_CELL / (axial * lateral * thickness):.2g}")


def _slice_thickness(probe: LinearArray, wavelength: float, y: tuple[float, float], depth: float) -> float:
    """(∫|p|²)²/∫|p|⁴ along y, for the two-way beam p of one element at its centre frequency."""
    if y[0] == y[1]:
        return 1.0
    # No beam is thinner than a focused one, which sets the step.
    step = wavelength * max(depth / probe.height, 1) / 8
    edges = np.linspace(*y, min(max(math.ceil((y[1] - y[0]) / step), 8), 2000) + 1)
    (offsets,), (areas,) = probe.quadrature(1, math.ceil(2 * probe.height / wavelength) + 8)
    distance = np.hypot((edges[1:] + edges[:-1])[:, None] / 2 - offsets[:, 1], depth - offsets[:, 2])
    power = np.abs(np.exp(-2j * np.pi * distance / wavelength) / distance @ areas) ** 4
    return float((edges[1] - edges[0]) * power.sum() ** 2 / np.sum(power**2))
