"""Apertures: which elements take part in a pixel, and with what weight."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simfw.parameters import Floats, InputError, Length, Parameters

WindowName = Literal["rectangular", "hann", "hamming", "blackman", "triangular", "tukey25", "tukey50", "tukey75"]


def _tukey(taper: float, u: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.cos(np.pi * np.maximum(u - (1 - taper), 0) / taper))


# Functions of the distance u from the aperture's middle, which is 1 at its edge.
_TAPERS: dict[str, Callable[[Floats], Floats]] = {
    "hann": partial(_tukey, 1.0),
    "hamming": lambda u: 0.54 + 0.46 * np.cos(np.pi * u),
    "blackman": lambda u: np.maximum(0.42 + 0.5 * np.cos(np.pi * u) + 0.08 * np.cos(2 * np.pi * u), 0),
    "triangular": lambda u: 1 - u,
    "tukey25": partial(_tukey, 0.25),
    "tukey50": partial(_tukey, 0.5),
    "tukey75": partial(_tukey, 0.75),
}


class Aperture(Parameters):
    """Centred on each pixel: ``width`` metres, or ``elements`` pitches, or the depth over ``f_number``.

    With none of the three it is the whole array, and the window lies over the array.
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

    def check(self, array: Floats) -> None:
        """Raise if a fixed aperture is wider than the ``array`` of element positions along x."""
        if self.elements is not None and self.elements > len(array):
            raise InputError(f"aperture.elements: {self.elements} is more than the array's {len(array)}")
        extent = np.ptp(array) + _pitch(array)
        if self.width is not None and len(array) > 1 and self.width > extent * (1 + 1e-6):
            raise InputError(f"aperture.width: {self.width:g} m is wider than the array, {extent:g} m")

    def weights(self, elements: Floats, array: Floats, lines: Floats, depths: Floats) -> Floats:
        """(line, element, depth), from positions along x: of some ``elements``, the whole ``array`` and the lines."""
        offsets = np.abs(elements - lines[:, None])
        if self.f_number is not None:
            half = depths / (2 * self.f_number)
        elif self.width is not None or self.elements is not None:
            half = np.array([(self.width or (self.elements or 0) * _pitch(array)) / 2])
        else:
            offsets = np.abs(elements - (array.min() + array.max()) / 2)[None]
            half = np.array([(np.ptp(array) + _pitch(array)) / 2])
        # The nanometres keep an element that lies on the edge from dropping out by rounding.
        offsets, half = offsets[:, :, None].astype(np.float32), (half + 1e-8).astype(np.float32)
        weights = (offsets <= half).astype(np.float32)
        if self.window != "rectangular":
            weights *= _TAPERS[self.window](np.minimum(offsets / half, 1))
        return np.broadcast_to(weights, (len(lines), len(elements), len(depths)))


def _pitch(array: Floats) -> float:
    gaps = np.diff(np.unique(array))
    return float(gaps.min()) if len(gaps) else 0.0
