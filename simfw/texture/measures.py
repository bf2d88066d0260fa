"""What synthesis should keep and what it should not leave behind: grain, copies and seams."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import ndimage

from simfw.compute.correlation import correlation_widths
from simfw.parameters import Floats, InputError, Mask
from simfw.texture.grey import as_grey, standardised
from simfw.texture.synthesis.optim import nearest_windows

_COPY_WINDOW, _COPY_STEP = 8, 2
_BESIDE_THE_SEAM = 5


def grain_size(image: ArrayLike) -> tuple[float, float]:
    """The ``correlation_widths`` of the grey levels, whatever they stand for."""
    values = standardised(as_grey(image, "image", 2))
    return correlation_widths(values.ravel(), np.ones(values.shape, bool))


def copy_errors(exemplar: ArrayLike, output: ArrayLike) -> Floats:
    """For the output's 8 × 8 windows at every second pixel, the RMS difference from the exemplar's nearest.

    It is in standard deviations of the exemplar, and 0 for a verbatim copy.
    """
    source, copy = as_grey(exemplar, "exemplar", _COPY_WINDOW), as_grey(output, "output", _COPY_WINDOW)
    if source.min() == source.max():
        raise InputError("exemplar: it is flat")
    source, copy = ((image.astype(float) - source.mean()) / source.std() for image in (source, copy))
    nearest = np.divmod(nearest_windows(copy, source, _COPY_WINDOW), source.shape[1])
    found, given = (sliding_window_view(image, (_COPY_WINDOW,) * 2) for image in (source, copy))
    return np.asarray(np.sqrt(np.mean((found[nearest] - given[::_COPY_STEP, ::_COPY_STEP]) ** 2, axis=(2, 3))))


def seam_ratio(image: ArrayLike, mask: Mask) -> float:
    """The mean step between neighbours across the mask's border, over that within 5 pixels on either side of it.

    It is near 1 if there is no seam, and NaN if there is no border or no texture.
    """
    values, reach = as_grey(image, "image").astype(float), 2 * _BESIDE_THE_SEAM + 1
    if np.shape(mask) != values.shape:
        raise InputError(f"mask: it has the shape {np.shape(mask)}, and the image {values.shape}")
    found = expected = 0.0
    for axis in (0, 1):  # apart, since speckle is smoother across than down
        steps, crossing = np.abs(np.diff(values, axis=axis)), np.diff(np.asarray(mask, bool), axis=axis)
        if (beside := ndimage.maximum_filter(crossing, reach) & ~crossing).any():
            found, expected = found + steps[crossing].sum(), expected + steps[beside].mean() * crossing.sum()
    return float(found / expected) if expected else math.nan
