"""From channel data to images: at once, or in two steps with the focused data in between."""

from collections.abc import Callable, Hashable, Iterable, Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acquisition.channel_data import DIMENSIONS, Geometry, coordinate, geometry_of
from simfw.compute.memory import require_memory
from simfw.compute.threads import thread_map
from simfw.imaging.apertures import Aperture, WindowName
from simfw.imaging.focusing import Block, Focuser, line_blocks, span
from simfw.imaging.methods import MethodLike, as_method
from simfw.imaging.methods.base import Grid, Image, Method, power
from simfw.imaging.scans import Scan
from simfw.parameters import Floats, InputError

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
) -> xr.DataArray:
    """The image of ``data`` on ``scan``, as (z, x) after any leading dimensions of the data.

    ``f_number`` (1.5 by default, 0 for the whole array) and ``window`` (rectangular by default) apply on
    transmit and receive; ``aperture`` replaces both. ``method`` is a name, a ``Method``, or a function
    of focused signals and their weights. DAS gives the complex analytic image.
    """
    chosen, geometry = as_method(method), geometry_of(data)
    focuser = Focuser(geometry, scan, *_apertures(f_number, window, aperture), summed=chosen.needs_only_the_sum)
    grid = _checked_grid(scan.depths, geometry.wavelength, len(geometry.elements), [chosen])
    frames = _frames(data, scan, bytes_per_pixel=16)

    def image(traces: Floats) -> Image:
        baseband = focuser.prepare(traces)
        (only,) = _images(lambda lines: focuser.focus(baseband, lines), focuser.blocks, [chosen], grid)
        return only

    images = np.stack([image(frames.data[index]) for index in np.ndindex(frames.shape[:-3])])
    return _label(images, frames, scan, "image")


def focus(
    data: xr.DataArray,
    scan: Scan,
    *,
    f_number: float | None = None,
    window: WindowName | None = None,
    aperture: Apertures | None = None,
) -> xr.DataArray:
    """Each receiver's weighted analytic signal at each pixel, summed over transmits: (z, x, receive).

    The receive weights are the coordinate ``weight``. The arguments are those of ``beamform``.
    """
    geometry = geometry_of(data)
    focuser = Focuser(geometry, scan, *_apertures(f_number, window, aperture), summed=False)
    shape = len(scan.origins), len(geometry.elements), len(scan.depths)
    frames = _frames(data, scan, bytes_per_pixel=12 * shape[1])
    signals = np.moveaxis(np.zeros((*frames.shape[:-3], *shape), np.complex64), -1, -3)
    weights = np.moveaxis(np.zeros(shape, np.float32), -1, -3)

    def fill(index: tuple[int, ...]) -> None:
        baseband = focuser.prepare(frames.data[index])

        def fill_lines(lines: slice) -> None:
            block = focuser.focus(baseband, lines)
            signals[index][:, lines, block.receivers] = block.signals
            weights[:, lines, block.receivers] = block.weights

        thread_map(fill_lines, focuser.blocks)

    for index in np.ndindex(frames.shape[:-3]):
        fill(index)
    focused = _label(signals, frames, scan, "focused", "receive")
    dimensions = (*scan.axes, "receive")
    return focused.assign_coords(weight=coordinate(dimensions, weights.reshape(*scan.shape, -1), "1"))


def form_images(focused: xr.DataArray, methods: Mapping[str, MethodLike]) -> xr.DataArray:
    """Each method's envelope from one frame of ``focus``, as (method, z, x)."""
    return _envelopes(focused, methods, None, 0.0)


def sweep_snr(
    focused: xr.DataArray,
    noise: xr.DataArray,
    methods: Mapping[str, MethodLike],
    *,
    snr_db: ArrayLike,
    where: xr.DataArray,
) -> xr.DataArray:
    """Each method's envelope of signal plus scaled noise, both from ``focus``, as (method, snr_db, z, x).

    The SNR is that of the focused receive channels at the pixels ``where``, the paper's SNR₁.
    Focusing is linear, so mixing afterwards equals adding the noise to the channels.
    """
    if noise.dims != focused.dims or noise.shape != focused.shape:
        raise InputError(f"noise: has the sizes {dict(noise.sizes)}, and the focused data {dict(focused.sizes)}")
    pixels = where.transpose(*_image_dimensions(focused)).values
    signal_power, noise_power = (power(part.values[pixels]).sum(dtype=np.float64) for part in (focused, noise))
    if not (signal_power > 0 and noise_power > 0):
        raise InputError("snr_db: there is no signal, or no noise, at the pixels that define it")
    levels = np.array(snr_db, np.float64, ndmin=1)
    gains = np.sqrt(signal_power / noise_power / 10 ** (levels / 10))
    images = [_envelopes(focused, methods, noise, gain) for gain in gains]
    stacked = xr.concat(images, "snr_db", coords="minimal", compat="override", join="override")
    return stacked.assign_coords(snr_db=coordinate("snr_db", levels, "dB")).transpose("method", ...)


