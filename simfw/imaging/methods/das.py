"""Delay and sum."""

from typing import ClassVar, Literal

import numpy as np

from simfw.imaging.methods.base import Grid, Image, Method
from simfw.parameters import Complexes, Floats


class DAS(Method):
    """Σ s over the receivers: the complex analytic image."""

    kind: Literal["das"] = "das"
    needs_only_the_sum: ClassVar[bool] = True

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        return np.asarray(signals.sum(axis=-1))
