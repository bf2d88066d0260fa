"""A scan that covers the scatterers, in the shape that suits the probe and the sequence."""

import math

import numpy as np

import simfw
from simfw.imaging.scans import Scan
from simfw.parameters import Floats

_MARGIN = 6  # wavelengths around the scatterers
_MOST_SUMS = 1e13
_WIDEST_ANGLE = math.pi / 4


def covering_scan(simulation: simfw.Simulation, positions: Floats, axial_steps_per_wavelength: int) -> Scan:
    scan = _around(simulation, positions, axial_steps_per_wavelength)
    traces = len(simulation.sequence.transmits(simulation.medium)[1].times) * len(simulation.receiver)
    if (pixels := math.prod(scan.shape)) * traces > _MOST_SUMS:
        raise simfw.InputError(
            f"scan: covering the phantom takes {pixels:,} pixels from {traces:,} traces, which would take hours; "
            "choose scan=linear or scan=sector, or a smaller phantom"
        )
    return scan


def _around(simulation: simfw.Simulation, positions: Floats, axial_steps_per_wavelength: int) -> Scan:
    probe, scheme = simulation.probe, simulation.sequence.scheme
    wavelength = simulation.medium.sound_speed / simulation.pulse.center_frequency
    size = np.ptp(simulation.receiver.centers, axis=0)
    is_volume = bool(size[1] > size[0] / 2)
    axial, lateral = wavelength / axial_steps_per_wavelength, wavelength / 2

    def axis(values: Floats, step: float, margin: float, limits: tuple[float, float] = (-np.inf, np.inf)) -> Floats:
        first, last = np.clip([values.min() - margin, values.max() + margin], *limits)
        return np.linspace(first, last, max(math.ceil((last - first) / step) + 1, 2))

    (x, y, z), margin = positions.T, _MARGIN * wavelength
    radius = (probe.radius or 0.0) if isinstance(probe, simfw.Array) else 0.0
    if not radius and scheme.kind not in ("diverging_waves", "focused_beams"):
        up = axis(y, lateral, margin) if is_volume else 0.0
        return simfw.linear_scan(axis(x, lateral, margin), axis(z, axial, margin, (0, np.inf)), up)

    widest = float(np.abs(probe.surface.tilts).max()) or _WIDEST_ANGLE
    limits = (
        (min(scheme.angles), max(scheme.angles))
        if scheme.kind == "focused_beams" and len(scheme.angles) > 1
        else (-widest, widest)
    )
    reach, azimuths = np.hypot(x, z + radius), np.arctan2(x, z + radius)
    # In a sector the corners of a phantom would be lone tips, so stop at its greatest z.
    depths = axis(reach - radius, axial, margin, (0, z.max() + margin))
    step = max(lateral / (radius + depths[-1]), 0 if radius else wavelength / max(size[0], wavelength) / 4)
    angular_margin = max(margin / reach.min(), 4 * step)
    elevations = axis(np.arctan2(y, reach), step, angular_margin, (-widest, widest)) if is_volume else None
    return simfw.sector_scan(axis(azimuths, step, angular_margin, limits), depths, radius=radius, elevations=elevations)
