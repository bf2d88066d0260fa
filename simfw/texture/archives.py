"""Models as .npz files of plain arrays, which unlike a pickle cannot run code."""

import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from simfw.parameters import InputError, about

Model = TypeVar("Model")


def save_arrays(path: str | Path, arrays: Mapping[str, Any]) -> None:
    with Path(path).expanduser().open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_arrays(path: str | Path, build: Callable[[dict[str, NDArray[Any]]], Model], problem: str) -> Model:
    with about(path), Path(path).expanduser().open("rb") as file:
        try:
            return build(dict(np.lib.npyio.NpzFile(file)))
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"it is damaged, or {problem}") from error
