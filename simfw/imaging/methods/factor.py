"""What the coherence factors share."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np

from simfw.imaging.methods.base import Grid, Image, Method
from simfw.parameters import Complexes, Floats

PAPER_ACTIVE_WEIGHT = 0.16
"""The paper's toolbox counts an element as active above this weight."""


class Factor(Method):
    """A number from 0 to 1 per pixel: the image itself, or with ``weight_das`` a weight on DAS."""

    form: Literal["paper", "textbook"] = "paper"
    weight_das: bool = False
    runs_on_a_card: ClassVar[bool] = True

    @abstractmethod
    def factor(self, signals: Complexes, weights: Floats, grid: Grid) -> Floats: ...

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        factor = self.factor(signals, weights, grid)
        return factor * signals.sum(axis=-1) if self.weight_das else factor

    def active_elements(self, weights: Floats) -> Floats:
        is_active = weights > (PAPER_ACTIVE_WEIGHT if self.form == "paper" else 0)
        counts: Floats = is_active.sum(axis=-1, dtype=np.float32)
        return counts
