"""A stored array as channel data whose frames are read when they are used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from simfw.acquisition.channel_data import DIMENSIONS, Geometry
from simfw.compute.memory import require_memory
from simfw.formats.stored_arrays import StoredArray
from simfw.parameters import InputError, Integers


@dataclass(frozen=True)
class Traces:
    """An array and the names of its axes: frame, transmit, receive and time, in any order.

    In place of transmit and receive there may be one axis ``pair``. ``pairs`` then has each trace's two indices.
    """

    array: StoredArray
    axes: Sequence[str]
    pairs: tuple[Integers, Integers] | None = None

    @property
    def sizes(self) -> dict[str, int]:
        """Axes that the array lacks have one value: MATLAB drops such ones at the end."""
        ones = dict.fromkeys(("frame", *DIMENSIONS, "pair"), 1)
        return ones | dict(zip(self.axes, self.array.shape, strict=False))

    @property
    def dtype(self) -> type[np.generic]:
        return np.complex64 if self.array.dtype.kind == "c" else np.float32

    def check(self, transmits: int, receivers: int) -> None:
        shape, sizes = self.array.shape, self.sizes
        layout = f"the data has the shape {shape}, read as ({', '.join(self.axes)})"
        if len(shape) > len(self.axes):
            raise InputError(f"{layout}: {len(shape)} axes, but {len(self.axes)} names")
        wanted = {"receive": (receivers, "the probe has {} elements"), "transmit": (transmits, "the sequence has {}")}
        if self.pairs is not None:
            wanted = {"pair": (len(self.pairs[0]), "there are {} pairs")}
        for axis, (size, source) in wanted.items():
            if sizes[axis] != size:
                swapped = [name for name in self.axes[: len(shape)] if sizes[name] == size and name != axis]
                hint = f"; are {axis} and {swapped[0]} swapped?" if swapped else ""
                raise InputError(f"{layout}, so {axis} has {sizes[axis]}, but {source.format(size)}{hint}")
        if sizes["time"] < 2 or sizes["frame"] < 1:
            raise InputError(f"{layout}, which leaves {sizes['frame']} frames of {sizes['time']} samples in time")

    def frame(self, index: int, shape: tuple[int, ...]) -> NDArray[Any]:
        axes = self.axes[: len(self.array.shape)]
        values = self.array[tuple(index if axis == "frame" else slice(None) for axis in axes)]
        order = DIMENSIONS if self.pairs is None else ("pair", "time")
        names = [axis for axis in axes if axis != "frame"]
        absent = [axis for axis in order if axis not in names]
        ordered = values[(..., *[None] * len(absent))].transpose([[*names, *absent].index(axis) for axis in order])
        if self.pairs is None:
            return np.array(ordered, self.dtype, order="C")
        full = np.zeros(shape, self.dtype)
        if shape[0] == shape[1]:
            full[self.pairs[::-1]] = ordered  # by reciprocity, where only one of two traces was recorded
        full[self.pairs] = ordered
        return full

    def label(self, geometry: Geometry) -> xr.DataArray:
        """One frame is read at once, and has no dimension ``frame``."""
        require_memory(3.0 * np.dtype(self.dtype).itemsize * np.prod(geometry.shape, dtype=float), "one frame")
        if self.sizes["frame"] == 1:
            return geometry.label(self.frame(0, geometry.shape))
        lazy = geometry.label(indexing.LazilyIndexedArray(_Frames(self, geometry.shape)), "frame")
        opened: Any = lazy.to_dataset()
        return xr.open_dataset(opened, engine=_AlreadyOpen)[lazy.name]


class _AlreadyOpen(BackendEntrypoint):
    """xarray adds caching and copy-on-write to what a backend returns."""

    def open_dataset(self, filename_or_obj: Any, *, drop_variables: Any = None) -> Any:
        return filename_or_obj


class _Frames(BackendArray):
    def __init__(self, traces: Traces, frame_shape: tuple[int, ...]) -> None:
        self.traces, self.shape, self.dtype = traces, (traces.sizes["frame"], *frame_shape), np.dtype(traces.dtype)

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        frames = np.arange(self.shape[0])[key[0]]
        sizes = [np.arange(size)[part].shape for size, part in zip(self.shape, key, strict=True)]
        shape = tuple(size for (size,) in filter(None, sizes))
        require_memory(self.dtype.itemsize * np.prod(shape, dtype=float), f"{frames.size} frames at once")
        out = np.empty(shape, self.dtype)
        for place, frame in np.ndenumerate(frames):
            out[place] = xr.Variable(DIMENSIONS, self.traces.frame(int(frame), self.shape[1:]))[key[1:]].values
        return out
