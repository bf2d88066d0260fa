"""Apertures: which elements take part in a pixel, and with what weight."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial import KDTree

from simfw.acquisition.windows import WindowName
from simfw.parameters import Floats, InputError, Length, Parameters


class ArrayOutline(NamedTuple):
    elements: int
    pitch: float
    middle: Floats
    size: Floats  # along x and y, from edge to edge

    @classmethod
    def of(cls, centers: Floats) -> "ArrayOutline":
        pitch = float(np.asarray(KDTree(centers).query(centers, 2)[0])[:, 1].min()) if len(centers) > 1 else 0.0
        low, high = centers.min(axis=0), centers.max(axis=0)
        return cls(len(centers), pitch, (low + high) / 2, (high - low)[:2] + pitch)

    @property
    def is_single_row(self) -> bool:
        return bool(self.size[1] < self.pitch + 1e-9)


class Aperture(Parameters):
    """Centred on each pixel's line: ``width`` metres, or ``elements`` pitches, or the depth over ``f_number``.

    With none of the three it is the whole array, and the window lies over the array.
    On an array of several rows it is square.
    """

    f_number: Annotated[float, Field(gt=0, le=100)] | None = None
    width: Length | None = None
    elements: Annotated[int, Field(ge=1)] | None = None
    window: WindowName = "rectangular"

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if sum(size is not None for size in (self.f_number, self.width, self.elements)) > 1:
            raise InputError("give only one of f_number, width and elements, and leave the others null")
        return self

    def check(self, array: ArrayOutline) -> None:
        """Raise if a fixed aperture is wider than the array."""
        most = array.elements if array.is_single_row else round(array.size.max() / array.pitch)
        if self.elements is not None and self.elements > most:
            raise InputError(f"aperture.elements: {self.elements} is more than the array's {most}")
        if self.width is not None and array.elements > 1 and self.width > array.size.max() * (1 + 1e-6):
            raise InputError(f"aperture.width: {self.width:g} m is wider than the array, {array.size.max():g} m")

    def reach(
        self, array: ArrayOutline, centers: Floats, origins: Floats, directions: Floats, depths: Floats
    ) -> Iterator[tuple[Floats, Floats]]:
        """For each axis of the array: the elements' distances from the middle, (line, element), and the half widths.

        The elements are at ``centers``, and the lines run from ``origins`` along ``directions``.
        """
        if self.f_number is None and self.width is None and self.elements is None:
            offsets, sizes = (centers - array.middle).T[:2, None], array.size[:, None]
        else:
            x, _, z = directions.T
            across = np.column_stack([z, 0 * z, -x]) / np.hypot(x, z)[:, None]
            axes = [across] if array.is_single_row else [across, np.cross(directions, across)]
            offsets = np.array([axis @ centers.T - (axis * origins).sum(axis=1, keepdims=True) for axis in axes])
            fixed = self.width or (self.elements or 0) * array.pitch
            sizes = np.tile(np.abs(depths) / self.f_number if self.f_number else fixed, (2, 1))
        for axis in range(1 if array.is_single_row else 2):
            distances, halves = np.empty((len(origins), len(centers)), np.float32), np.empty(len(depths), np.float32)
            # The nanometres keep an element that lies on the edge from dropping out by rounding.
            distances[:], halves[:] = np.abs(offsets[axis]), sizes[axis] / 2 + 1e-8
            yield distances, halves
