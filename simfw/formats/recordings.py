"""Recordings that come as a bare array, in a MATLAB or NumPy file, and whose acquisition the user describes."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from simfw.acquisition.channel_data import Geometry
from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.sequences import Sequence
from simfw.formats.frames import Traces
from simfw.formats.stored_arrays import open_array, reading
from simfw.formats.trace_layouts import Layout, Pairs
from simfw.parameters import InputError, Integers

Source = str | Path | NDArray[Any]


def read_recording(source: Source, sequence: Sequence, *, receive: Probe | None = None, **layout: Any) -> xr.DataArray:
    """Channel data from an array, or from a .mat (version 5 to 7.3), .npy or .npz file.

    ``axes`` names the array's axes as MATLAB or NumPy lists them, from frame, transmit, receive and time.
    ``sampling_frequency`` and ``center_frequency`` are needed too, and for IQ data ``modulation_frequency``.
    ``start_time`` is that of the first sample, counted from the middle of the first element's pulse.
    The other keywords are ``variable``, ``sound_speed`` and ``pairs``.
    """
    return read_laid_out(Layout.model_validate(layout), source, sequence, receive)


def read_laid_out(layout: Layout, source: Source, sequence: Sequence, receive: Probe | None = None) -> xr.DataArray:
    path = Path(source).expanduser() if isinstance(source, str | Path) else None
    if path is None and (layout.variable or layout.pairs):
        raise InputError("variable and pairs name parts of a file, and an array has none")
    _, waves = sequence.transmits(Medium(sound_speed=layout.sound_speed))
    elements = (sequence.probe if receive is None else receive).centers
    with nullcontext() if path is None else reading(path):
        array = np.asarray(source) if path is None else open_array(path, layout.variable)
        if (array.dtype.kind == "c") != (layout.modulation_frequency is not None):
            raise InputError("modulation_frequency: complex IQ data needs it, and real RF has none")
        pairs = _read_pairs(layout.pairs, path, len(waves.times), len(elements)) if layout.pairs and path else None
        traces = Traces(array, layout.axes, pairs)
        traces.check(len(waves.times), len(elements))
        time = layout.start_time + np.arange(traces.sizes["time"]) / layout.sampling_frequency
        frequencies = layout.center_frequency, layout.modulation_frequency or 0.0
        return traces.label(Geometry(elements, waves, time, layout.sound_speed, *frequencies))


def _read_pairs(pairs: Pairs, path: Path, transmits: int, receivers: int) -> tuple[Integers, Integers]:
    def indices(variable: str, count: int) -> Integers:
        values = np.ravel(open_array(path, variable)[()]).astype(float) - pairs.first
        if not np.isin(values, np.arange(count)).all():
            raise InputError(
                f"pairs: {variable} runs from {values.min() + pairs.first:g} to {values.max() + pairs.first:g}, "
                f"and must be whole numbers from pairs.first, {pairs.first}, to {count - 1 + pairs.first}"
            )
        return np.asarray(values, np.intp)

    transmit, receive = indices(pairs.transmit, transmits), indices(pairs.receive, receivers)
    if len(transmit) != len(receive) or len(np.unique(transmit * receivers + receive)) < len(transmit):
        raise InputError(f"pairs: {pairs.transmit} and {pairs.receive} must be as long, and name no pair twice")
    return transmit, receive
