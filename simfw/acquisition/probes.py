"""Probes, described to the simulator as quadrature nodes on their elements."""

from functools import lru_cache
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import roots_legendre

from simfw.parameters import FARTHEST, Floats, InputError, Length, Parameters, within

ElementSize = Annotated[float, within(1e-6, 0.05, "metres")]


class Quadrature(NamedTuple):
    """Points and weights that integrate over each element. A first axis of 1 serves all elements."""

    offsets: Floats  # (element, node, 3), from the element's centre
    areas: Floats  # (element, node)


class LinearArray(Parameters):
    """A row of equal elements along x, flat or curved in elevation like a cylinder.

    The middle of each face is at z = 0, so the edges of a curved one are at z = ``sag``.
    ``height`` is the chord, and ``elevation_focus`` the radius of curvature.
    """

    elements: Annotated[int, Field(ge=1, le=4096)]
    pitch: ElementSize
    width: ElementSize
    height: ElementSize
    elevation_focus: Length | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.width > self.pitch:
            raise InputError(f"width ({self.width:g} m) exceeds pitch ({self.pitch:g} m): the elements overlap")
        if self.elevation_focus is not None and self.elevation_focus < self.height:
            raise InputError(f"elevation_focus ({self.elevation_focus:g} m) is less than height ({self.height:g} m)")
        if self.elements * self.pitch > FARTHEST:
            raise InputError(f"elements × pitch is {self.elements * self.pitch:g} m, over {FARTHEST:g} m")
        return self

    @property
    def centers(self) -> Floats:
        """The middle of each element's face, (element, 3)."""
        x = (np.arange(self.elements) - (self.elements - 1) / 2) * self.pitch
        return np.outer(x, [1.0, 0.0, 0.0])

    @property
    def sag(self) -> float:
        return float(self.face_depth(np.array(self.height / 2)))

    @property
    def element_boxes(self) -> Floats:
        """The lowest and highest corner of a box around each element, (element, 2, 3)."""
        corners = [[-self.width / 2, -self.height / 2, 0.0], [self.width / 2, self.height / 2, self.sag]]
        return np.asarray(self.centers[:, None, :] + np.array(corners))

    def face_depth(self, y: Floats) -> Floats:
        """The z of the face at elevation ``y``; beyond the elements, that of their edges."""
        if self.elevation_focus is None:
            return np.zeros_like(y)
        inside = np.minimum(np.abs(y), self.height / 2)
        return np.asarray(self.elevation_focus - np.sqrt(self.elevation_focus**2 - inside**2))

    def clearance(self, positions: Floats) -> Floats:
        """How far in front of the face each of the (n, 3) positions lies."""
        return np.asarray(positions[:, 2] - self.face_depth(positions[:, 1]))

    def quadrature(self, across: int, along: int) -> Quadrature:
        """A Gauss-Legendre rule with ``across`` nodes over the width and ``along`` over the height."""
        u, u_weights = _gauss_legendre(across)
        v, v_weights = _gauss_legendre(along)
        if self.elevation_focus is None:
            y, half_length = v * self.height / 2, self.height / 2
        else:
            half_angle = np.arcsin(self.height / 2 / self.elevation_focus)
            y, half_length = self.elevation_focus * np.sin(v * half_angle), self.elevation_focus * half_angle
        offsets = np.stack(np.broadcast_arrays(u[:, None] * self.width / 2, y, self.face_depth(y)), axis=-1)
        areas = np.outer(u_weights * self.width / 2, v_weights * half_length)
        return Quadrature(offsets.reshape(1, -1, 3), areas.reshape(1, -1))


@lru_cache(maxsize=1024)
def _gauss_legendre(order: int) -> tuple[Floats, Floats]:
    return roots_legendre(order)


def linear_array(
    *, elements: int, pitch: float, width: float, height: float, elevation_focus: float | None = None
) -> LinearArray:
    """A linear array, centred on the origin. Lengths are in metres; no focus means flat elements."""
    return LinearArray(elements=elements, pitch=pitch, width=width, height=height, elevation_focus=elevation_focus)
