"""Spatial compounding on receive."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.imaging.methods.base import Grid, Image, Method
from simfw.parameters import Complexes, Floats


class Compounding(Method):
    """The mean envelope of ``looks`` DAS images, each from a ``fraction`` of the active elements.

    The looks are spread evenly from one end of the aperture to the other, and scaled to its whole size.
    """

    kind: Literal["compounding"] = "compounding"
    looks: Annotated[int, Field(ge=2, le=256)] = 3
    fraction: Annotated[float, Field(gt=0, lt=1)] = 0.5

    def check(self, grid: Grid) -> None:
        grid.require_single_row("compounding")

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        active = weights > 0
        first, count = active.argmax(axis=-1, keepdims=True), active.sum(axis=-1, keepdims=True)
        length = np.maximum(np.rint(self.fraction * count), 1).astype(np.intp)
        starts = first + np.rint(np.maximum(count - length, 0) * np.linspace(0, 1, self.looks)).astype(np.intp)
        totals = np.cumsum(signals, axis=-1)

        def before(elements: Image) -> Image:
            return np.asarray(np.take_along_axis(totals, elements - 1, axis=-1) * (elements > 0))

        looks = np.abs(before(starts + length) - before(starts))
        return np.asarray(looks.mean(axis=-1) * (count / length)[..., 0], np.float32)
