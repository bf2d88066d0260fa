"""Channel data: RF traces that carry their own geometry as coordinates."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from simfw.acquisition.sequences import Wavefronts
from simfw.parameters import Floats, InputError

DIMENSIONS = ("transmit", "receive", "time")
_ELEMENT = ("element_x", "element_y", "element_z")
_SOURCE = ("source_x", "source_y", "source_z")


def coordinate(dimensions: str | tuple[str, ...], values: object, units: str) -> xr.Variable:
    return xr.Variable(dimensions, values, {"units": units})


class Geometry(NamedTuple):
    """All that focusing needs to know about channel data."""

    elements: Floats  # (receive, 3)
    wavefronts: Wavefronts
    time: Floats
    sound_speed: float
    center_frequency: float

    @property
    def sampling_frequency(self) -> float:
        return float((len(self.time) - 1) / (self.time[-1] - self.time[0]))

    @property
    def wavelength(self) -> float:
        return self.sound_speed / self.center_frequency

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.wavefronts.times), len(self.elements), len(self.time)

    def label(self, traces: Floats) -> xr.DataArray:
        """The (transmit, receive, time) ``traces`` as channel data."""
        waves = self.wavefronts
        coordinates = {
            "transmit": coordinate("transmit", np.arange(len(waves.times)), "1"),
            "receive": coordinate("receive", np.arange(len(self.elements)), "1"),
            "time": coordinate("time", self.time, "s"),
            **{name: coordinate("receive", v, "m") for name, v in zip(_ELEMENT, self.elements.T, strict=True)},
            **{name: coordinate("transmit", v, "m") for name, v in zip(_SOURCE, waves.sources.T, strict=True)},
            "source_time": coordinate("transmit", waves.times, "s"),
            "angle": coordinate("transmit", waves.angles, "rad"),
            "sound_speed": coordinate((), self.sound_speed, "m/s"),
            "center_frequency": coordinate((), self.center_frequency, "Hz"),
        }
        return xr.DataArray(traces, coordinates, DIMENSIONS, name="rf")


def geometry_of(data: xr.DataArray) -> Geometry:
    """Read the geometry back from channel data, checking that it is channel data."""
    if not isinstance(data, xr.DataArray):
        raise InputError(f"data: must be a DataArray such as simulate returns, not a {type(data).__name__}")
    if missing := [name for name in DIMENSIONS if not data.sizes.get(name)]:
        raise InputError(f"data: the dimension {missing[0]} is missing or empty")
    if np.iscomplexobj(data):
        raise InputError("data: must be real RF, not complex")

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
    sources = np.stack([read(name, "transmit") for name in _SOURCE], axis=1)
    return Geometry(
        np.stack([read(name, "receive") for name in _ELEMENT], axis=1),
        Wavefronts(sources, read("source_time", "transmit"), read("angle", "transmit")),
        time,
        float(read("sound_speed")),
        float(read("center_frequency")),
    )
