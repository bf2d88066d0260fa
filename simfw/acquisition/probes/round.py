"""Single round elements."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import model_validator

from simfw.acquisition.patches import Patches, depth_of_curve, disc_sections
from simfw.acquisition.probes.base import Probe
from simfw.acquisition.surface import Surface
from simfw.parameters import Floats, InputError, Length, within


class Round(Probe):
    """A flat disc or, with ``focus`` as its radius of curvature, a bowl whose apex is at z = 0."""

    kind: Literal["round"] = "round"
    radius: Annotated[float, within(1e-6, 0.2, "metres")]
    focus: Length | None = None

    @model_validator(mode="after")
    def _is_less_than_a_hemisphere(self) -> Self:
        if self.focus is not None and self.focus < 1.1 * self.radius:
            raise InputError(f"focus ({self.focus:g} m) must be at least 1.1 times radius ({self.radius:g} m)")
        return self

    def build(self) -> Surface:
        whole, first = np.array([[-1.0, 1.0]]) * 2 * self.radius, np.zeros(1, int)
        patches = Patches.plain(disc_sections(whole, whole, self.radius, self.focus), first)
        return Surface(np.zeros((1, 3)), np.zeros(1), first, patches, self._clearance)

    def _clearance(self, positions: Floats) -> Floats:
        x, y, z = positions.T
        return np.asarray(z - depth_of_curve(np.minimum(np.hypot(x, y), self.radius), self.focus))


def piston(*, radius: float) -> Round:
    """A flat round element."""
    return Round(radius=radius)


def concave(*, radius: float, focus: float) -> Round:
    """A spherically focused element. ``radius`` is that of its rim."""
    return Round(radius=radius, focus=focus)
