"""Image files and UFF images, alike."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

import simfw
from simfw.formats.frame_streams import FrameStream
from simfw.formats.images import open_image
from simfw.parameters import Floats, InputError, about

from .scales import Scale

UFF = ".uff"


class Source(NamedTuple):
    stream: FrameStream
    axes: dict[str, Floats] | None  # z and x in metres, where the file is calibrated

    @property
    def grid(self) -> xr.DataArray:
        """A blank frame."""
        return xr.DataArray(np.broadcast_to(np.False_, self.stream.shape), self.axes, ("z", "x"))


def open_source(file: Path, location: str | None, scale: Scale) -> Source:
    if file.suffix.lower() == UFF:
        return _open_uff(file, location, scale)
    stream = open_image(file)
    if stream.spacing is None:
        return Source(stream, None)
    z, x = (step * np.arange(count) for step, count in zip(stream.spacing, stream.shape, strict=True))
    return Source(stream, {"z": z, "x": x})


def _open_uff(file: Path, location: str | None, scale: Scale) -> Source:
    image = simfw.read_uff(file, location)
    with about_file(file.name):
        if "time" in image.dims:
            raise InputError("this is channel data; name its image with location=NAME, or use experiment=measured")
        image = image if "frame" in image.dims else image.expand_dims("frame")
        is_sector = set(image.dims) == {"frame", "depth", "azimuth"}
        if not is_sector and set(image.dims) != {"frame", "z", "x"}:
            raise InputError(f"the image must be a plane, but has the dimensions {', '.join(map(str, image.dims))}")
        if is_sector and (scale.values != "envelope" or (np.isrealobj(image) and image.min() < 0)):
            raise InputError("a sector is scan-converted first, for which it must be complex or values=envelope")

    def plane(k: int) -> xr.DataArray:
        frame = image.isel(frame=k)
        return (simfw.scan_convert(frame) if is_sector else frame).transpose("z", "x")

    first, length = plane(0), image.sizes["frame"]
    frames: Iterator[NDArray[Any]] = (plane(k).values for k in range(length))
    stream = FrameStream(frames, length, (first.sizes["z"], first.sizes["x"]), None, None)
    return Source(stream, {axis: first[axis].values for axis in "zx"})


def printable(name: str) -> str:
    """With control characters, and bytes that are no text, spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)


def about_file(name: str) -> AbstractContextManager[None]:
    return about(printable(name))
