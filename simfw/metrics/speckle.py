"""How far speckle is correlated."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import fft

from simfw.metrics.regions import Region, pixel_mask
from simfw.parameters import Floats, InputError, Mask


class SpeckleSize(NamedTuple):
    axial: float
    lateral: float


def speckle_size(image: xr.DataArray, region: Region | xr.DataArray | Mask) -> SpeckleSize:
    """The full width at half maximum of the intensity's autocovariance along z and x, in the image's units.

    The image is an envelope or complex. Further dimensions hold more samples of the same speckle.
    A width is NaN if the region is constant, or too small for the autocovariance to fall to half.
    """
    mask = pixel_mask(region, image, "region")
    box = bounding_box(mask)
    mask, values = mask[box], image.transpose(..., "z", "x").values[(..., *box)]
    pixels = values[..., mask]
    if not np.isfinite(pixels).all() or (np.isrealobj(pixels) and pixels.min() < 0):
        raise InputError("image: an envelope is finite and not negative; are these decibels?")
    intensity = np.abs(pixels).astype(float) ** 2
    deviations = np.zeros(values.shape)
    deviations[..., mask] = (intensity - intensity.mean(-1, keepdims=True)) * (np.ptp(intensity, -1)[..., None] > 0)
    axial, lateral = (
        _width_at_half(_autocovariance(deviations, mask, axis)) * _step(image, name)
        for axis, name in ((-2, "z"), (-1, "x"))
    )
    return SpeckleSize(axial, lateral)


def bounding_box(mask: Mask) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _autocovariance(deviations: Floats, mask: Mask, axis: int) -> Floats:
    """From lag 0, for as long as a quarter of the pixels have a partner in the region."""
    size = fft.next_fast_len(2 * mask.shape[axis], real=True)

    def sums(values: Floats) -> Floats:
        power = np.abs(fft.rfft(np.moveaxis(values, axis, -1), size)) ** 2
        return np.asarray(fft.irfft(power.reshape(-1, power.shape[-1]).sum(0), size))

    pairs = sums(mask.astype(float))
    lags = np.argmax(pairs < pairs[0] / 4)
    return sums(deviations)[:lags] / pairs[:lags]


def _width_at_half(covariance: Floats) -> float:
    from scipy.interpolate import CubicSpline  # slow to import

    if len(covariance) < 2 or covariance[0] <= 0:
        return np.nan
    curve = CubicSpline(np.arange(len(covariance)), covariance / covariance[0], bc_type=("clamped", "natural"))
    crossings = curve.solve(0.5, extrapolate=False)
    return 2 * float(crossings[0]) if len(crossings) else np.nan


def _step(image: xr.DataArray, axis: str) -> float:
    steps = np.diff(image[axis].values)
    if len(steps) and not np.allclose(steps, steps[0], rtol=1e-2, atol=0):
        raise InputError(f"image: its {axis} must be evenly spaced")
    return float(abs(steps.mean())) if len(steps) else np.nan
