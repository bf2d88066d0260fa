"""Channel data: RF or IQ traces that carry their own geometry as coordinates."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from simfw.acquisition.wavefronts import Wavefronts
from simfw.compute.devices import choose_device
from simfw.parameters import DeviceName, Floats, InputError

DIMENSIONS = ("transmit", "receive", "time")
_ELEMENT = ("element_x", "element_y", "element_z")
_ORIGIN = ("origin_x", "origin_y", "origin_z")
_WAVEFRONT = {
    "origin_time": "s",
    "steering_azimuth": "rad",
    "steering_elevation": "rad",
    "focal_distance": "m",
    "transmit_width": "m",
}


def coordinate(dimensions: str | tuple[str, ...], values: object, units: str) -> xr.Variable:
    return xr.Variable(dimensions, values, {"units": units})


class Geometry(NamedTuple):
    """All that focusing needs to know about channel data."""

    elements: Floats  # (receive, 3)
    wavefronts: Wavefronts
    time: Floats
    sound_speed: float
    center_frequency: float
    modulation_frequency: float = 0.0  # by which IQ data was mixed down

    @property
    def sampling_frequency(self) -> float:
        return float((len(self.time) - 1) / (self.time[-1] - self.time[0]))

    @property
    def wavelength(self) -> float:
        return self.sound_speed / self.center_frequency

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.wavefronts.times), len(self.elements), len(self.time)

    @property
    def nyquist_zone(self) -> int:
        """RF lies between this many half sampling frequencies and one more. Above 0 it is band-pass sampled."""
        halves = 2 * self.center_frequency / self.sampling_frequency
        if abs(halves - max(round(halves), 1)) < halves / 20:
            raise InputError(
                f"data: RF sampled at {self.sampling_frequency:g} Hz folds onto itself at its center_frequency, "
                f"{self.center_frequency:g} Hz"
            )
        return int(halves)

    def rf_frequencies(self, length: int) -> Floats:
        """What each bin of a real transform of this length stands for. Negative where sampling mirrored the band."""
        zone = self.nyquist_zone
        return (np.fft.rfftfreq(length) + (-(zone + 1) if zone % 2 else zone) / 2) * self.sampling_frequency

    def label(self, traces: Any, *leading: str) -> xr.DataArray:
        """The (*leading, transmit, receive, time) ``traces``, an array or a lazy one, as channel data."""
        origins, *waves = self.wavefronts
        dimensions = (*leading, *DIMENSIONS)
        coordinates = {
            **{
                name: coordinate(name, np.arange(size), "1")
                for name, size in zip(dimensions[:-1], traces.shape, strict=False)
            },
            "time": coordinate("time", self.time, "s"),
            **{name: coordinate("receive", v.copy(), "m") for name, v in zip(_ELEMENT, self.elements.T, strict=True)},
            **{name: coordinate("transmit", v.copy(), "m") for name, v in zip(_ORIGIN, origins.T, strict=True)},
            **{
                name: coordinate("transmit", v.copy(), _WAVEFRONT[name])
                for name, v in zip(_WAVEFRONT, waves, strict=True)
            },
            "sound_speed": coordinate((), self.sound_speed, "m/s"),
            "center_frequency": coordinate((), self.center_frequency, "Hz"),
        }
        if is_iq := traces.dtype.kind == "c":
            coordinates["modulation_frequency"] = coordinate((), self.modulation_frequency, "Hz")
        return xr.DataArray(xr.Variable(dimensions, traces), coordinates, name="iq" if is_iq else "rf")


def geometry_of(data: xr.DataArray) -> Geometry:
    """Read the geometry back from channel data, checking that it is channel data."""
    if not isinstance(data, xr.DataArray):
        raise InputError(f"data: must be a DataArray such as simulate returns, not a {type(data).__name__}")
    if missing := [name for name in DIMENSIONS if not data.sizes.get(name)]:
        raise InputError(f"data: the dimension {missing[0]} is missing or empty")

    if "modulation_frequency" in data.coords and not np.iscomplexobj(data):
        raise InputError("data: it has a modulation_frequency, but is real; IQ data is complex")

    def read(name: str, *dimensions: str) -> Floats:
        if name not in data.coords:
            raise InputError(f"data: the coordinate {name} is missing")
        if data[name].dims != dimensions:
            raise InputError(
                f"data: the coordinate {name} must have the dimensions {dimensions}, not {data[name].dims}"
            )
        return np.array(data[name].values, np.float64)

    time = read("time", "time")
    steps = np.diff(time)
    if len(steps) == 0 or not np.ptp(steps) < 1e-2 * steps[0]:
        raise InputError("data: time must rise in equal steps; after xarray.concat, fill the gaps with zeros")
    origins = np.stack([read(name, "transmit") for name in _ORIGIN], axis=1)
    return Geometry(
        np.stack([read(name, "receive") for name in _ELEMENT], axis=1),
        Wavefronts(origins, *(read(name, "transmit") for name in _WAVEFRONT)),
        time,
        float(read("sound_speed")),
        float(read("center_frequency")),
        float(read("modulation_frequency")) if np.iscomplexobj(data) else 0.0,
    )


def to_device(data: xr.DataArray, device: DeviceName) -> xr.DataArray:
    """Channel data or focused data with its values, and its weights, as NumPy arrays or on the GPU as CuPy's."""
    target = choose_device(device)
    moved = data.copy(deep=False, data=target.put(data.data))
    if "weight" in data.coords:
        moved.coords["weight"] = data["weight"].variable.copy(deep=False, data=target.put(data["weight"].data))
    return moved
