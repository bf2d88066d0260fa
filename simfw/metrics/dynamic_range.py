"""The dynamic range test of Rindal, Austeng, Fatemi and Rodriguez-Molares, IEEE TUFFC, 2019."""

import numpy as np
import xarray as xr

from simfw.parameters import InputError

_FLOOR = 1e-6  # of an image's maximum: 120 dB below it, for pixels that a method sets to zero


def level_profile_db(images: xr.DataArray, along: str) -> xr.DataArray:
    """Each (z, x) image's decibels, averaged across the axis ``along``."""
    if along not in ("z", "x") or not {"z", "x"} <= set(images.dims):
        raise InputError(f"the levels must run along z or x of a (z, x) image, not along {along} of {images.dims}")
    if not np.iscomplexobj(images) and images.min() < 0:
        raise InputError("images: an envelope is not negative; are these decibels?")
    envelopes = abs(images).astype(float)
    if not (brightest := envelopes.max(["z", "x"], skipna=False)).min(skipna=False) > 0:
        raise InputError("images: one of them is black, or holds NaN")
    level_db: xr.DataArray = 20 * xr.ufuncs.log10(envelopes.clip(_FLOOR * brightest))
    return level_db.mean("x" if along == "z" else "z").assign_attrs(units="dB")


def dynamic_range_slope(images: xr.DataArray, true_db: xr.DataArray) -> xr.DataArray:
    """The decibels that each image shows per true decibel, in speckle whose level ``true_db`` runs along z or x.

    1 is faithful. Above it a method stretches contrast, and at 0 its brightness says nothing of echogenicity.
    """
    if true_db.ndim != 1 or not np.ptp(true_db.values) > 0:
        raise InputError("true_db: must be a level that varies along one dimension, z or x")
    along = str(true_db.dims[0])
    shown_db = level_profile_db(images, along)
    if not np.array_equal(shown_db[along], true_db[along]):
        raise InputError(f"true_db: its {along} is not that of the images")
    return (xr.cov(shown_db, true_db, along) / true_db.var(ddof=1)).assign_attrs(units="1")
