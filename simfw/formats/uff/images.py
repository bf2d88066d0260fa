"""UFF's beamformed data. Its pixels are one list, in which depth runs fastest."""

from typing import Any

import h5py
import numpy as np
import pyuff_ustb as uff
import xarray as xr

from simfw.acquisition.channel_data import coordinate
from simfw.acquisition.wavefronts import unit_vectors
from simfw.formats.stored_arrays import Hdf5Array
from simfw.formats.uff.objects import add, as_point, position, required
from simfw.parameters import Floats, InputError, finite_reals

_OTHER_AXES = ("receive", "transmit", "frame")
_AXES = [("z", "x"), ("z", "x", "y"), ("depth", "azimuth"), ("depth", "azimuth", "elevation"), ("pixel",)]


def read(stored: Any, node: h5py.Group) -> xr.DataArray:
    if "data" not in node:
        raise InputError("the field data is missing")
    axes, coordinates = _layout(required(stored, "scan"), node["scan"])
    shape = [coordinates["x" if axis == "pixel" else axis].size for axis in axes]
    values, pixels = Hdf5Array.of(node["data"])[()], int(np.prod(shape))
    if values.shape[:1] != (pixels,):
        values = values.T  # pyuff-ustb, unlike MATLAB, leaves the pixels first in the file
    if values.shape[:1] != (pixels,) or values.ndim > 4:
        raise InputError(f"the scan has {pixels} pixels, but the data has the shape {values.shape}")
    others = _OTHER_AXES[: values.ndim - 1]
    image = xr.DataArray(values.reshape(*shape, *values.shape[1:]), coordinates, (*axes, *others), "image")
    image = image.squeeze([axis for axis in others if image.sizes[axis] == 1])
    return image.transpose(
        *others[::-1], *next(order for order in _AXES if set(order) == set(axes)), missing_dims="ignore"
    )


def _layout(scan: Any, node: h5py.Group) -> tuple[tuple[str, ...], dict[str, xr.Variable]]:
    """The axes of the list of pixels, slowest first, and the image's coordinates."""

    def values(field: str) -> Floats:
        return finite_reals(required(scan, field, "scan."), f"the values of scan.{field}").flatten()

    if isinstance(scan, uff.LinearScan):
        return ("x", "z"), {axis: coordinate(axis, values(f"{axis}_axis"), "m") for axis in "zx"}
    if isinstance(scan, uff.SectorScan) and not isinstance(scan.origin, list):
        apex = np.zeros(3) if scan.origin is None else position(scan.origin)
        if np.abs(apex[:2]).max() < 1e-7 and (radius := -apex[2]) > -1e-7:
            depths, azimuths, radius = values("depth_axis"), values("azimuth_axis"), max(radius, 0)
            coordinates = {
                "depth": coordinate("depth", (depths - radius).round(12), "m"),
                "azimuth": coordinate("azimuth", azimuths, "rad"),
                "radius": coordinate((), radius, "m"),
            }
            # The Python port of USTB lets azimuth run fastest, which the pixels' own positions give away.
            reach = np.hypot(values("x"), values("z") + radius) if "x" in node else np.tile(depths, len(azimuths))
            is_matlab = np.allclose(reach, np.tile(depths, len(azimuths)), atol=1e-7)
            return ("azimuth", "depth") if is_matlab else ("depth", "azimuth"), coordinates
    places = {"x": values("x"), "z": values("z")}
    places["y"] = np.broadcast_to(0.0 if scan.y is None else values("y"), places["x"].shape)
    grid = {axis: np.unique(place) for axis, place in places.items()}
    if np.prod([len(axis) for axis in grid.values()], dtype=float) == len(places["x"]):
        y, x, z = np.meshgrid(grid["y"], grid["x"], grid["z"], indexing="ij")
        if np.array_equal([y.ravel(), x.ravel(), z.ravel()], [places[axis] for axis in "yxz"]):
            axes = ("y", "x", "z")[len(grid["y"]) == 1 :]
            return axes, {axis: coordinate(axis, grid[axis], "m") for axis in axes}
    return ("pixel",), {axis: coordinate("pixel", place, "m") for axis, place in places.items()}


def write(file: h5py.File, name: str, image: xr.DataArray) -> None:
    axes = max((axes for axes in _AXES if set(axes) <= set(image.dims)), key=len, default=None)
    if axes is None or not set(axes) - {"pixel"} <= set(image.coords) or image.ndim > len(axes) + 1:
        raise InputError(
            f"data: must be channel data, or an image with its coordinates and at most one dimension of frames; "
            f"this has {image.dims}"
        )
    ordered = image.transpose(..., *axes[::-1])
    if "depth" in axes:
        radius = float(image.coords.get("radius", 0))
        up = image["elevation"].values[:, None] if "elevation" in axes else np.zeros((1, 1))
        rays = unit_vectors(image["azimuth"].values, up)[:, :, None] * (image["depth"].values[:, None] + radius)
        x, y, z = (rays - [0, 0, radius]).reshape(-1, 3).T
    else:
        frame = ordered.isel(dict.fromkeys(ordered.dims[: -len(axes)], 0))
        x, y, z = (
            xr.DataArray(frame.coords.get(axis, 0.0)).broadcast_like(frame).transpose(*frame.dims).values.ravel()
            for axis in "xyz"
        )
    if axes == ("z", "x"):
        scan = uff.LinearScan(x_axis=image["x"].values, z_axis=image["z"].values, x=x, y=y, z=z)
    elif axes == ("depth", "azimuth"):
        fan = {"azimuth_axis": image["azimuth"].values, "depth_axis": image["depth"].values + radius}
        scan = uff.SectorScan(**fan, origin=as_point(np.array([0, 0, -radius])), x=x, y=y, z=z)
    else:
        scan = uff.Scan(x=x, y=y, z=z)
    values = ordered.values.astype(np.complex64 if np.iscomplexobj(image) else np.float32)
    shape = (-1, 1, 1, len(x)) if image.ndim > len(axes) else (len(x),)
    add(file, name, uff.BeamformedData(scan=scan, data=values.reshape(shape)))
