"""DAS through the gCNR paper's S-curve, which alters the dynamic range and nothing else."""

from collections.abc import Callable
from functools import cache
from typing import ClassVar, Literal

import numpy as np

from simfw.imaging.methods.base import Grid, Image, Method, over_receivers, ratio
from simfw.parameters import Complexes, Floats


@cache
def s_curve() -> Callable[[Floats], Floats]:
    """Decibels to decibels (Fig. 1b). The smoothing spline overshoots a little, so it is not quite monotone."""
    from scipy.interpolate import PPoly, make_smoothing_spline  # slow to import

    knots = [-60, -47.5, -35, -25, -12.5, 0]
    return PPoly.from_spline(make_smoothing_spline(knots, [-60, -58.75, -57.5, -2.5, -1.25, 0], lam=181.575).tck)


class SDAS(Method):
    """10^(S(u)/20), where u is the DAS envelope in dB below the frame's maximum."""

    kind: Literal["s_das"] = "s_das"
    needs_only_the_sum: ClassVar[bool] = True
    runs_on_a_card: ClassVar[bool] = True

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        return abs(over_receivers(signals))

    def finish(self, frame: Image, grid: Grid) -> Image:
        level_db = 20 * np.log10(np.maximum(ratio(frame, frame.max()), 1e-10))
        return np.asarray(10 ** (s_curve()(level_db) / 20), np.float32)
