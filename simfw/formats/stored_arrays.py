"""Arrays of numbers in MATLAB, HDF5 and NumPy files, read only as far as they are indexed."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from simfw.parameters import InputError


@contextmanager
def reading(path: Path, kind: str = "MATLAB or NumPy") -> Iterator[None]:
    """Name the file in whatever a damaged one makes its reader raise."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        cause = {FileNotFoundError: "there is no such file", IsADirectoryError: "it is a folder"}
        raise InputError(f"{path}: {cause.get(type(error), 'it may not be read')}") from error
    except (
        OSError, ValueError, TypeError, LookupError, AttributeError, AssertionError, EOFError, RuntimeError,
        zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise InputError(f"{path}: it is truncated, damaged, or not a {kind} file: {error}") from error


@dataclass(frozen=True)
class Hdf5Array:
    """With MATLAB's order of axes, which is the reverse of the file's."""

    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, node: Any) -> "Hdf5Array":
        """UFF keeps complex numbers in a group of two arrays, and MATLAB in a record of two fields."""
        if isinstance(node, h5py.Group) and set(node) != {"real", "imag"}:
            raise InputError(f"{node.name} is not an array; it holds {', '.join(node) or 'nothing'}")
        part = node["real"] if isinstance(node, h5py.Group) else node
        is_complex = part is not node or part.dtype.names == ("real", "imag")
        dtype = np.dtype(complex) if is_complex else part.dtype
        return cls(Path(node.file.filename).absolute(), node.name, part.shape[::-1], dtype)

    def __getitem__(self, index: tuple[int | slice, ...]) -> NDArray[Any]:
        """``index`` has an entry for each axis, or none."""
        with reading(self.path, "whole HDF5"), h5py.File(self.path) as file:
            node = file[self.name]
            if isinstance(node, h5py.Group):
                return np.asarray(node["real"][index[::-1]] + np.complex64(1j) * node["imag"][index[::-1]]).T
            values = np.asarray(node[index[::-1]]).T
            return values["real"] + np.complex64(1j) * values["imag"] if values.dtype.names else values


StoredArray = Hdf5Array | NDArray[Any]


def open_array(path: str | Path, variable: str | None = None) -> StoredArray:
    """``variable`` may be left out if the file has only one. Dots lead into structs and, counting from 0, cells."""
    path = Path(path).expanduser()
    with reading(path):
        if path.suffix.lower() == ".npy":
            if variable is not None:
                raise InputError(f"a .npy file has no variables, so leave out {variable!r}")
            array: StoredArray = np.lib.format.open_memmap(path, "r")
        elif path.suffix.lower() == ".npz":
            with path.open("rb") as file:
                array = _descend(np.lib.npyio.NpzFile(file), variable)
        elif h5py.is_hdf5(path):
            with h5py.File(path) as file:
                array = Hdf5Array.of(_descend(file, variable))
        else:
            array = np.asarray(_descend(_matlab_variables(path, variable), variable))
        if array.dtype.kind not in "iufc":
            held = f"a struct of {', '.join(array.dtype.names)}" if array.dtype.names else "a cell array or text"
            raise InputError(f"{variable or 'its variable'} is {held}, not an array of numbers")
        return array


def _matlab_variables(path: Path, variable: str | None) -> dict[str, Any]:
    """Of a file up to version 7. All the names, but the value of only the one that is asked for."""
    from scipy.io import matlab  # slow to import

    try:
        names = [name for name, *_ in matlab.whosmat(str(path), appendmat=False)]
        wanted = [variable.split(".")[0]] if variable else names[:1]
        loaded = matlab.loadmat(str(path), appendmat=False, variable_names=wanted)
    except (matlab.MatReadError, NotImplementedError) as error:
        raise ValueError(error) from error
    return {name: loaded.get(name) for name in names}


def _descend(node: Any, variable: str | None) -> Any:
    names = [name for name in node if not name.startswith("#")]
    if variable is None and len(names) != 1:
        raise InputError(f"variable: choose one of {', '.join(names) or 'its variables, but it has none'}")
    for key in variable.split(".") if variable else names:
        children = _children(node)
        if key not in children:
            held = ", ".join(name for name in children if not name.startswith("#"))
            raise InputError(f"variable: there is no {key!r}" + (f", only {held:.300}" if held else " in an array"))
        node = children[key]
        while set(inner := _children(node)) == {"0"}:  # a cell of one, like Verasonics' RcvData
            node = inner["0"]
    return node


def _children(node: Any) -> Mapping[str, Any]:
    if isinstance(node, Mapping):
        return node
    if node.dtype.names and node.size == 1 and not isinstance(node, h5py.Dataset):
        return {name: node.flat[0][name] for name in node.dtype.names}
    if node.dtype.kind != "O":
        return {}
    cells = [node.file[cell] for cell in node[()].flat] if isinstance(node, h5py.Dataset) else node.ravel("F")
    return {str(k): cell for k, cell in enumerate(cells)}
