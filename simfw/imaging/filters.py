"""Filters along time: demodulation to IQ, and pulse compression."""

import math
from collections.abc import Callable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike
from scipy import fft

from simfw.acquisition.channel_data import Geometry, coordinate, geometry_of
from simfw.acquisition.pulses import Pulse
from simfw.compute.phasors import phasor
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Floats, InputError


def demodulate(data: xr.DataArray, *, decimation: int = 1) -> xr.DataArray:
    """IQ data from RF: the analytic signal times exp(−2πi f₀ t), at every ``decimation``-th sample.

    f₀ is the centre frequency, and becomes the coordinate ``modulation_frequency``.
    What the lower rate cannot hold around it is filtered out.
    """
    geometry = _rf_geometry(data)
    if not 1 <= decimation <= len(geometry.time) // 2 or decimation % 1:
        raise InputError(f"decimation: must be a whole number from 1 to {len(geometry.time) // 2}, not {decimation}")
    rate, carrier, step = geometry.sampling_frequency, geometry.center_frequency, int(decimation)
    length = fft.next_fast_len(len(geometry.time) + 32 * step, real=True)
    frequencies = fft.rfftfreq(length, 1 / rate)
    gains = (np.where(frequencies == 0, 1, 2) * (np.abs(frequencies - carrier) < rate / step / 2)).astype(np.float32)
    mixer = phasor(-carrier * geometry.time[::step])
    iq = _along_time(
        data,
        step,
        np.complex64,
        lambda rf: fft.ifft(fft.rfft(rf, length) * gains, length)[:, : rf.shape[1] : step] * mixer,
    )
    return iq.rename("iq").assign_coords(modulation_frequency=coordinate((), carrier, "Hz"))


def matched_filter(data: xr.DataArray, pulse: Pulse) -> xr.DataArray:
    """RF correlated with the two-way pulse, at a peak gain of 1. It compresses a chirp's echo to its time of flight."""
    geometry, (start, end) = _rf_geometry(data), pulse.support
    length = fft.next_fast_len(len(geometry.time) + math.ceil((end - start) * geometry.sampling_frequency), real=True)
    spectrum = pulse.spectrum(fft.rfftfreq(length, 1 / geometry.sampling_frequency))
    gains = (spectrum.conj() / np.abs(spectrum).max()).astype(np.complex64)
    return _along_time(
        data, 1, np.float32, lambda rf: fft.irfft(fft.rfft(rf, length) * gains, length)[:, : rf.shape[1]]
    )


def _rf_geometry(data: xr.DataArray) -> Geometry:
    geometry = geometry_of(data)
    if np.iscomplexobj(data):
        raise InputError("data: must be real RF, not IQ")
    return geometry


def _along_time(data: xr.DataArray, step: int, dtype: DTypeLike, apply: Callable[[Floats], ArrayLike]) -> xr.DataArray:
    ordered = data.transpose(..., "time")
    template, traces = ordered.isel(time=slice(None, None, step)), ordered.values.reshape(-1, data.sizes["time"])
    out = np.empty((len(traces), template.sizes["time"]), dtype)

    def fill(some: slice) -> None:
        out[some] = apply(traces[some].astype(np.float32))

    thread_map(fill, pieces(len(traces), 128))
    return template.copy(deep=False, data=out.reshape(template.shape)).transpose(*data.dims)
