"""The phase coherence factor of Camacho, Parrilla and Fritsch."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simfw.imaging.methods import kernels
from simfw.imaging.methods.base import Grid, power, ratio
from simfw.imaging.methods.factor import Factor
from simfw.parameters import Complexes, Floats, InputError

_UNIFORM_PHASE_DEVIATION = np.pi / 3**0.5


class PCF(Factor):
    """From the phases φ of the signals, with means and deviations weighted by the aperture.

    Paper: 1 − √(1 − |mean exp(iφ)|²).
    Textbook: max(0, 1 − γ min(σ(φ), σ(φ ± π)) / σ₀), where σ₀ = π/√3 is that of uniform phases.
    """

    kind: Literal["pcf"] = "pcf"
    gamma: Annotated[float, Field(gt=0)] = 1.0

    @model_validator(mode="after")
    def _uses_gamma(self) -> Self:
        if self.form == "paper" and self.gamma != 1:
            raise InputError("gamma plays no part in the paper's form; it needs form=textbook")
        return self

    def factor(self, signals: Complexes, weights: Floats, grid: Grid) -> Floats:
        total = weights.sum(axis=-1)
        if self.form == "paper":
            length = ratio(power(kernels.phasor_sum(signals, weights)), total**2)
            circular_deviation: Floats = np.sqrt(np.maximum(1 - length, 0))
            return 1 - circular_deviation

        def variance(phases: Floats) -> Floats:
            mean = ratio((weights * phases).sum(axis=-1), total)
            return ratio((weights * (phases - mean[..., None]) ** 2).sum(axis=-1), total)

        deviation = np.sqrt(np.minimum(variance(np.angle(signals)), variance(np.angle(-signals))))
        return np.where(signals.any(axis=-1), np.maximum(1 - self.gamma * deviation / _UNIFORM_PHASE_DEVIATION, 0), 0)
