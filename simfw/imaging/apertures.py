"""Apertures: which elements take part in a pixel, and with what weight."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial import KDTree

from simfw.acquisition.windows import WindowName, window_weights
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

    def weights(
        self, array: ArrayOutline, centers: Floats, origins: Floats, directions: Floats, depths: Floats
    ) -> Floats:
        """(line, element, depth), for elements at ``centers`` and lines from ``origins`` along ``directions``."""
        shape = len(origins), len(centers), len(depths)
        if self.f_number is None and self.width is None and self.elements is None:
            offsets, halves = (centers - array.middle).T[:2, None], array.size[:, None] / 2
            if self.window == "rectangular":
                return np.broadcast_to(np.float32(1), shape)
        else:
            x, _, z = directions.T
            across = np.column_stack([z, 0 * z, -x]) / np.hypot(x, z)[:, None]
            axes = [across] if array.is_single_row else [across, np.cross(directions, across)]
            offsets = np.array([axis @ centers.T - (axis * origins).sum(axis=1, keepdims=True) for axis in axes])
            size = (
                np.abs(depths) / self.f_number if self.f_number else [self.width or (self.elements or 0) * array.pitch]
            )
            halves = np.array([size, size]) / 2
        # The nanometres keep an element that lies on the edge from dropping out by rounding.
        distances, halves = np.abs(offsets[..., None], dtype=np.float32), (halves + 1e-8).astype(np.float32)
        weights = window_weights(self.window, distances[0], halves[0])
        if not array.is_single_row:
            weights *= window_weights(self.window, distances[1], halves[1])
        return weights if weights.shape == shape else np.broadcast_to(weights, shape)
