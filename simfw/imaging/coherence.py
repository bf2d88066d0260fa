"""Lag-one coherence over a region, and the channel SNR that it implies (Long, Bottenus and Trahey)."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acquisition.channel_data import to_device
from simfw.imaging.methods.base import power, ratio
from simfw.parameters import Floats, InputError


def lag_one_coherence(focused: xr.DataArray, where: xr.DataArray) -> float:
    """The correlation of neighbouring receivers over the pixels ``where``, in one frame of ``focus``.

    The window is divided out, and each pair counts by its energy. The whole region is one kernel,
    which avoids the bias of the short ones in the image ``loc``.
    """
    if "weight" not in focused.coords or focused.dims != focused.weight.dims:
        raise InputError("focused: must be one frame as focus returns it")
    if np.ptp(focused.element_y.values) > 1e-9:
        raise InputError("focused: lag-one coherence works along one row of elements, and this probe has several")
    focused = to_device(focused, "cpu")
    pixels = where.transpose(*focused.dims[:-1]).values
    weights = focused.weight.values[pixels]
    signals = ratio(focused.values[pixels].astype(np.complex128), weights)
    both = (weights[:, 1:] > 0) & (weights[:, :-1] > 0)
    first, second = signals[:, :-1][both], signals[:, 1:][both]
    if not (energy := np.sqrt(power(first).sum() * power(second).sum())) > 0:
        raise InputError("where: no two neighbouring elements have any signal at these pixels")
    return float(np.vdot(first, second).real / energy)


def implied_snr_db(coherence: ArrayLike, transmit_elements: float) -> Floats:
    """SNR₁ from LOC = (1 − 1/M_T) SNR₁/(1 + SNR₁), for speckle at the transmit focus in independent noise.

    ``transmit_elements``, M_T, is the width of the transmit aperture in pitches. Beyond the range of LOC it is ±inf.
    """
    if not transmit_elements > 1:
        raise InputError(f"transmit_elements: must be more than 1, not {transmit_elements:g}")
    share = np.clip(np.asarray(coherence, float) / (1 - 1 / transmit_elements), 0, 1)
    with np.errstate(divide="ignore"):
        return np.asarray(10 * np.log10(share / (1 - share)))[()]
