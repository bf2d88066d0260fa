"""From channel data to images, or to the focused data that images are made from."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import xarray as xr

from simfw.acquisition.channel_data import DIMENSIONS, Geometry, coordinate, geometry_of
from simfw.acquisition.windows import WindowName
from simfw.compute.devices import CPU, Device, choose_device, device_of
from simfw.compute.memory import require_memory
from simfw.imaging.apertures import Aperture
from simfw.imaging.baseband import Baseband
from simfw.imaging.focusing import Block, Focuser
from simfw.imaging.grids import Receiver, checked_grid
from simfw.imaging.methods import MethodLike, as_method
from simfw.imaging.methods.base import Grid, Image, Method
from simfw.imaging.scans import Scan
from simfw.parameters import DeviceName, Floats, InputError

Apertures = Aperture | tuple[Aperture, Aperture]
"""One for both ways, or (transmit, receive)."""

DEFAULT_F_NUMBER = 1.5


def beamform(
    data: xr.DataArray,
    scan: Scan,
    *,
    f_number: float | None = None,
    window: WindowName | None = None,
    aperture: Apertures | None = None,
    method: MethodLike = "das",
    device: DeviceName | None = None,
) -> xr.DataArray:
    """The image of RF or IQ ``data`` on the scan's axes, such as (z, x), after any leading dimensions of the data.

    ``f_number`` (1.5 by default, 0 for the whole array) and ``window`` (rectangular by default) apply on receive
    and to single elements' transmits; ``aperture`` replaces both. ``method`` is a name, a ``Method``, or a
    function of focused signals and their weights. DAS gives the complex analytic image. ``device`` does the work,
    by default that on which the data lies; the image is a NumPy array either way.
    """
    images, frames = _images(
        data, scan, _apertures(f_number, window, aperture), [as_method(method)], np.asarray, device
    )
    return _label(images, frames, scan, "image")


def envelopes(
    data: xr.DataArray,
    scan: Scan,
    methods: Mapping[str, MethodLike],
    *,
    f_number: float | None = None,
    window: WindowName | None = None,
    aperture: Apertures | None = None,
    device: DeviceName | None = None,
) -> xr.DataArray:
    """Like ``abs(beamform(…))`` for each of the named ``methods``, as (method, …, z, x), but focused only once."""
    if not methods:
        raise InputError("methods: there are none")
    chosen = list(map(as_method, methods.values()))
    images, frames = _images(data, scan, _apertures(f_number, window, aperture), chosen, envelope_of, device)
    each = [_label(images[k :: len(chosen)], frames, scan, "envelope") for k in range(len(chosen))]
    return xr.concat(each, "method").assign_coords(method=np.array(list(methods), object))


def envelope_of(image: Image) -> Floats:
    return np.asarray(np.abs(image), np.float32)


def _images(
    data: xr.DataArray,
    scan: Scan,
    apertures: tuple[Aperture, Aperture],
    methods: list[Method],
    keep: Callable[[Image], Image],
    name: DeviceName | None,
) -> tuple[Image, xr.DataArray]:
    """(frame and method, depth, line), and the frames."""
    geometry, frames = geometry_of(data), _frames(data, scan, bytes_per_pixel=24 * len(methods))
    summed, device = all(method.needs_only_the_sum for method in methods), _device(data, name)
    focuser = Focuser(geometry, scan, *apertures, summed=summed, device=device)
    grid = _grid(scan, geometry, methods)
    images = [
        keep(image)
        for _, baseband in focuser.prepare(frames.variable)
        for image in images_of(partial(focuser.focus, baseband), focuser.blocks, methods, grid, device)
    ]
    return np.stack(images), frames


def focus(
    data: xr.DataArray,
    scan: Scan,
    *,
    f_number: float | None = None,
    window: WindowName | None = None,
    aperture: Apertures | None = None,
    device: DeviceName | None = None,
) -> xr.DataArray:
    """Each receiver's weighted analytic signal at each pixel, summed over transmits: (z, x, receive).

    The receive weights are the coordinate ``weight``. The arguments are those of ``beamform``, but the result stays on
    the ``device``.
    """
    geometry = geometry_of(data)
    shape = len(scan.origins), len(geometry.elements), len(scan.depths)
    frames = _frames(data, scan, bytes_per_pixel=12 * shape[1])
    count, home = math.prod(frames.shape[:-3]), _device(data, device)
    home.require_room(12 * count * math.prod(shape), "scan: its focused data")
    focuser = Focuser(geometry, scan, *_apertures(f_number, window, aperture), summed=False, device=home)
    signals = np.moveaxis(home.xp.zeros((count, *shape), np.complex64), -1, -3)
    weights = np.moveaxis(home.xp.zeros(shape, np.float32), -1, -3)

    def fill(some: slice, baseband: Baseband, lines: slice) -> None:
        block = focuser.focus(baseband, lines)
        weights[:, lines, block.receivers] = block.weights
        for target, frame in zip(signals[some], block.signals, strict=True):
            target[:, lines, block.receivers] = frame

    for some, baseband in focuser.prepare(frames.variable):
        home.map(partial(fill, some, baseband), focuser.blocks)
    weight = coordinate((*scan.axes, "receive"), weights.reshape(*scan.shape, -1), "1")
    return _label(signals, frames, scan, "focused", "receive").assign_coords(weight=weight)


def check_imaging(geometry: Geometry, scan: Scan, aperture: Apertures, methods: Iterable[Method]) -> None:
    """Raise now for what ``beamform`` would refuse on data of this geometry."""
    _require_room(1, scan, 24)
    Focuser(geometry, scan, *_apertures(None, None, aperture), summed=False)
    _grid(scan, geometry, methods)


def _grid(scan: Scan, geometry: Geometry, methods: Iterable[Method]) -> Grid:
    receiver = Receiver(geometry.elements, geometry.sound_speed, geometry.center_frequency)
    return checked_grid(scan.axes, receiver, methods)


def images_of(
    block_of: Callable[[slice], Block], blocks: list[slice], methods: list[Method], grid: Grid, device: Device
) -> list[Image]:
    """One (depth, line) image per frame and method. Every method sees a block while it is in the cache."""

    def combine(lines: slice) -> list[Image]:
        frames, weights, _ = block_of(lines)
        images = []
        for signals in frames:
            if not (device.is_card and all(method.runs_on_a_card for method in methods)):
                on_host = _read_only(CPU.put(signals)), _read_only(CPU.put(weights))
            for method in methods:
                block = (signals, weights) if device.is_card and method.runs_on_a_card else on_host
                images.append(CPU.put(method.combine(block[0], block[1], grid)))
        return images

    parts = zip(*device.map(combine, blocks), strict=True)
    return [methods[k % len(methods)].finish(np.concatenate(part, axis=1), grid) for k, part in enumerate(parts)]


def _read_only(values: Image) -> Image:
    values.flags.writeable = False
    return values


def _device(data: xr.DataArray, name: DeviceName | None) -> Device:
    return choose_device(name) if name is not None else device_of(data.variable)


def _apertures(
    f_number: float | None, window: WindowName | None, aperture: Apertures | None
) -> tuple[Aperture, Aperture]:
    if aperture is None:
        f_number = DEFAULT_F_NUMBER if f_number is None else f_number
        aperture = Aperture(f_number=f_number or None, window=window or "rectangular")
    elif f_number is not None or window is not None:
        raise InputError("aperture: it replaces f_number and window, so give those inside it")
    return (aperture, aperture) if isinstance(aperture, Aperture) else aperture


def _require_room(frames: int, scan: Scan, bytes_per_pixel: int) -> None:
    pixels = int(np.prod(scan.shape))
    require_memory(frames * pixels * bytes_per_pixel, f"scan: {frames} frames of {pixels:,} pixels")


def _frames(data: xr.DataArray, scan: Scan, bytes_per_pixel: int) -> xr.DataArray:
    """The data with its leading dimensions first."""
    frames = data.transpose(..., *DIMENSIONS)
    if frames.size == 0:
        raise InputError("data: there are no frames")
    _require_room(int(np.prod(frames.shape[:-3])), scan, bytes_per_pixel)
    return frames


def _label(values: Image, frames: xr.DataArray, scan: Scan, name: str, *trailing: str) -> xr.DataArray:
    leading = frames.dims[:-3]
    coordinates = {
        key: c.compute() for key, c in frames.coords.variables.items() if set(c.dims) <= {*leading, *trailing}
    }
    coordinates.pop("modulation_frequency", None)  # the image has its carrier back
    shape = (*frames.shape[:-3], *scan.shape, *(frames.sizes[dimension] for dimension in trailing))
    return xr.DataArray(
        values.reshape(shape), coordinates | scan.axes | scan.constants, (*leading, *scan.axes, *trailing), name
    )
