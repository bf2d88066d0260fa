"""Lesions: regions of a speckle phantom with a power of their own."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.formats.images import Picture
from simfw.parameters import Coordinate, Floats, Interval, Length, Mask, Numbers, Parameters, within


def pixel_at(picture: Numbers, x: tuple[float, float], z: tuple[float, float], positions: Floats) -> Floats:
    """The picture stretched over x (its columns) and z (its rows), at each position; zero outside it."""
    places = [(positions[:, axis] - low) / max(high - low, 1e-12) for axis, (low, high) in ((2, z), (0, x))]
    inside = np.all([(place >= 0) & (place <= 1) for place in places], axis=0)
    rows, columns = (
        (place * size).astype(int).clip(0, size - 1) for place, size in zip(places, picture.values.shape, strict=True)
    )
    return np.asarray(picture.values[rows, columns] * inside)


class Lesion(Parameters):
    """Its power is ``contrast_db`` relative to the background around it; None is anechoic."""

    contrast_db: Annotated[float, within(-200, 100, "dB")] | None = None

    @property
    def power(self) -> float:
        return 0.0 if self.contrast_db is None else 10 ** (self.contrast_db / 10)

    @abstractmethod
    def contains(self, positions: Floats) -> Mask: ...

    @abstractmethod
    def meets(self, box: Floats) -> bool: ...


class _Round(Lesion):
    x: Coordinate
    z: Coordinate
    radius: Length

    @abstractmethod
    def _offsets(self, positions: Floats) -> Floats: ...

    def contains(self, positions: Floats) -> Mask:
        offsets = self._offsets(positions)
        return np.asarray(np.einsum("ij,ij->i", offsets, offsets) < self.radius**2)

    def meets(self, box: Floats) -> bool:
        return bool(np.linalg.norm(np.clip(0, *self._offsets(box))) < self.radius)


class Cylinder(_Round):
    """A lesion that runs along y through (x, z). Its power is ``contrast_db``; None is an anechoic cyst."""

    kind: Literal["cylinder"] = "cylinder"

    def _offsets(self, positions: Floats) -> Floats:
        return np.asarray(positions[:, ::2] - [self.x, self.z])


class Sphere(_Round):
    """A lesion around (x, y, z). Its power is ``contrast_db``; None is anechoic."""

    kind: Literal["sphere"] = "sphere"
    y: Coordinate = 0.0

    def _offsets(self, positions: Floats) -> Floats:
        return np.asarray(positions - [self.x, self.y, self.z])


class MaskedLesion(Lesion):
    """A lesion of any shape, the same along y: the bright half of ``mask``, an array or an image over x and z."""

    kind: Literal["mask"] = "mask"
    mask: Picture
    x: Interval
    z: Interval

    def contains(self, positions: Floats) -> Mask:
        return np.asarray(pixel_at(self.mask, self.x, self.z, positions) > self.mask.values.max() / 2)

    def meets(self, box: Floats) -> bool:
        return all(low < box[1, axis] and box[0, axis] < high for axis, (low, high) in ((0, self.x), (2, self.z)))


AnyLesion = Annotated[Cylinder | Sphere | MaskedLesion, Field(discriminator="kind")]
