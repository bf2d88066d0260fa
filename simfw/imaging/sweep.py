"""Many methods, and many noise levels, from data that is focused once."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from simfw.acquisition.channel_data import coordinate
from simfw.compute.devices import CPU, device_of
from simfw.imaging.beamform import envelope_of, images_of
from simfw.imaging.focusing import Block, line_blocks, span
from simfw.imaging.grids import Receiver, checked_grid
from simfw.imaging.methods import MethodLike, as_method
from simfw.imaging.methods.kernels.sums import energy
from simfw.parameters import Floats, InputError


def form_images(focused: xr.DataArray, methods: Mapping[str, MethodLike]) -> xr.DataArray:
    """Each method's envelope from one frame of ``focus``, as (method, z, x)."""
    return _envelopes(focused, methods, None, np.zeros(1)).squeeze("snr_db")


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
    if device_of(noise.data) != device_of(focused.data):
        raise InputError("noise: it lies on another device than the focused data")
    pixels = where.transpose(*_image_dimensions(focused)).values.reshape(len(focused), -1)
    signal_power, noise_power = (CPU.put(energy(_by_line(part)))[pixels].sum(dtype=float) for part in (focused, noise))
    if not (signal_power > 0 and noise_power > 0):
        raise InputError("snr_db: there is no signal, or no noise, at the pixels that define it")
    levels = np.array(snr_db, np.float64, ndmin=1)
    gains = np.sqrt(signal_power / noise_power / 10 ** (levels / 10))
    return _envelopes(focused, methods, noise, gains).assign_coords(snr_db=coordinate("snr_db", levels, "dB"))


def _by_line(focused: xr.DataArray) -> NDArray[Any]:
    values: NDArray[Any] = device_of(focused.data).put(focused.data)
    return values.reshape(len(focused), -1, focused.shape[-1])


def _image_dimensions(focused: xr.DataArray) -> tuple[Hashable, ...]:
    if "weight" not in focused.coords or focused.dims != focused.weight.dims or focused.dims[-1] != "receive":
        raise InputError("focused: must be one frame as focus returns it")
    return focused.dims[:-1]


def _envelopes(
    focused: xr.DataArray, methods: Mapping[str, MethodLike], noise: xr.DataArray | None, gains: Floats
) -> xr.DataArray:
    dimensions = _image_dimensions(focused)
    chosen, elements = list(map(as_method, methods.values())), [focused[f"element_{axis}"] for axis in "xyz"]
    receiver = Receiver(np.column_stack(elements), focused.sound_speed.item(), focused.center_frequency.item())
    grid = checked_grid({axis: focused[axis].variable for axis in dimensions}, receiver, chosen)
    signals, weights = _by_line(focused), _by_line(focused.weight)
    noises = None if noise is None else _by_line(noise)

    def block(lines: slice) -> Block:
        used = span(CPU.put(weights[:, lines].max(axis=1).max(axis=0)) > 0)
        clean = signals[:, lines, used]
        frames = [clean] if noises is None else (noises[:, lines, used] * gain + clean for gain in gains.tolist())
        return Block(frames, weights[:, lines, used].copy("K"), used)

    device, (depths, lines, elements) = device_of(signals), signals.shape
    images = images_of(block, line_blocks(depths, lines, elements, device), chosen, grid, device)
    envelopes = np.stack(list(map(envelope_of, images)))
    coordinates = {name: c for name, c in focused.coords.variables.items() if "receive" not in c.dims}
    coordinates["method"] = xr.Variable("method", np.array(list(methods), object))
    values = envelopes.reshape(len(gains), -1, *focused.shape[:-1]).swapaxes(0, 1)
    return xr.DataArray(values, coordinates, ("method", "snr_db", *dimensions), "envelope")
