"""pyuff-ustb's objects, in a file that is open."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
import pyuff_ustb as uff
from pyuff_ustb.objects.uff import write_object
from pyuff_ustb.readers.base import Reader, ReaderAttrs, ReaderKeyError

from simfw.acquisition.wavefronts import unit_vectors
from simfw.parameters import Floats, InputError

ON_THE_FACE = 1e-6
"""Where |z| is below this share of a point's distance, z is 0: an angle of π/2 in float32 lies just behind."""

_RIGHT_ANGLE = float(np.nextafter(np.float32(np.pi / 2), np.float32(0)))


def _member_of(enumeration: Any, value: Any) -> Any:
    return enumeration(value.item()) if isinstance(value, np.ndarray) else None


# pyuff-ustb 3.0 looks these up by an array, which Python 3.13's Enum does not find.
uff.Wavefront._missing_ = uff.Window._missing_ = classmethod(_member_of)


class OpenReader(Reader):  # type: ignore[misc]
    """pyuff-ustb's own reader opens the file anew for each number, which takes seconds for a long sequence."""

    def __init__(self, node: Any) -> None:
        self.node = node

    def append_path(self, path: str | Sequence[str]) -> "OpenReader":
        try:
            return OpenReader(self.node[path if isinstance(path, str) else "/".join(path)])
        except KeyError as error:
            raise ReaderKeyError(path) from error

    def __contains__(self, name: str) -> bool:
        return isinstance(self.node, h5py.Group) and name in self.node

    def keys(self) -> list[str]:
        return sorted(self.node, key=lambda name: (len(name), name)) if isinstance(self.node, h5py.Group) else []

    @property
    def attrs(self) -> Any:
        return ReaderAttrs(self.node.attrs)

    @contextmanager
    def read(self) -> Iterator[Any]:
        yield self.node


def class_of(node: Any) -> str:
    return "" if node is None else "".join(np.ravel(np.asarray(node.attrs.get("class", ""), str)))


def required(parent: Any, field: str, where: str = "") -> Any:
    if (value := getattr(parent, field)) is None:
        raise InputError(f"the field {where}{field} is missing")
    return value


def add(file: h5py.File, name: str, value: Any) -> None:
    write_object(file, value, name, ignore_missing_compulsory_fields=True)


def position(point: Any) -> Floats:
    return float(point.distance) * unit_vectors(np.array(point.azimuth, float), np.array(point.elevation, float))


def as_point(xyz: Floats) -> Any:
    """A point on the face stays in front of it, also when it is read in float32."""
    x, y, z = xyz
    distance = float(np.linalg.norm(xyz))
    angles = np.array([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))])
    if abs(z) <= ON_THE_FACE * distance:
        angles = np.clip([np.arctan2(x, 0), angles[1]], -_RIGHT_ANGLE, _RIGHT_ANGLE)
    return uff.Point(distance=distance, azimuth=float(angles[0]), elevation=float(angles[1]))
