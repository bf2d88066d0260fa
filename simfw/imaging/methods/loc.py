"""Lag-one coherence, of Long, Bottenus and Trahey, as an image."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from simfw.imaging.methods.base import Grid, Image, Method
from simfw.imaging.methods.slsc import SLSC
from simfw.parameters import Complexes, Floats


class LOC(Method):
    """SLSC's R(1), the correlation of neighbouring elements in a window of ``kernel_wavelengths``; clipped at zero."""

    kind: Literal["loc"] = "loc"
    kernel_wavelengths: Annotated[float, Field(gt=0, le=100)] = 1.0
    runs_on_a_card: ClassVar[bool] = True

    def check(self, grid: Grid) -> None:
        grid.require_even_depths("LOC")
        grid.require_single_row("LOC")

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        return np.maximum(SLSC(lags=1, kernel_wavelengths=self.kernel_wavelengths).combine(signals, weights, grid), 0)
