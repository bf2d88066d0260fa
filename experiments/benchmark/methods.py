"""The methods on the gCNR paper's grid, each from the same focused data as its counterpart in ustb."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import xarray as xr

import simfw
from simfw.acoustics.reference import error_db
from simfw.parameters import Floats
from simfw.report.labels import name_of

from .beamforming import ustb_das
from .timing import Measurement, Row, fastest

METHODS: dict[str, simfw.Method] = {
    "cf": simfw.CF(),
    "pcf": simfw.PCF(),
    "gcf": simfw.GCF(),
    "dmas": simfw.DMAS(carrier="estimated"),
    "slsc": simfw.SLSC(),
    "mv": simfw.MV(),
    "eigenspace_mv": simfw.EigenspaceMV(),
    "compounding": simfw.Compounding(),
    "loc": simfw.LOC(),
}


def ustb_methods(focused: xr.DataArray) -> dict[str, Callable[[], Floats]]:
    """Each gives its (z, x) envelope."""
    import pyuff_ustb as uff
    from ustb import postprocess
    from ustb.beamformed_data import BeamformedData
    from ustb.enums import Dimension, Window

    (depths, lines, elements), order = focused.shape, ("x", "z", "receive")
    scan = uff.LinearScan(x_axis=focused.x.values, z_axis=focused.z.values)
    delayed = BeamformedData(scan, np.ascontiguousarray(focused.transpose(*order)).reshape(-1, elements, 1, 1))
    # Its weights are ready too, as ours are.
    aperture = SimpleNamespace(window=Window.boxcar, data=focused.weight.transpose(*order).values.reshape(-1, elements))
    pulse, array = (
        SimpleNamespace(center_frequency=float(focused.center_frequency)),
        SimpleNamespace(N_elements=elements),
    )
    channels = SimpleNamespace(sound_speed=float(focused.sound_speed), pulse=pulse, probe=array)

    def run(kind: Any, result: str, **settings: Any) -> Floats:
        process = kind()
        shared = {"input": delayed, "scan": scan, "channel_data": channels, "dimension": Dimension.receive}
        apertures = {"receive_apodization": aperture, "transmit_apodization": aperture}
        for name, value in (shared | apertures | settings).items():
            setattr(process, name, value)
        with contextlib.redirect_stdout(io.StringIO()):
            process.go()
        image = getattr(process, result).data.reshape(lines, depths).T
        return np.asarray(np.abs(image) if np.iscomplexobj(image) else np.maximum(image, 0))

    unweighted = {"receive_apodization": None, "transmit_apodization": None}
    return {
        "cf": partial(run, postprocess.CoherenceFactor, "CF"),
        "pcf": partial(run, postprocess.PhaseCoherenceFactor, "FCC"),
        "gcf": partial(run, postprocess.GeneralizedCoherenceFactor, "GCF"),
        "dmas": partial(run, postprocess.DelayMultiplyAndSum, "output"),
        "slsc": partial(run, postprocess.ShortLagSpatialCoherence, "output", maxM=14, K_in_lambda=1, **unweighted),
        "mv": partial(
            run, postprocess.CaponMinimumVariance, "output", L_elements=elements / 2, regCoef=0.01, K_in_lambda=1.5
        ),
    }


def method_rows(data: xr.DataArray, repeats: int, *, peers: bool) -> Iterator[Row]:
    """Each method from channel data, and alone. The error is the difference between the two envelopes."""
    x, z = np.linspace(-6e-3, 6e-3, 128), np.linspace(17e-3, 23e-3, 320)
    scan, elements = simfw.linear_scan(x, z), min(45, data.sizes["receive"])
    aperture, width = simfw.Aperture(elements=elements), elements * float(np.diff(data.element_x)[0])
    focused = simfw.focus(data, scan, aperture=aperture)
    theirs = ustb_methods(focused) if peers else {}
    focusing = ustb_das(data, x, z, "transmit", minimum_aperture=width, maximum_aperture=width)[0] if peers else np.nan
    for name, method in METHODS.items():
        whole, _ = fastest(partial(simfw.beamform, data, scan, aperture=aperture, method=method), repeats)
        seconds, (image,) = fastest(partial(simfw.form_images, focused, {name: method}), 3 * repeats)
        alone, peer_seconds = Measurement(seconds), np.nan
        if name in theirs:
            with warnings.catch_warnings(action="ignore"):  # numba's, on its kernels
                peer_seconds, peer_image = fastest(theirs[name], 1 if name == "mv" else repeats)
            alone = Measurement(seconds, error_db(image.values, peer_image))
        yield Row(name_of(name), Measurement(whole), "ustb", Measurement(focusing + peer_seconds))
        yield Row(f"{name_of(name)}, alone", alone, "ustb", Measurement(peer_seconds))
