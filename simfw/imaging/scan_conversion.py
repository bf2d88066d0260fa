"""From a sector's lines to a Cartesian grid."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.ndimage import map_coordinates

from simfw.acquisition.wavefronts import unit_vectors
from simfw.compute.memory import require_memory
from simfw.imaging.scans import linear_scan
from simfw.parameters import Floats, InputError


def scan_convert(
    image: xr.DataArray, x: ArrayLike | None = None, z: ArrayLike | None = None, y: ArrayLike | None = None
) -> xr.DataArray:
    """An image from ``sector_scan`` on (z, x), or a pyramid on (z, x, y), by linear interpolation; NaN outside.

    A complex image is converted as its envelope. An axis left out covers the sector, at about its resolution.
    """
    polar = [name for name in ("depth", "azimuth", "elevation") if name in image.dims]
    if (
        polar[:2] != ["depth", "azimuth"]
        or "radius" not in image.coords
        or min(image.sizes[name] for name in polar) < 2
    ):
        raise InputError("image: must come from a sector_scan, with at least two values on each axis")
    if y is not None and len(polar) == 2:
        raise InputError("y: the image is a plane, so it has no extent in y")
    image = (abs(image) if np.iscomplexobj(image) else image).sortby(polar).transpose(..., *polar)
    radius, (cover_x, cover_y, cover_z) = float(image.radius), _covering_axes(image)
    up = 0.0 if len(polar) == 2 else cover_y if y is None else np.atleast_1d(y)
    grid = linear_scan(cover_x if x is None else x, cover_z if z is None else z, up)
    frames = image.values.reshape(-1, *image.shape[-len(polar) :])
    require_memory(
        np.prod(grid.shape) * (80.0 + 4 * len(frames)), f"scan_convert: {len(frames)} frames of {grid.shape}"
    )

    (across, high, _), ahead = grid.origins.T, grid.depths[:, None] + radius
    flat = np.hypot(across, ahead)
    places = np.hypot(flat, high) - radius, np.arctan2(across, ahead), np.arctan2(high, flat)
    indices = np.array([_index(values, image[name].values) for name, values in zip(polar, places, strict=False)])
    converted = [map_coordinates(frame.astype(np.float32), indices, order=1, cval=np.nan) for frame in frames]
    leading = image.dims[: -len(polar)]
    kept = {name: c for name, c in image.coords.variables.items() if set(c.dims) <= set(leading) and name != "radius"}
    values = np.reshape(converted, (*image.shape[: len(leading)], *grid.shape))
    return xr.DataArray(values, kept | grid.axes, (*leading, *grid.axes), image.name)


def _index(values: Floats, axis: Floats) -> Floats:
    """The fractional position on the axis; −2 beyond it. What rounding has pushed past an end stays in."""
    ends = np.clip(values, axis[0], axis[-1])
    return np.where(np.abs(values - ends) < 1e-12, np.interp(ends, axis, np.arange(len(axis))), -2)


def _covering_axes(image: xr.DataArray) -> list[Floats]:
    depths, radius = image.depth.values, float(image.radius)
    elevations = image.elevation.values if "elevation" in image.dims else np.zeros(1)
    directions = unit_vectors(image.azimuth.values[:, None], elevations).reshape(-1, 3)
    outline = np.concatenate([(radius + depth) * directions for depth in depths[[0, -1]]]) - [0, 0, radius]
    low, high = outline.min(axis=0), outline.max(axis=0)
    step = max(np.ptp(depths) / (len(depths) - 1), (high - low).max() / (1000 if len(elevations) == 1 else 160))
    return [np.linspace(first, last, round((last - first) / step) + 1) for first, last in zip(low, high, strict=True)]
