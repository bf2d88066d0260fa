"""The DAS workloads. Errors are against sinc interpolation in float64, on a few pixels."""

import contextlib
import io
import tempfile
from typing import Any

import numpy as np
import xarray as xr
from scipy import fft

import simfw
from simfw.acoustics.reference import error_db
from simfw.parameters import Complexes, Floats

from . import operations
from .timing import Measurement, fastest, share_of_peak

F_NUMBER = 1.48


def exact_pixels(data: xr.DataArray, x: Floats, z: Floats) -> Complexes:
    """DAS at the points (x, z), by evaluating each analytic trace's Fourier series at its delay."""
    time, elements = data.time.values, data.element_x.values
    length = len(time) + 32
    spectra = 2 * fft.rfft(data.values.astype(float), length) / length
    frequencies = fft.rfftfreq(length, time[1] - time[0])

    def pixel(x: float, z: float) -> complex:
        active = np.abs(elements - x) <= z / (2 * F_NUMBER)
        delays = np.hypot(elements[active] - x, z) / float(data.sound_speed) - time[0] / 2
        legs = np.exp(2j * np.pi * np.outer(delays, frequencies))
        return complex(np.einsum("tf,rf,trf->", legs, legs, spectra[np.ix_(active, active)]))

    return np.array(list(map(pixel, x, z)))


def ustb_das(data: xr.DataArray, x: Floats, z: Floats, summed: str, **aperture: float) -> tuple[float, Any]:
    """The seconds and the result, with rectangular apertures. The data reaches it as a UFF file, read beforehand."""
    import pyuff_ustb as uff
    from ustb.enums import Dimension, Window
    from ustb.midprocess.das import DAS

    das = DAS()
    with tempfile.TemporaryDirectory() as folder:
        simfw.write_uff(path := f"{folder}/data.uff", data)
        das.channel_data = uff.eager_load(uff.Uff(path).read("channel_data"))
    das.scan, das.dimension = uff.LinearScan(x_axis=x, z_axis=z), Dimension[summed]
    for apodization in (das.transmit_apodization, das.receive_apodization):
        apodization.window = Window.boxcar
        for name, value in aperture.items():
            setattr(apodization, name, np.full(2, value))
    with contextlib.redirect_stdout(io.StringIO()):
        return fastest(das.go, 1)


class DasWorkload:
    def __init__(self, data: xr.DataArray, lines: int, depths: int, frames: int) -> None:
        self.x, self.z = np.linspace(-10e-3, 10e-3, lines), np.linspace(14e-3, 26e-3, depths)
        self.data = xr.concat([data] * frames, "frame") if frames > 1 else data
        self.frames = frames
        self.checked = tuple(np.random.default_rng(0).integers([depths, lines], size=(200, 2)).T)
        self.truth = exact_pixels(data, self.x[self.checked[1]], self.z[self.checked[0]])

    def ours(self, repeats: int) -> Measurement:
        scan = simfw.linear_scan(self.x, self.z)
        seconds, images = fastest(lambda: simfw.beamform(self.data, scan, f_number=F_NUMBER), repeats)
        share = share_of_peak(self.frames * operations.of_das(self.data, self.x, self.z, F_NUMBER), seconds)
        return self._per_frame(seconds, images.values.reshape(-1, *scan.shape)[-1])._replace(share_of_peak=share)

    def ustb(self) -> Measurement:
        seconds, result = ustb_das(self.data, self.x, self.z, "both", f_number=F_NUMBER)
        return self._per_frame(seconds, np.asarray(result.data)[:, 0, 0, -1].reshape(len(self.x), len(self.z)).T)

    def _per_frame(self, seconds: float, image: Complexes) -> Measurement:
        return Measurement(seconds / self.frames, error_db(image[self.checked], self.truth))
