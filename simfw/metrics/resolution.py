"""The resolution that a point target shows. gCNR can be bought with it, so the two belong together."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.parameters import Floats, InputError, finite_reals

_UNITS = {"lateral_fwhm": "m", "axial_fwhm": "m", "side_lobe_db": "dB", "cell_area": "m2"}


def fwhm(positions: ArrayLike, profile: ArrayLike) -> float:
    """The width of the highest peak at half its height: −6 dB of an envelope. NaN if the profile ends first."""
    axis, heights = _checked(positions, profile)
    peak = int(heights.argmax())
    half, ends = heights[peak] / 2, []
    for side in (slice(peak, None), slice(peak, None, -1)):
        if not (below := heights[side] < half).any():
            return np.nan
        around = [below.argmax(), below.argmax() - 1]
        ends.append(np.interp(half, heights[side][around], axis[side][around]))
    return float(abs(ends[0] - ends[1]))


def side_lobe_db(positions: ArrayLike, profile: ArrayLike) -> float:
    """The highest level of an envelope beyond its main lobe, below the peak. NaN if the profile ends first.

    On each side the main lobe ends at the first minimum under half height. A short pulse fills the minima in,
    so it ends at twice the FWHM from the peak at the latest.
    """
    axis, heights = _checked(positions, profile)
    peak, width, levels = int(heights.argmax()), fwhm(axis, heights), []
    for side in (slice(peak, None), slice(peak, None, -1)):
        tail, distance = heights[side], np.abs(axis[side] - axis[peak])
        is_minimum = (tail < tail[0] / 2) & (np.diff(tail, append=0) > 0)
        if (ended := is_minimum | (distance >= 2 * width)).any():
            levels.append(tail[ended.argmax() :].max())
    with np.errstate(divide="ignore"):
        return float(20 * np.log10(max(levels) / heights[peak])) if levels else np.nan


def point_resolution(images: xr.DataArray, at: tuple[float, float] | None = None) -> xr.Dataset:
    """``lateral_fwhm``, ``axial_fwhm``, ``side_lobe_db`` and ``cell_area`` of each (z, x) image of one point target.

    The widths are those of the row and the column through the brightest pixel, or through ``at``, (x, z).
    Side lobes curve away from that row, so their profile is the maximum over depth. The resolution cell is the
    connected area above −6 dB. Whatever reaches the image's border is NaN.
    """
    from scipy.ndimage import label  # slow to import

    if not {"z", "x"} <= set(images.dims) or min(images.sizes["z"], images.sizes["x"]) < 3:
        raise InputError(f"images: must have at least three values of z and of x, but have {dict(images.sizes)}")
    images = images.sortby(["z", "x"])
    x, z = images["x"].values, images["z"].values
    if at is not None and not (x[0] <= at[0] <= x[-1] and z[0] <= at[1] <= z[-1]):
        raise InputError(f"at: ({at[0]:g}, {at[1]:g}) m lies outside the images")
    areas = np.outer(np.gradient(z), np.gradient(x))

    def measures(frame: Floats) -> tuple[float, float, float, float]:
        row, column = (
            np.unravel_index(frame.argmax(), frame.shape)
            if at is None
            else (np.abs(z - at[1]).argmin(), np.abs(x - at[0]).argmin())
        )
        widths = fwhm(x, frame[row]), fwhm(z, frame[:, column])
        labels, _ = label(frame >= frame[row, column] / 2)
        cell = labels == labels[row, column]
        area = float(areas[cell].sum()) if cell[1:-1, 1:-1].sum() == cell.sum() else np.nan
        return *widths, side_lobe_db(x, frame.max(axis=0)), area

    values = xr.apply_ufunc(
        measures,
        (abs(images) if np.iscomplexobj(images) else images).compute(),
        input_core_dims=[["z", "x"]],
        output_core_dims=[[]] * len(_UNITS),
        vectorize=True,
        output_dtypes=[float] * len(_UNITS),
    )
    return xr.Dataset({name: v.assign_attrs(units=_UNITS[name]) for name, v in zip(_UNITS, values, strict=True)})


def resolution_cells(mask: xr.DataArray, cell_area: xr.DataArray | float) -> xr.DataArray:
    """How many cells a region's (z, x) ``mask`` covers. The gCNR paper found about 68 to be enough."""
    area = (mask * _steps(mask["z"]) * _steps(mask["x"])).sum(["z", "x"])
    return (area / cell_area).assign_attrs(units="1")


def _steps(axis: xr.DataArray) -> xr.DataArray:
    return axis.copy(data=np.abs(np.gradient(axis.values)))


def _checked(positions: ArrayLike, profile: ArrayLike) -> tuple[Floats, Floats]:
    axis = finite_reals(positions, "positions")
    heights = finite_reals(np.abs(profile) if np.iscomplexobj(profile) else profile, "the profile's values")
    if axis.ndim != 1 or axis.shape != heights.shape or not axis.size:
        raise InputError(f"profile: must have one value per position, not {heights.shape} for {axis.shape}")
    if heights.min() < 0:
        raise InputError("profile: an envelope is not negative; are these decibels?")
    return axis, heights