def check_imaging(geometry: Geometry, scan: Scan, aperture: Aperture, methods: Iterable[Method]) -> None:
    """Raise now for what ``beamform`` would refuse on data of this geometry."""
    Focuser(geometry, scan, aperture, aperture, summed=False)
    _checked_grid(scan.depths, geometry.wavelength, len(geometry.elements), methods)


def _checked_grid(depths: Floats, wavelength: float, elements: int, methods: Iterable[Method]) -> Grid:
    grid = Grid.of(depths, wavelength, elements)
    for method in methods:
        method.check(grid)
    return grid


def _image_dimensions(focused: xr.DataArray) -> tuple[Hashable, ...]:
    if "weight" not in focused.coords or focused.dims != focused.weight.dims or focused.dims[-1] != "receive":
        raise InputError("focused: must be one frame as focus returns it")
    return focused.dims[:-1]


def _envelopes(
    focused: xr.DataArray, methods: Mapping[str, MethodLike], noise: xr.DataArray | None, gain: float
) -> xr.DataArray:
    dimensions, (depths, *_, receivers) = _image_dimensions(focused), focused.shape
    wavelength = focused.sound_speed.item() / focused.center_frequency.item()
    chosen = [as_method(method) for method in methods.values()]
    grid = _checked_grid(focused[dimensions[0]].values, wavelength, receivers, chosen)
    signals, weights = (part.values.reshape(depths, -1, receivers) for part in (focused, focused.weight))
    noises = None if noise is None else noise.values.reshape(signals.shape)

    def block(lines: slice) -> Block:
        used = span(weights[:, lines].max(axis=(0, 1)) > 0)
        mixed = signals[:, lines, used]
        if noises is not None:
            mixed = np.float32(gain) * noises[:, lines, used] + mixed
        return Block(mixed, weights[:, lines, used], used)

    envelopes = np.array(
        [np.abs(image) for image in _images(block, line_blocks(*signals.shape[:2]), chosen, grid)], np.float32
    )
    coordinates = {name: c for name, c in focused.coords.variables.items() if "receive" not in c.dims}
    coordinates["method"] = xr.Variable("method", np.array(list(methods), object))
    return xr.DataArray(envelopes.reshape(-1, *focused.shape[:-1]), coordinates, ("method", *dimensions), "envelope")


def _images(block_of: Callable[[slice], Block], blocks: list[slice], methods: list[Method], grid: Grid) -> list[Image]:
    """One (depth, line) image per method. Every method sees a block while it is in the cache."""

    def combine(lines: slice) -> list[Image]:
        signals, weights, _ = block_of(lines)
        signals.flags.writeable = weights.flags.writeable = False
        return [method.combine(signals, weights, grid) for method in methods]

    parts = zip(*thread_map(combine, blocks), strict=True)
    return [method.finish(np.concatenate(part, axis=1), grid) for method, part in zip(methods, parts, strict=True)]


def _apertures(
    f_number: float | None, window: WindowName | None, aperture: Apertures | None
) -> tuple[Aperture, Aperture]:
    if aperture is None:
        f_number = DEFAULT_F_NUMBER if f_number is None else f_number
        aperture = Aperture(f_number=f_number or None, window=window or "rectangular")
    elif f_number is not None or window is not None:
        raise InputError("aperture: it replaces f_number and window, so give those inside it")
    return (aperture, aperture) if isinstance(aperture, Aperture) else aperture


def _frames(data: xr.DataArray, scan: Scan, bytes_per_pixel: int) -> xr.DataArray:
    """The data in memory, with its leading dimensions first."""
    frames = data.transpose(..., *DIMENSIONS)
    count, pixels = int(np.prod(frames.shape[:-3])), int(np.prod(scan.shape))
    require_memory(count * pixels * bytes_per_pixel, f"scan: {count} frames of {pixels:,} pixels")
    return frames.compute()


def _label(values: Image, frames: xr.DataArray, scan: Scan, name: str, *trailing: str) -> xr.DataArray:
    kept = (*frames.dims[:-3], *trailing)
    coordinates = {key: c for key, c in frames.coords.variables.items() if set(c.dims) <= set(kept)}
    shape = (*frames.shape[:-3], *scan.shape, *(frames.sizes[dimension] for dimension in trailing))
    return xr.DataArray(
        values.reshape(shape), coordinates | scan.axes, (*frames.dims[:-3], *scan.axes, *trailing), name
    )
