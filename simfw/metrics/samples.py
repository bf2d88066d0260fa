"""Pixel values as the metrics take them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simfw.parameters import InputError


def pixel_values(values: ArrayLike, region: str) -> NDArray[Any]:
    """A flat array, without the masked values of a masked array."""
    flat = np.ma.compressed(values) if np.ma.isMaskedArray(values) else np.ravel(np.asarray(values))
    if flat.size == 0:
        raise InputError(f"{region}: there are no pixels")
    if flat.dtype.kind not in "buifc":
        raise InputError(f"{region}: pixel values must be numbers, not {flat.dtype}")
    if np.isnan(flat).any():
        raise InputError(f"{region}: there is NaN among the pixels; select a region with region.values(image)")
    return flat
