"""Capon's minimum variance with subarray averaging, and its eigenspace form of Asl and Mahloojifar."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.imaging.methods import kernels
from simfw.imaging.methods.base import Grid, Image, Method
from simfw.imaging.methods.factor import PAPER_ACTIVE_WEIGHT
from simfw.parameters import Complexes, Floats


class MV(Method):
    """M wᴴv with w = R̃⁻¹1 / (1ᵀR̃⁻¹1) and R̃ = R + (``loading``/L) tr(R) I; complex.

    v is the mean of the subarrays of L = ``subarray`` × M active elements. R is their covariance,
    averaged over ``kernel_wavelengths`` above and below the pixel.
    """

    kind: Literal["mv"] = "mv"
    subarray: Annotated[float, Field(gt=0, lt=1)] = 0.5
    kernel_wavelengths: Annotated[float, Field(ge=0, le=100)] = 1.5
    loading: Annotated[float, Field(ge=1e-3, le=1e6)] = 0.01  # any less would be lost in float32
    forward_backward: bool = False

    @property
    def least_eigenvalue(self) -> float:
        return 0.0

    def check(self, grid: Grid) -> None:
        grid.require_single_row("MV")
        if self.kernel_wavelengths:
            grid.require_even_depths("MV")

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        reach = grid.odd_steps(self.kernel_wavelengths) if self.kernel_wavelengths else 0
        active = (weights > PAPER_ACTIVE_WEIGHT).swapaxes(0, 1)
        counts = active.sum(axis=-1)
        lengths = np.maximum(self.subarray * counts + 1e-9, 1).astype(np.int64)
        apertures = np.stack([active.argmax(axis=-1), np.maximum(counts, 1), lengths], axis=-1)
        return kernels.minimum_variance(
            signals, apertures, reach, self.loading, self.least_eigenvalue, self.forward_backward
        )


class EigenspaceMV(MV):
    """MV with w projected on the eigenvectors of R whose eigenvalues reach ``threshold`` times the largest."""

    kind: Literal["eigenspace_mv"] = "eigenspace_mv"  # type: ignore[assignment]
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5

    @property
    def least_eigenvalue(self) -> float:
        return self.threshold
