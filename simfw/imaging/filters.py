"""Filters along time: demodulation to IQ, a band-pass, and pulse compression."""

import math
from collections.abc import Callable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike
from scipy import fft

from simfw.acquisition.channel_data import Geometry, coordinate, geometry_of, to_device
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.windows import window_weights
from simfw.compute.phasors import phasor
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, Floats, InputError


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
    frequencies, onset = geometry.rf_frequencies(length), offset_blocker(geometry, length)
    gains = np.float32(2) * (np.abs(np.abs(frequencies) - carrier) < rate / step / 2)
    gains[: len(onset)] *= onset
    mixer = phasor(-carrier * geometry.time[::step])

    def mixed_down(rf: Floats) -> ArrayLike:
        analytic = fft.ifft(fft.rfft(rf, length) * gains, length)[:, : rf.shape[1] : step]
        return (analytic.conj() if geometry.nyquist_zone % 2 else analytic) * mixer

    iq = _along_time(data, step, np.complex64, mixed_down)
    return iq.rename("iq").assign_coords(modulation_frequency=coordinate((), carrier, "Hz"))


def matched_filter(data: xr.DataArray, pulse: Pulse) -> xr.DataArray:
    """RF correlated with the two-way pulse, at a peak gain of 1. It compresses a chirp's echo to its time of flight."""
    geometry, (start, end) = _rf_geometry(data), pulse.support

    def gains(frequencies: Floats) -> Complexes:
        spectrum = pulse.spectrum(np.abs(frequencies))
        return np.asarray(np.where(frequencies < 0, spectrum, spectrum.conj()) / np.abs(spectrum).max())

    return _filtered(data, geometry, end - start, gains)


def band_pass(data: xr.DataArray, band: tuple[float, float]) -> xr.DataArray:
    """RF or IQ without delay, flat over ``band`` in hertz, and falling to zero over a fifth of its width beyond."""
    geometry, (low, high) = geometry_of(data), band
    if not 0 <= low < geometry.center_frequency < high < math.inf:
        raise InputError(f"band: {low:g} to {high:g} Hz must hold the center_frequency, {geometry.center_frequency:g}")
    slope = (high - low) / 5

    def gains(frequencies: Floats) -> Floats:
        beyond = np.abs(np.abs(frequencies) - (low + high) / 2) - (high - low) / 2
        return window_weights("hann", np.maximum(beyond, 0), slope)

    return _filtered(data, geometry, 4 / slope, gains)


def offset_blocker(geometry: Geometry, length: int) -> Floats:
    """Gains for the first bins of RF. A converter's offset is no echo, and would add up over all the channels."""
    corner = min(geometry.center_frequency / geometry.sampling_frequency, 0.5) / 20 * length
    return np.asarray(np.sin(np.pi / 2 * np.arange(math.ceil(corner)) / corner) ** 2, np.float32)


def _filtered(
    data: xr.DataArray, geometry: Geometry, duration: float, response: Callable[[Floats], ArrayLike]
) -> xr.DataArray:
    """Through a filter that rings for ``duration``, with this response at each true frequency."""
    rate, count = geometry.sampling_frequency, len(geometry.time)
    length = fft.next_fast_len(count + min(math.ceil(duration * rate), 100 * count), real=True)
    if np.iscomplexobj(data):
        gains = np.asarray(response(fft.fftfreq(length, 1 / rate) + geometry.modulation_frequency), np.complex64)
        return _along_time(data, 1, np.complex64, lambda iq: fft.ifft(fft.fft(iq, length) * gains)[:, :count])
    gains = np.asarray(response(geometry.rf_frequencies(length)), np.complex64)
    return _along_time(data, 1, np.float32, lambda rf: fft.irfft(fft.rfft(rf, length) * gains, length)[:, :count])


def _rf_geometry(data: xr.DataArray) -> Geometry:
    geometry = geometry_of(data)
    if np.iscomplexobj(data):
        raise InputError("data: must be real RF, not IQ")
    return geometry


def _along_time(data: xr.DataArray, step: int, dtype: DTypeLike, apply: Callable[[Floats], ArrayLike]) -> xr.DataArray:
    ordered = to_device(data, "cpu").transpose(..., "time")
    template, traces = ordered.isel(time=slice(None, None, step)), ordered.values.reshape(-1, data.sizes["time"])
    out = np.empty((len(traces), template.sizes["time"]), dtype)

    def fill(some: slice) -> None:
        out[some] = apply(traces[some].astype(np.complex64 if np.iscomplexobj(traces) else np.float32))

    thread_map(fill, pieces(len(traces), 128))
    return template.copy(deep=False, data=out.reshape(template.shape)).transpose(*data.dims)
