"""UFF's channel data. Its clock is kept, and each wave gets the time on it at which it passes its origin."""

from typing import Any

import h5py
import numpy as np
import pyuff_ustb as uff
import xarray as xr
from scipy import fft

from simfw.acquisition.channel_data import DIMENSIONS, Geometry, geometry_of
from simfw.acquisition.probes import Probe
from simfw.formats.frames import Traces
from simfw.formats.stored_arrays import Hdf5Array
from simfw.formats.uff import probes, waves
from simfw.formats.uff.objects import add, required
from simfw.parameters import InputError

_LIMITS = {
    "sampling_frequency": (1e4, 1e10),
    "initial_time": (-1, 1),
    "sound_speed": (100, 20_000),
    "modulation_frequency": (0, 5e8),
}


def read(stored: Any, node: h5py.Group, center_frequency: float | None) -> xr.DataArray:
    rate, start, speed, modulation = (_number(stored, field) for field in _LIMITS)
    if "data" not in node:
        raise InputError("the field data is missing")
    traces = Traces(Hdf5Array.of(node["data"]), ("time", "receive", "transmit", "frame"))
    if modulation and traces.dtype == np.float32:
        raise InputError(f"the data is real RF, but has a modulation_frequency of {modulation:g} Hz")
    elements, sequence = probes.read(required(stored, "probe")), required(stored, "sequence")
    sequence = sequence if isinstance(sequence, list) else [_only_wave(sequence)]
    traces.check(len(sequence), len(elements))
    share = (stored.N_active_elements or len(elements)) / len(elements)
    wavefronts = waves.read(sequence, elements, speed, share * float(np.ptp(elements, axis=0).max()))
    time = start + np.arange(traces.sizes["time"]) / rate
    geometry = Geometry(elements, wavefronts, time, speed, 0.0, modulation)
    if center_frequency is None:
        stated = 0.0 if stored.pulse is None else float(np.nan_to_num(stored.pulse.center_frequency or 0))
        center_frequency = stated or modulation or _middle_frequency(traces.frame(0, geometry.shape), rate)
    if not 1e4 <= center_frequency <= 5e8:
        raise InputError(f"center_frequency: must be between 1e4 and 5e8 hertz, not {center_frequency:g}; give it")
    return traces.label(geometry._replace(center_frequency=center_frequency))


def _number(stored: Any, field: str) -> float:
    value, (low, high) = float(required(stored, field)), _LIMITS[field]
    if not low <= value <= high:
        raise InputError(f"{field} must be from {low:g} to {high:g}, in SI units, not {value:g}")
    return value


def _only_wave(wave: Any) -> Any:
    """pyuff-ustb writes a list of one as a list, and then reads the list as if it were the wave."""
    return uff.Wave(wave._reader["sequence_0001"]) if "sequence_0001" in wave._reader else wave


def _middle_frequency(frame: Any, rate: float) -> float:
    """The centroid of the spectrum within 10 dB of its peak, leaving out an offset and slow drifts."""
    some = frame.reshape(-1, frame.shape[-1])[:: max(frame.size // 2_000_000, 1) | 1]
    some = (some - some.mean(axis=1, keepdims=True)) * np.hanning(some.shape[1])
    frequencies = fft.fftfreq(some.shape[1], 1 / rate) % rate
    power = (np.abs(fft.fft(some)) ** 2).sum(axis=0) * (frequencies > rate / 200)
    power *= np.iscomplexobj(frame) | (frequencies < rate / 2)
    power *= power > power.max() / 10
    return float(frequencies @ power / power.sum()) if power.any() else 0.0


def write(file: h5py.File, name: str, data: xr.DataArray, probe: Probe | None) -> None:
    geometry, frames = geometry_of(data), data.transpose(..., *DIMENSIONS)
    if frames.ndim > 4:
        raise InputError(f"data: UFF has room for one dimension of frames, not for {frames.dims[:-3]}")
    is_iq, described = np.iscomplexobj(data), probes.as_uff(geometry.elements, probe)
    sequence = waves.as_uff(geometry.wavefronts, geometry.sound_speed, described)
    stored = uff.ChannelData(
        sampling_frequency=geometry.sampling_frequency,
        initial_time=float(geometry.time[0]),
        sound_speed=geometry.sound_speed,
        modulation_frequency=geometry.modulation_frequency,
        probe=described,
        sequence=sequence if len(sequence) > 1 else sequence[0],
        pulse=uff.Pulse(center_frequency=geometry.center_frequency),
        data=np.zeros(1, np.complex64 if is_iq else np.float32),
    )
    add(file, name, stored)
    # The samples take the place of that one zero, a frame at a time.
    for part, take in {"data/real": np.real, "data/imag": np.imag}.items() if is_iq else [("data", np.real)]:
        attributes = dict(file[name][part].attrs)
        del file[name][part]
        samples = file[name].create_dataset(part, frames.shape, np.float32)
        samples.attrs.update(attributes)
        for index in np.ndindex(frames.shape[:-3]):
            samples[index] = take(frames.variable[index].values)
