"""The DAS workloads. Errors are against sinc interpolation in float64, on a few pixels."""

import contextlib
import io

import numpy as np
import xarray as xr
from scipy import fft

import simfw
from simfw.acoustics.reference import error_db
from simfw.parameters import Complexes, Floats

from .timing import Measurement, fastest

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
        return self._per_frame(seconds, images.values.reshape(-1, *scan.shape)[-1])

    def ustb(self, probe: simfw.Array) -> Measurement:
        import pyuff_ustb as uff
        from ustb.enums import Window
        from ustb.midprocess.das import DAS

        speed, time = float(self.data.sound_speed), self.data.time.values
        origin = uff.Point(distance=0.0, azimuth=0.0, elevation=0.0)
        geometry = np.zeros((7, probe.elements))
        geometry[0], geometry[5], geometry[6] = probe.centers[:, 0], probe.width, probe.height[0]
        array = uff.LinearArray(N=probe.elements, pitch=probe.pitch, geometry=geometry, origin=origin)
        waves = [
            uff.Wave(
                wavefront=uff.Wavefront.spherical,
                source=(element := uff.Point(distance=abs(x), azimuth=np.copysign(np.pi / 2, x), elevation=0.0)),
                origin=element, probe=array, sound_speed=speed, delay=abs(x) / speed,
            )
            for x in probe.centers[:, 0]
        ]  # fmt: skip
        das = DAS()
        das.channel_data = uff.ChannelData(
            data=np.reshape(self.data.values.T, (len(time), probe.elements, probe.elements, -1)),
            sampling_frequency=1 / (time[1] - time[0]), initial_time=time[0], sound_speed=speed,
            modulation_frequency=0.0, probe=array, sequence=waves,
        )  # fmt: skip
        das.scan = uff.LinearScan(x_axis=self.x, z_axis=self.z)
        das.spherical_transmit_delay_model = "spherical"
        for apodization in (das.transmit_apodization, das.receive_apodization):
            apodization.window, apodization.f_number = Window.boxcar, np.array([F_NUMBER] * 2)
        with contextlib.redirect_stdout(io.StringIO()):
            seconds, result = fastest(das.go, 1)
        return self._per_frame(seconds, np.asarray(result.data)[:, 0, 0, -1].reshape(len(self.x), len(self.z)).T)

    def _per_frame(self, seconds: float, image: Complexes) -> Measurement:
        return Measurement(seconds / self.frames, error_db(image[self.checked], self.truth))
