"""The generalized coherence factor of Li and Li."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.compute.devices import device_of
from simfw.imaging.methods import kernels
from simfw.imaging.methods.base import Grid, over_receivers, power, ratio
from simfw.imaging.methods.factor import Factor
from simfw.parameters import Complexes, Floats


class GCF(Factor):
    """Σ_{|k| ≤ m0} |S_k|² / (N Σ|s|²): the share of the energy at low frequencies across the array.

    S is the N-point DFT of the signals. In the paper N is the whole array, zeros included;
    in the textbook it is the pixel's active elements.
    """

    kind: Literal["gcf"] = "gcf"
    m0: Annotated[int, Field(ge=0)] = 4

    def check(self, grid: Grid) -> None:
        grid.require_single_row("GCF")

    def factor(self, signals: Complexes, weights: Floats, grid: Grid) -> Floats:
        if self.form == "paper":
            low = self._low_energy(signals.transpose(1, 2, 0), grid.elements).T
        else:
            lengths = self.active_elements(weights)
            low = np.zeros_like(lengths)
            for length in np.unique(lengths[lengths > 0]).tolist():
                low[lengths == length] = self._low_energy(signals[lengths == length].T, int(length))
        return ratio(low, kernels.energy(signals))

    def _low_energy(self, signals: Complexes, length: int) -> Floats:
        """Of (..., receive, pixel). Where the aperture starts changes no |S_k|."""
        bins = np.arange(min(2 * self.m0 + 1, length)) - self.m0
        transform = np.exp(-2j * np.pi / length * np.outer(bins, np.arange(signals.shape[-2]))).astype(np.complex64)
        return over_receivers(power(device_of(signals).put(transform) @ signals).swapaxes(-1, -2)) / length
