"""Confidence intervals: across realizations, and within one image."""

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from simfw.compute.memory import require_memory
from simfw.metrics.blocks import cut_into_blocks, draws
from simfw.metrics.bootstrap import classic_bounds, gcnr_bounds
from simfw.metrics.measure import UNITS, frame_metrics
from simfw.metrics.regions import Region, pixel_mask
from simfw.parameters import Floats, InputError, Mask

BOUNDS = ("estimate", "low", "high")
FEWEST_CELLS = 8
"""A region that is worth fewer independent values than this gets no interval."""


def paired_difference(values: xr.DataArray, reference: str = "das", confidence: float = 0.95) -> xr.Dataset:
    """``mean``, ``low`` and ``high`` of each method minus ``reference``: Student's interval over the realizations.

    All methods see the same speckle and noise in one realization, so much of their scatter cancels in the pairs.
    The bounds are NaN if there is only one realization.
    """
    _require_probability(confidence)
    if not {"method", "realization"} <= set(values.dims):
        raise InputError(f"values: must have the dimensions method and realization, not {values.dims}")
    if reference not in (methods := values["method"].values.tolist()):
        raise InputError(f"reference: {reference!r} is none of {', '.join(map(str, methods))}")
    count = values.sizes["realization"]
    with np.errstate(invalid="ignore", divide="ignore"):
        differences = values - values.sel({"method": reference}, drop=True)
        mean = differences.mean("realization", skipna=False)
        variance = ((differences - mean) ** 2).sum("realization", skipna=False) / (count - 1)
        half_width = stdtrit(count - 1, (1 + confidence) / 2) * (variance / count) ** 0.5
    return xr.Dataset(
        {"mean": mean, "low": mean - half_width, "high": mean + half_width}, attrs={"confidence": confidence}
    )


def bootstrap_interval(
    image: xr.DataArray,
    inside: Region | xr.DataArray | Mask,
    outside: Region | xr.DataArray | Mask,
    *,
    confidence: float = 0.95,
    bins: int | None = None,
    block: tuple[int, int] | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> xr.Dataset:
    """``contrast_db``, ``cnr`` and ``gcnr`` of one (z, x) image, over ``bound``: estimate, low and high.

    The image is an envelope or complex, and the estimates are those of ``measure`` with these ``bins``. The bounds
    are for the true values, whatever the bins, and are widened if need be to hold the estimate. They come from
    resampling blocks of ``block`` (z, x) pixels; by default each region's autocorrelation sets their size.
    They are NaN if a region holds too few speckle cells.
    """
    _require_probability(confidence)
    if set(image.dims) != {"z", "x"}:
        raise InputError(f"image: must be one image, with the dimensions z and x, not {image.dims}")
    if block is not None and (np.shape(block) != (2,) or min(block) < 1):
        raise InputError(f"block: must be two numbers of pixels, along z and x, not {block}")
    masks = pixel_mask(inside, image, "inside"), pixel_mask(outside, image, "outside")
    if (masks[0] & masks[1]).any():
        raise InputError("inside and outside overlap")
    envelope = (abs(image) if np.iscomplexobj(image) else image).transpose("z", "x").values
    rows = frame_intervals(envelope, *masks, confidence, bins, block, resamples, seed)
    return xr.Dataset(
        {name: ("bound", row, {"units": unit}) for (name, unit), row in zip(UNITS.items(), rows, strict=True)},
        {"bound": np.array(BOUNDS, object)},
        {"confidence": confidence},
    )


def frame_intervals(
    envelope: Floats,
    inside: Mask,
    outside: Mask,
    confidence: float,
    bins: int | None = None,
    block: tuple[int, int] | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Floats:
    """``bootstrap_interval`` on bare arrays, as (metric, bound)."""
    tail = (1 - confidence) / 2
    if resamples * tail < 4.999:
        raise InputError(f"resamples: a confidence of {confidence:g} needs {5 / tail:.0f} or more, not {resamples}")
    estimates, bounds = np.array(frame_metrics(envelope, inside, outside, bins)), np.full((3, 2), np.nan)
    regions = [cut_into_blocks(envelope, mask, block) for mask in (inside, outside)]
    if all(region.cells >= FEWEST_CELLS and region.freedom >= 2 for region in regions):
        require_memory(20 * resamples * sum(len(region.sizes) + 100 for region in regions), "resamples and block")
        drawn = [draws(len(region.sizes), resamples, seed, k) for k, region in enumerate(regions)]
        with np.errstate(divide="ignore", invalid="ignore"):
            bounds[:2] = classic_bounds(regions, drawn, tail)
        bounds[2] = gcnr_bounds(regions, drawn, tail)
        bounds[~np.isfinite(estimates)] = np.nan
    return np.stack([estimates, np.minimum(bounds[:, 0], estimates), np.maximum(bounds[:, 1], estimates)], 1)


def _require_probability(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence: must lie between 0 and 1, such as 0.95, not {confidence:g}")
