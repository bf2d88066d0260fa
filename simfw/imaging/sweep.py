"""Many methods, and many noise levels, from data that is focused once."""

from collections.abc import Hashable, Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acquisition.channel_data import coordinate
from simfw.imaging.beamform import Receiver, checked_grid, images_of
from simfw.imaging.focusing import Block, line_blocks, span
from simfw.imaging.methods import MethodLike, as_method
from simfw.imaging.methods.base import power
from simfw.parameters import InputError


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


def _image_dimensions(focused: xr.DataArray) -> tuple[Hashable, ...]:
    if "weight" not in focused.coords or focused.dims != focused.weight.dims or focused.dims[-1] != "receive":
        raise InputError("focused: must be one frame as focus returns it")
    return focused.dims[:-1]


def _envelopes(
    focused: xr.DataArray, methods: Mapping[str, MethodLike], noise: xr.DataArray | None, gain: float
) -> xr.DataArray:
    dimensions, (depths, *_, receivers) = _image_dimensions(focused), focused.shape
    chosen, elements = list(map(as_method, methods.values())), [focused[f"element_{axis}"] for axis in "xyz"]
    receiver = Receiver(np.column_stack(elements), focused.sound_speed.item(), focused.center_frequency.item())
    grid = checked_grid({axis: focused[axis].variable for axis in dimensions}, receiver, chosen)
    signals, weights = (part.values.reshape(depths, -1, receivers) for part in (focused, focused.weight))
    noises = None if noise is None else noise.values.reshape(signals.shape)

    def block(lines: slice) -> Block:
        used = span(weights[:, lines].max(axis=(0, 1)) > 0)
        mixed = signals[:, lines, used]
        if noises is not None:
            mixed = np.float32(gain) * noises[:, lines, used] + mixed
        return Block(mixed[None], weights[:, lines, used], used)

    envelopes = np.array(
        [np.abs(image) for image in images_of(block, line_blocks(*signals.shape), chosen, grid)], np.float32
    )
    coordinates = {name: c for name, c in focused.coords.variables.items() if "receive" not in c.dims}
    coordinates["method"] = xr.Variable("method", np.array(list(methods), object))
    return xr.DataArray(envelopes.reshape(-1, *focused.shape[:-1]), coordinates, ("method", *dimensions), "envelope")
