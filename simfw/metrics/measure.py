"""The paper's three metrics for a stack of images."""

import numpy as np
import xarray as xr

from simfw.metrics.contrast import cnr, contrast_db
from simfw.metrics.overlap import gcnr
from simfw.metrics.regions import Region
from simfw.parameters import Floats


def measure(images: xr.DataArray, inside: Region, outside: Region, *, bins: int | None = None) -> xr.Dataset:
    """``contrast_db``, ``cnr`` and ``gcnr`` of each (z, x) image, over the remaining dimensions.

    The images are envelopes or complex. With ``bins``, gCNR comes from histograms over each frame's
    whole range, as in the paper.
    """
    images = (abs(images) if np.iscomplexobj(images) else images).transpose(..., "z", "x")
    in_mask, out_mask = inside.mask(images, "inside").values, outside.mask(images, "outside").values

    def metrics(frame: Floats) -> tuple[float, float, float]:
        pixels = frame[in_mask], frame[out_mask]
        limits = None if bins is None else (frame.min(), frame.max())
        return contrast_db(*pixels), cnr(*pixels), gcnr(*pixels, bins=bins, limits=limits)

    values = xr.apply_ufunc(
        metrics,
        images,
        input_core_dims=[["z", "x"]],
        output_core_dims=[[], [], []],
        vectorize=True,
        output_dtypes=[float] * 3,
    )
    units = {"contrast_db": "dB", "cnr": "1", "gcnr": "1"}
    return xr.Dataset({name: v.assign_attrs(units=units[name]) for name, v in zip(units, values, strict=True)})
