"""Confidence intervals: across realizations, and within one image."""

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from simfw.parameters import InputError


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


def _require_probability(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence: must lie between 0 and 1, such as 0.95, not {confidence:g}")
