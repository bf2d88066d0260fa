"""Histogram matching, which undoes what a method does to the dynamic range alone."""

from typing import Any, overload

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from simfw.parameters import Floats, InputError

_TAIL = 0.25  # the share of the fitted values whose trend is continued beyond them


@overload
def match_histogram(image: xr.DataArray, reference: ArrayLike, where: ArrayLike | None = None) -> xr.DataArray: ...
@overload
def match_histogram(image: ArrayLike, reference: ArrayLike, where: ArrayLike | None = None) -> Floats: ...
def match_histogram(image: ArrayLike, reference: ArrayLike, where: ArrayLike | None = None) -> xr.DataArray | Floats:
    """``image`` through the monotone map that gives it the distribution of ``reference``.

    The map is fitted on the boolean mask ``where``, in both, and applied to the whole image. Beyond the fitted
    values it continues as a power law or, if any value is negative, as a line. Complex images count as their
    envelopes. NaN stays NaN. A DataArray is matched one (z, x) image at a time.
    """
    if not isinstance(image, xr.DataArray):
        return _matched(image, reference, where)
    plane = ["z", "x"] if {"z", "x"} <= set(image.dims) else list(image.dims)

    def labelled(values: ArrayLike, name: str) -> xr.DataArray:
        if isinstance(values, xr.DataArray) and set(plane) <= set(values.dims):
            return values.drop_vars([key for key, at in values.coords.items() if not set(at.dims) - set(plane)])
        if np.ndim(values) != len(plane):
            raise InputError(f"{name}: must have the dimensions {', '.join(map(str, plane))}")
        return xr.DataArray(np.asarray(values), dims=[dim for dim in image.dims if dim in plane])

    own = {dim: f"{dim} of the reference" for dim in plane}  # which may have another size
    inputs, planes = [image, labelled(reference, "reference").rename(own)], [plane, list(own.values())]
    if where is not None:
        inputs.append(labelled(where, "where").rename({dim: f"{dim} of the mask" for dim in plane}))
        planes.append([f"{dim} of the mask" for dim in plane])
    matched: xr.DataArray = xr.apply_ufunc(
        _matched, *inputs, input_core_dims=planes, output_core_dims=[plane], vectorize=True, output_dtypes=[float]
    )
    return matched.transpose(..., *image.dims).rename(image.name)


def _matched(image: ArrayLike, reference: ArrayLike, where: ArrayLike | None = None) -> Floats:
    values, wanted = _real(image, "image"), _real(reference, "reference")
    mask: Any = ... if where is None else np.asarray(where)
    if where is not None and (mask.dtype != bool or not mask.shape == values.shape == wanted.shape):
        raise InputError(
            f"where: must be boolean, and of the shape of both images; it is {mask.dtype} of {mask.shape}, "
            f"and they are {values.shape} and {wanted.shape}"
        )
    source, target = _ordered(values[mask], "image"), _ordered(wanted[mask], "reference")
    levels, starts, counts = np.unique(source, return_index=True, return_counts=True)
    # Equal values share the middle of their ranks.
    mapped = np.interp((starts + counts / 2) / len(source) * len(target) - 0.5, np.arange(len(target)), target)
    order = np.argsort(values, axis=None)  # interpolating in order is several times faster
    matched = np.empty(values.shape)
    matched.ravel()[order] = np.interp(values.ravel()[order], levels, mapped)
    is_positive = not (values < 0).any() and target[0] >= 0
    inner = min(max(int(_TAIL * len(levels)), 1), len(levels) - 1)
    for beyond, ends in ((values < levels[0], [0, inner]), (values > levels[-1], [-1, -1 - inner])):
        if inner and beyond.any():
            matched[beyond] = _continued(values[beyond], levels[ends], mapped[ends], is_positive)
    return np.where(np.isnan(values), np.nan, matched)


def _continued(values: Floats, levels: Floats, mapped: Floats, is_positive: bool) -> Floats:
    """Through two points of the map, the first of which is its end."""
    if mapped[0] == mapped[1] or (is_positive and mapped[0] == 0):
        return np.full_like(values, mapped[0])
    if is_positive and levels.all() and mapped.all():
        exponent = np.log(mapped[1] / mapped[0]) / np.log(levels[1] / levels[0])
        return np.asarray(mapped[0] * (values / levels[0]) ** exponent)
    return np.asarray(mapped[0] + (values - levels[0]) * (mapped[1] - mapped[0]) / (levels[1] - levels[0]))


def _real(values: ArrayLike, name: str) -> Floats:
    array: NDArray[Any] = np.asarray(values)
    if array.dtype.kind not in "buifc":
        raise InputError(f"{name}: pixel values must be numbers, not {array.dtype}")
    return np.array(np.abs(array) if np.iscomplexobj(array) else array, float, ndmin=1)


def _ordered(values: Floats, name: str) -> Floats:
    if not len(finite := values[np.isfinite(values)]):
        raise InputError(f"{name}: it has no finite pixel to fit the map on")
    return np.sort(finite)
