"""How many scatterers make speckle fully developed.

With N(0, 1) amplitudes at a density ρ, the power in an image has variance/mean² = 1 + 3/(ρV), where
V = (∫|p|²)²/∫|p|⁴ is the volume of the point spread function p. Rayleigh speckle has exactly 1.
So 75 scatterers per cell V leave that ratio at 1.04, and CNR within 2 % of its value in Rayleigh speckle.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.spatial.distance import cdist

from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.pulses import Pulse

_LATERAL_WIDTH = 0.927  # (∫sinc⁴)²/∫sinc⁸, in units of wavelength × F-number


@lru_cache(maxsize=16)
def developed_density(
    probe: Probe,
    pulse: Pulse,
    medium: Medium,
    per_cell: float,
    f_number: float,
    y: tuple[float, float],
    z: tuple[float, float],
) -> float:
    """Scatterers per m³ for the smallest cell in a slab, to two digits; per m² if it is flat in y."""
    wavelength = medium.sound_speed / pulse.center_frequency
    axial = pulse.correlation_time * medium.sound_speed / 2
    lateral = _LATERAL_WIDTH * wavelength * f_number
    thickness = min(_slice_thickness(probe, wavelength, y, depth, lateral) for depth in np.linspace(*z, 9))
    return float(f"{per_cell / (axial * lateral * thickness):.2g}")


def _slice_thickness(probe: Probe, wavelength: float, y: tuple[float, float], depth: float, lateral: float) -> float:
    """(∫|p|²)²/∫|p|⁴ along y, for the two-way beam p of one element at its centre frequency."""
    surface = probe.surface
    if y[0] == y[1]:
        return 1.0
    if np.ptp(surface.centers[:, 1]) > 0:  # several rows are focused in y as they are in x
        return min(y[1] - y[0], lateral)
    middle = np.array([len(surface) // 2])
    width, height, _ = np.ptp(surface.boxes[middle[0]], axis=0)
    nodes = surface.patches.nodes(*(math.ceil(2 * length / wavelength) + 4 for length in (width, height)))
    own = surface.patches.owners == surface.designs[middle]
    (sources,), areas = surface.place(nodes.positions[own].reshape(1, -1, 3), middle), nodes.areas[own].ravel()
    # No beam is thinner than a focused one, which sets the step.
    step = wavelength * max(depth / height, 1) / 8
    edges = np.linspace(*y, min(max(math.ceil((y[1] - y[0]) / step), 8), 1000) + 1)
    line = np.column_stack(np.broadcast_arrays(surface.centers[middle, 0], (edges[1:] + edges[:-1]) / 2, depth))
    distance = cdist(line, sources)
    power = np.abs(np.exp(-2j * np.pi * distance / wavelength) / distance @ areas) ** 4
    return float((edges[1] - edges[0]) * power.sum() ** 2 / np.sum(power**2))
