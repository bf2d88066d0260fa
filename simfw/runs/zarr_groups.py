"""Writing a dataset as a zarr group."""

import warnings
from typing import Any

import xarray as xr


def write_zarr(dataset: xr.Dataset, target: Any, encoding: dict[str, Any] | None = None) -> None:
    with warnings.catch_warnings():
        # Without consolidated metadata, xarray.open_zarr warns instead, and it is users who would see that.
        warnings.filterwarnings("ignore", "Consolidated metadata")
        dataset.to_zarr(target, mode="w", zarr_format=3, encoding=encoding, write_empty_chunks=True)
