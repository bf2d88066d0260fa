"""The paper's three metrics for a stack of images."""

import numpy as np
import xarray as xr

from simfw.metrics.contrast import cnr, contrast_db
from simfw.metrics.overlap import gcnr
from simfw.metrics.regions import Region
from simfw.parameters import Floats, Mask

UNITS = {"contrast_db": "dB", "cnr": "1", "gcnr": "1"}


def measure(images: xr.DataArray, inside: Region, outside: Region, *, bins: int | None = None) -> xr.Dataset:
    """``contrast_db``, ``cnr`` and ``gcnr`` of each (z, x) image, over the remaining dimensions.

    The images are envelopes or complex. With ``bins``, gCNR comes from histograms over each frame's
    whole range, as in the paper.
    """
    images = (abs(images) if np.iscomplexobj(images) else images).transpose(..., "z", "x")
    in_mask, out_mask = inside.mask(images, "inside").values, outside.mask(images, "outside").values
    values = xr.apply_ufunc(
        lambda frame: frame_metrics(frame, in_mask, out_mask, bins),
        images,
        input_core_dims=[["z", "x"]],
        output_core_dims=[[], [], []],
        vectorize=True,
        output_dtypes=[float] * 3,
    )
    return xr.Dataset({name: v.assign_attrs(units=UNITS[name]) for name, v in zip(UNITS, values, strict=True)})


def frame_metrics(envelope: Floats, inside: Mask, outside: Mask, bins: int | None) -> tuple[float, float, float]:
    pixels = envelope[inside], envelope[outside]
    limits = None if bins is None else (float(np.nanmin(envelope)), float(np.nanmax(envelope)))
    return contrast_db(*pixels), cnr(*pixels), gcnr(*pixels, bins=bins, limits=limits)
