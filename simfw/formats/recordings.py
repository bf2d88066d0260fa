"""Recordings that come as a bare array, in a MATLAB or NumPy file, and whose acquisition the user describes."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import model_validator

from simfw.acquisition.channel_data import Geometry
from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.sequences import Sequence
from simfw.formats.frames import Traces
from simfw.formats.stored_arrays import open_array, reading
from simfw.parameters import Frequency, InputError, Integers, Parameters, SamplingFrequency, within

Source = str | Path | NDArray[Any]


class Pairs(Parameters):
    """The variables that hold each trace's transmit and receiver, counted from ``first``."""

    transmit: str
    receive: str
    first: Literal[0, 1] = 1

    def read(self, path: Path, transmits: int, receivers: int) -> tuple[Integers, Integers]:
        def indices(variable: str, count: int) -> Integers:
            values = np.ravel(open_array(path, variable)[()]).astype(float) - self.first
            if not np.isin(values, np.arange(count)).all():
                raise InputError(
                    f"pairs: {variable} runs from {values.min() + self.first:g} to {values.max() + self.first:g}, "
                    f"and must be whole numbers from pairs.first, {self.first}, to {count - 1 + self.first}"
                )
            return np.asarray(values, np.intp)

        transmit, receive = indices(self.transmit, transmits), indices(self.receive, receivers)
        if len(transmit) != len(receive) or len(np.unique(transmit * receivers + receive)) < len(transmit):
            raise InputError(f"pairs: {self.transmit} and {self.receive} must be as long, and name no pair twice")
        return transmit, receive


class Layout(Parameters):
    """How an array holds its traces."""

    axes: tuple[Literal["frame", "transmit", "receive", "pair", "time"], ...]
    variable: str | None = None
    pairs: Pairs | None = None
    sampling_frequency: SamplingFrequency
    center_frequency: Frequency
    modulation_frequency: Annotated[float, within(0, 5e8, "hertz")] | None = None
    start_time: Annotated[float, within(-1e-3, 1e-2, "seconds")] = 0.0
    sound_speed: Annotated[float, within(100, 20_000, "metres per second")] = 1540.0

    @model_validator(mode="after")
    def _axes_fit(self) -> Self:
        if len(set(self.axes)) < len(self.axes) or "time" not in self.axes:
            raise InputError(f"axes must name time, and nothing twice, not {', '.join(self.axes)}")
        has_pair = "pair" in self.axes
        if has_pair != (self.pairs is not None) or (has_pair and {"transmit", "receive"} & set(self.axes)):
            raise InputError("the axis pair and the setting pairs go together, in place of transmit and receive")
        return self

    def read(self, source: Source, sequence: Sequence, receive: Probe | None = None) -> xr.DataArray:
        path = Path(source).expanduser() if isinstance(source, str | Path) else None
        if path is None and (self.variable or self.pairs):
            raise InputError("variable and pairs name parts of a file, and an array has none")
        _, waves = sequence.transmits(Medium(sound_speed=self.sound_speed))
        elements = (sequence.probe if receive is None else receive).centers
        with nullcontext() if path is None else reading(path):
            array = np.asarray(source) if path is None else open_array(path, self.variable)
            if (array.dtype.kind == "c") != (self.modulation_frequency is not None):
                raise InputError("modulation_frequency: complex IQ data needs it, and real RF has none")
            pairs = self.pairs.read(path, len(waves.times), len(elements)) if self.pairs and path else None
            traces = Traces(array, self.axes, pairs)
            traces.check(len(waves.times), len(elements))
            time = self.start_time + np.arange(traces.sizes["time"]) / self.sampling_frequency
            frequencies = self.center_frequency, self.modulation_frequency or 0.0
            return traces.label(Geometry(elements, waves, time, self.sound_speed, *frequencies))


def read_recording(source: Source, sequence: Sequence, *, receive: Probe | None = None, **layout: Any) -> xr.DataArray:
    """Channel data from an array, or from a .mat (version 5 to 7.3), .npy or .npz file.

    ``axes`` names the array's axes as MATLAB or NumPy lists them, from frame, transmit, receive and time.
    ``sampling_frequency`` and ``center_frequency`` are needed too, and for IQ data ``modulation_frequency``.
    ``start_time`` is that of the first sample, counted from the middle of the first element's pulse.
    The other keywords are ``variable``, ``sound_speed`` and ``pairs``.
    """
    return Layout.model_validate(layout).read(source, sequence, receive)
