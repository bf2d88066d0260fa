"""DAS, blurred: the gCNR that giving up resolution buys, and so the baseline that a method has to beat."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from simfw.imaging.methods.base import Grid, Image, Method, power
from simfw.parameters import Complexes, Floats, InputError


class SmoothedDAS(Method):
    """The root of DAS's power under a Gaussian that is ``wavelengths`` wide at half its height, along z and x."""

    kind: Literal["smoothed_das"] = "smoothed_das"
    wavelengths: Annotated[float, Field(gt=0, le=100)] = 2.0
    needs_only_the_sum: ClassVar[bool] = True
    runs_on_a_card: ClassVar[bool] = True

    def check(self, grid: Grid) -> None:
        grid.require_even_depths("smoothed DAS")
        if np.isnan(grid.lateral_step):
            raise InputError("scan: smoothed DAS needs a plane of x that rises in equal steps")

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        return power(signals.sum(axis=-1).astype(np.complex128))

    def finish(self, frame: Image, grid: Grid) -> Image:
        from scipy.ndimage import gaussian_filter  # slow to import

        deviation = self.wavelengths * grid.wavelength / math.sqrt(8 * math.log(2))
        smooth = gaussian_filter(frame, (deviation / grid.axial_step, deviation / grid.lateral_step), truncate=5)
        return np.asarray(np.sqrt(smooth), np.float32)
