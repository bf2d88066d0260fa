"""How far speckle is correlated."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from simfw.compute.correlation import correlation_widths
from simfw.metrics.regions import Region, pixel_mask
from simfw.parameters import InputError, Mask


class SpeckleSize(NamedTuple):
    axial: float
    lateral: float


def speckle_size(image: xr.DataArray, region: Region | xr.DataArray | Mask | None = None) -> SpeckleSize:
    """The full width at half maximum of the intensity's autocovariance along z and x, in the image's units.

    The image is an envelope or complex. Further dimensions hold more samples of the same speckle.
    A width is NaN if the region is constant, or too small for the autocovariance to fall to half.
    """
    mask = (
        np.ones((image.sizes["z"], image.sizes["x"]), bool) if region is None else pixel_mask(region, image, "region")
    )
    box = bounding_box(mask)
    mask, values = mask[box], image.transpose(..., "z", "x").values[(..., *box)]
    pixels = values[..., mask]
    if not np.isfinite(pixels).all() or (np.isrealobj(pixels) and pixels.min() < 0):
        raise InputError("image: an envelope is finite and not negative; are these decibels?")
    down, across = correlation_widths(np.abs(pixels).astype(float) ** 2, mask)
    return SpeckleSize(down * _step(image, "z"), across * _step(image, "x"))


def bounding_box(mask: Mask) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _step(image: xr.DataArray, axis: str) -> float:
    steps = np.diff(image[axis].values)
    if len(steps) and not np.allclose(steps, steps[0], rtol=1e-2, atol=0):
        raise InputError(f"image: its {axis} must be evenly spaced")
    return float(abs(steps.mean())) if len(steps) else np.nan
