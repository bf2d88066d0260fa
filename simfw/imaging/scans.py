"""Scans: where the pixels are."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acquisition.channel_data import coordinate
from simfw.parameters import FARTHEST, Floats, InputError


@dataclass(frozen=True, eq=False)
class Scan:
    """Straight lines of pixels: line k has its pixels at ``origins[k] + depths · directions[k]``."""

    origins: Floats
    directions: Floats
    depths: Floats
    axes: dict[str, xr.Variable]  # the image's dimensions in order, the one along the lines first

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes.values())


def linear_scan(x: ArrayLike, z: ArrayLike) -> Scan:
    """The grid of lateral positions ``x`` and depths ``z``, in metres, in the plane y = 0."""
    x, z = _axis(x, "x"), _axis(z, "z")
    if z.min() < 0:
        raise InputError(f"scan.z: {z.min():g} m is behind the probe")
    axes = {"z": coordinate("z", z, "m"), "x": coordinate("x", x, "m")}
    return Scan(np.outer(x, [1.0, 0.0, 0.0]), np.tile([0.0, 0.0, 1.0], (len(x), 1)), z, axes)


def _axis(values: ArrayLike, name: str) -> Floats:
    axis = np.array(values, np.float64, ndmin=1)
    if axis.ndim != 1 or axis.size == 0:
        raise InputError(f"scan.{name}: must be a list of positions, not an array of the shape {axis.shape}")
    if not np.abs(axis).max() <= FARTHEST:
        raise InputError(f"scan.{name}: must be finite and in metres, but reaches {np.abs(axis).max():g}")
    return axis
