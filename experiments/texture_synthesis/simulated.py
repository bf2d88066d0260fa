"""B-mode pictures from the simulator, for the texture experiments to start from when they are given none."""

import numpy as np
import xarray as xr

import simfw
from simfw.acquisition.sequences import Sequence
from simfw.imaging.scans import Scan
from simfw.texture.grey import Grey, cast
from simfw.texture.sector import Apex

_WHITE_DB, _RANGE_DB = 26, 55  # white is this far above the mean envelope
_HEIGHT = 2e-3  # the phantoms are planes, which the near field of a tall element would stripe


def linear_picture(seed: int) -> Grey:
    """301 × 361 pixels of 0.1 mm: a bright lesion around (x, y) = (270, 100), and a cyst around (260, 230)."""
    probe = simfw.linear_array(elements=160, pitch=300e-6, width=270e-6, height=_HEIGHT)
    pulse = simfw.gaussian_pulse(frequency=5e6, bandwidth=0.6)
    lesions = (
        simfw.Cylinder(x=9e-3, z=18e-3, radius=5.5e-3, contrast_db=9),
        simfw.Cylinder(x=8e-3, z=31e-3, radius=3.5e-3),
    )
    phantom = simfw.Speckle(x=(-20e-3, 20e-3), y=(0, 0), z=(6e-3, 40e-3), lesions=lesions, per_cell=10)
    scan = simfw.linear_scan(np.linspace(-18e-3, 18e-3, 361), np.linspace(8e-3, 38e-3, 301))
    sequence = simfw.plane_waves(probe, np.linspace(-0.15, 0.15, 7))
    return _picture(_envelope(sequence, pulse, phantom, scan, seed))


def sector_picture(seed: int) -> tuple[Grey, Apex]:
    """361 × 501 pixels of 0.2 mm from a convex array, with a cyst around (x, y) = (360, 220); and the apex."""
    radius, step = 30e-3, 0.2e-3
    probe = simfw.convex_array(elements=128, pitch=400e-6, width=360e-6, height=_HEIGHT, radius=radius)
    pulse = simfw.gaussian_pulse(frequency=2.5e6, bandwidth=0.6)
    cyst = simfw.Cylinder(x=22e-3, z=44e-3, radius=6e-3)
    phantom = simfw.Speckle(x=(-56e-3, 56e-3), y=(0, 0), z=(1e-3, 74e-3), lesions=(cyst,), per_cell=10, f_number=3)
    scan = simfw.sector_scan(np.linspace(-0.55, 0.55, 451), np.linspace(8e-3, 70e-3, 581), radius=radius)
    envelope = _envelope(simfw.synthetic_aperture(probe), pulse, phantom, scan, seed)
    converted = simfw.scan_convert(envelope, step * np.arange(-250, 251), step * np.arange(361))
    return _picture(converted.fillna(0)), (250, -radius / step)


def _envelope(sequence: Sequence, pulse: simfw.Pulse, phantom: simfw.Speckle, scan: Scan, seed: int) -> xr.DataArray:
    """With a gain that evens out its median over depth."""
    scatterers = phantom.scatterers(sequence.probe, pulse, seed=seed)
    data = simfw.simulate(sequence.probe, pulse, sequence, scatterers, tolerance_db=-40)
    envelope = abs(simfw.beamform(data, scan, f_number=1.5, window="hann"))
    depths = np.arange(len(envelope))
    gain = np.polynomial.Polynomial.fit(depths, np.log(np.median(envelope, axis=1)), 3)
    return envelope.copy(data=envelope.values / np.exp(gain(depths))[:, None])


def _picture(envelope: xr.DataArray) -> Grey:
    level_db = 20 * np.log10(np.maximum(envelope.values, 1e-9))
    return cast(255 * (1 + (level_db - _WHITE_DB) / _RANGE_DB), np.dtype(np.uint8), 0, 255)
