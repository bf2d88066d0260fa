"""Scans that follow from the recording."""

import math

import numpy as np

import simfw
from simfw.acquisition.channel_data import Geometry
from simfw.imaging.scans import Scan
from simfw.metrics.regions import Regions
from simfw.parameters import Floats

from .settings import BeamScan


def along_beams(scan: BeamScan, geometry: Geometry) -> Scan:
    waves = geometry.wavefronts
    is_focused = (waves.focal_distances > 0) & np.isfinite(waves.focal_distances)
    if not is_focused.all() or np.abs(waves.azimuths).max() > 1e-3 or not np.ptp(x := waves.origins[:, 0]):
        raise simfw.InputError("scan: beams needs focused transmits side by side; choose auto, linear or sector")
    return simfw.linear_scan(np.linspace(x.min(), x.max(), scan.lines * len(x)), scan.z.values)


def recorded_depths(geometry: Geometry) -> tuple[float, float]:
    """From how near and how far any transmit has echoes in the record."""
    since_leaving = geometry.time[[0, -1]] - [geometry.wavefronts.times.max(), geometry.wavefronts.times.min()]
    nearest, farthest = since_leaving * geometry.sound_speed / 2
    return max(nearest, 0.0), farthest


def covering_scan(geometry: Geometry, regions: Regions | None) -> Scan:
    """The regions and their surroundings or, without any, all that lies before the array. Fine enough for DMAS."""
    nearest, farthest = recorded_depths(geometry)
    if farthest <= max(nearest, geometry.wavelength):
        raise simfw.InputError("recording: it ends before any echo can have come back; are its axes and times right?")
    x, z = geometry.elements[:, 0], np.array([max(nearest, geometry.wavelength), farthest])
    if regions is not None:
        x, z = np.concatenate([regions.inside.outline(), regions.outside.outline()], axis=1)
        margin = np.array([-1, 1]) * max(np.ptp(x), np.ptp(z)) / 4
        x, z = (np.array([reach.min(), reach.max()]) + margin for reach in (x, z))

    def axis(values: Floats, step: float) -> Floats:
        return np.linspace(values.min(), values.max(), math.ceil(np.ptp(values) / step) + 2)

    return simfw.linear_scan(axis(x, geometry.wavelength / 3), axis(z.clip(0), geometry.wavelength / 12))
