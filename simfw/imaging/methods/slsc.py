"""Short-lag spatial coherence, of Lediju, Trahey, Byram and Dahl."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from simfw.imaging.methods import kernels
from simfw.imaging.methods.base import Grid, Image, Method, ratio
from simfw.imaging.methods.factor import PAPER_ACTIVE_WEIGHT
from simfw.parameters import Complexes, Floats


class SLSC(Method):
    """Σ_{l=1..lags} R(l), over the frame's maximum and clipped at zero.

    R(l) is the mean, over the pairs of active elements l apart, of the normalised correlation of
    Re s in an axial window that is ``kernel_wavelengths`` long.
    """

    kind: Literal["slsc"] = "slsc"
    lags: Annotated[int, Field(ge=1, le=4096)] = 14
    kernel_wavelengths: Annotated[float, Field(gt=0, le=100)] = 1.0
    runs_on_a_card: ClassVar[bool] = True

    def check(self, grid: Grid) -> None:
        grid.require_even_depths("SLSC")
        grid.require_single_row("SLSC")

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        window = min(grid.odd_steps(self.kernel_wavelengths), 2 * len(signals) + 1)
        lags = min(self.lags, signals.shape[2] - 1)
        return kernels.short_lag_sum(signals.real, weights > PAPER_ACTIVE_WEIGHT, lags, window)

    def finish(self, frame: Image, grid: Grid) -> Image:
        return np.maximum(ratio(frame, frame.max()), 0)
