"""Labelled arrays as the files of a zarr group."""

import math
from typing import Any

import numpy as np
import xarray as xr
from zarr.codecs import BloscCodec
from zarr.core.buffer import cpu
from zarr.storage import MemoryStore

from simfw.compute.devices import device_of
from simfw.compute.threads import pieces
from simfw.runs.zarr_groups import write_zarr

ROUNDING_BELOW_TOLERANCE_DB = 20
_CHUNK_SAMPLES = 2_000_000


def rounded(data: xr.DataArray, tolerance_db: float) -> xr.DataArray:
    """The data as integers with a CF ``scale_factor``: only the bits that the tolerance needs."""
    values, device = data.data, device_of(data.data)
    parts = pieces(len(values), device.at_once(1, 2 * values[0].nbytes))
    rms = math.sqrt(sum(float(np.vdot(values[some], values[some])) for some in parts) / values.size)
    # Rounding to a step q adds the power q²/12. A power of two makes decoding exact in any precision.
    wanted = rms * math.sqrt(12) * 10 ** ((tolerance_db - ROUNDING_BELOW_TOLERANCE_DB) / 20)
    step = 2.0 ** math.floor(math.log2(wanted or 1))
    fits_16_bits = max(float(values.max()), -float(values.min())) / step < np.iinfo(np.int16).max
    counts = device.xp.empty(values.shape, np.int16 if fits_16_bits else np.int32)
    for some in parts:
        counts[some] = np.rint(values[some] * (1 / step))
    return data.copy(deep=False, data=counts).assign_attrs(scale_factor=step)


def restored(counts: xr.DataArray) -> xr.DataArray:
    values = np.multiply(counts.data, counts.attrs["scale_factor"], dtype=np.float32)
    return xr.DataArray(values, counts.coords, counts.dims, counts.name)


def to_files(counts: xr.DataArray, attributes: dict[str, Any]) -> dict[str, bytes]:
    transmits = max(_CHUNK_SAMPLES // math.prod(counts.shape[1:]), 1)
    encoding: dict[str, Any] = {
        "chunks": (min(transmits, len(counts)), *counts.shape[1:]),
        "compressors": [BloscCodec(cname="lz4", clevel=5, shuffle="shuffle")],
    }
    buffers: dict[str, Any] = {}
    encodings = {str(name): {"_FillValue": None} for name in counts.coords} | {"rf": encoding}
    write_zarr(counts.to_dataset(name="rf").assign_attrs(attributes), MemoryStore(buffers), encodings)
    return {name: buffer.to_bytes() for name, buffer in buffers.items()}


class _EveryChunk(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        """zarr takes a KeyError to mean a chunk of zeros."""
        raise (LookupError if "c" in name.split("/")[1:] else KeyError)(name)


def from_files(files: dict[str, bytes]) -> xr.DataArray:
    """Raises ``LookupError`` if one is lacking."""
    store = MemoryStore(_EveryChunk({name: cpu.Buffer.from_bytes(content) for name, content in files.items()}))
    dataset: xr.Dataset = xr.open_zarr(store, mask_and_scale=False, chunks=None, zarr_format=3)
    return dataset["rf"].load()
