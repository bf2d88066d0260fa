"""Delay and sum."""

from typing import ClassVar, Literal

from simfw.imaging.methods.base import Grid, Image, Method, over_receivers
from simfw.parameters import Complexes, Floats


class DAS(Method):
    """Σ s over the receivers: the complex analytic image."""

    kind: Literal["das"] = "das"
    needs_only_the_sum: ClassVar[bool] = True
    runs_on_a_card: ClassVar[bool] = True

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        return over_receivers(signals)
