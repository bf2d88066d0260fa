"""The coherence factor of Mallart and Fink."""

from typing import Literal

from simfw.imaging.methods import kernels
from simfw.imaging.methods.base import Grid, power, ratio
from simfw.imaging.methods.factor import Factor
from simfw.parameters import Complexes, Floats


class CF(Factor):
    """|Σ s|² / (M Σ|s|²). The two forms differ only under a tapered window, in which elements M counts."""

    kind: Literal["cf"] = "cf"

    def factor(self, signals: Complexes, weights: Floats, grid: Grid) -> Floats:
        return ratio(power(signals.sum(axis=-1)), self.active_elements(weights) * kernels.energy(signals))
