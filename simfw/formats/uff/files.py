"""Finding an object in a UFF file, and adding one to it."""

import tempfile
from pathlib import Path

import h5py
import numpy as np
import pyuff_ustb as uff
import xarray as xr

from simfw.acquisition.probes import Probe
from simfw.formats.stored_arrays import reading
from simfw.formats.uff import channel_data, images
from simfw.formats.uff.objects import OpenReader, class_of
from simfw.parameters import InputError

VERSION = "v1.2.0"
_CHANNEL_DATA, _IMAGE = "uff.channel_data", "uff.beamformed_data"


def read_uff(path: str | Path, location: str | None = None, *, center_frequency: float | None = None) -> xr.DataArray:
    """Channel data as ``simulate`` returns it, or an image as ``beamform`` does.

    ``location`` names the object; by default it is the file's channel data or, without any, its image.
    Several frames of channel data have a leading dimension ``frame``, and are read as they are used.
    ``center_frequency`` replaces that of the file's pulse. With neither, it is estimated from the first frame.
    """
    path = Path(path).expanduser()
    with reading(path, "UFF"), h5py.File(path) as file:
        node = file[_default_location(file)] if location is None else file.get(location)
        if class_of(node) == _CHANNEL_DATA:
            return channel_data.read(uff.ChannelData(OpenReader(node)), node, center_frequency)
        if class_of(node) != _IMAGE:
            raise InputError(f"{location!r} is neither channel data nor an image; the file holds {', '.join(file)}")
        if center_frequency is not None:
            raise InputError("center_frequency: this is an image, which has none")
        return images.read(uff.BeamformedData(OpenReader(node)), node)


def write_uff(
    path: str | Path,
    data: xr.DataArray,
    location: str | None = None,
    *,
    probe: Probe | None = None,
    overwrite: bool = False,
) -> None:
    """Add channel data or an image to the file, by default as ``channel_data`` or ``beamformed_data``.

    Channel data knows only the centres of its elements; ``probe``, the receiving one, adds their sizes.
    An object of that name is replaced only with ``overwrite``. If writing fails, the file stays as it was.
    """
    if not isinstance(data, xr.DataArray) or not isinstance(path, str | Path):
        raise InputError("write_uff takes a path, and then a DataArray from simulate or beamform")
    path, is_image = Path(path).expanduser().resolve(), "time" not in data.dims
    if is_image and probe is not None:
        raise InputError("probe: it is stored only with channel data")
    name = (location or ("beamformed_data" if is_image else "channel_data")).strip("/")
    if not name or "/" in name:
        raise InputError(f"location: must be a plain name, not {location!r}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        draft = Path(scratch, path.name)
        with h5py.File(draft, "w") as file:
            file.attrs["version"] = [VERSION]  # pyuff-ustb leaves it out, and USTB's reader needs it
            if path.exists():
                _copy_others(path, file, name, overwrite)
                draft.chmod(path.stat().st_mode)
            if is_image:
                images.write(file, name, data)
            else:
                channel_data.write(file, name, data, probe)
        draft.replace(path)


def _default_location(file: h5py.File) -> str:
    for kind in (_CHANNEL_DATA, _IMAGE):
        names = [str(name) for name, node in file.items() if class_of(node) == kind]
        if len(names) > 1:
            raise InputError(f"location: choose one of {', '.join(names)}")
        if names:
            return names[0]
    raise InputError(f"it holds neither UFF channel data nor an image, only {', '.join(file) or 'nothing'}")


def _copy_others(path: Path, target: h5py.File, name: str, overwrite: bool) -> None:
    with reading(path, "UFF"), h5py.File(path) as source:
        if name in source and not overwrite:
            raise InputError(f"it already holds {name}; pass overwrite=True, or another location")
        target.attrs.update(
            {key: np.asarray(value) if np.ndim(value) else value for key, value in source.attrs.items()}
        )
        for other in source.keys() - {name}:
            source.copy(other, target)
