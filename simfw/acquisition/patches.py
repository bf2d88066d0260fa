"""Patches: the smooth pieces that elements are made of. Each shape is one map from a square into space."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import roots_legendre

from simfw.parameters import Floats, Integers

Shape = Callable[[Floats, Floats], Floats]
"""From n pairs (u, v) in [−1, 1]² to their points on every patch, (patch, n, 3). ∂u × ∂v points forwards."""


def _between(ends: Floats, t: Floats) -> Floats:
    return np.asarray((ends[:, :1] * (1 - t) + ends[:, 1:] * (1 + t)) / 2)


def depth_of_curve(offset: Floats, focus: float | None) -> Floats:
    """How far a surface with the radius of curvature ``focus`` has risen at ``offset`` from its lowest point."""
    return np.zeros_like(offset) if focus is None else np.asarray(focus - np.sqrt(focus**2 - offset**2))


def strips(x: Floats, y: Floats, radius: float | None, focus: float | None, origins: Floats) -> Shape:
    """Rectangles between the (patch, 2) ends ``x`` and ``y``, bent back by ``radius`` and cupped by ``focus``.

    They are given relative to their (patch, 3) ``origins``.
    """

    def shape(u: Floats, v: Floats) -> Floats:
        across = _between(x, u)
        up = _between(y, v) if focus is None else focus * np.sin(_between(np.arcsin(y / focus), v))
        depth = depth_of_curve(up, focus)
        if radius is not None:
            across, depth = (
                (radius + depth) * np.sin(across / radius),
                (radius + depth) * np.cos(across / radius) - radius,
            )
        return np.asarray(np.stack([across, up, depth], axis=-1) - origins[:, None])

    return shape


def disc_sections(x: Floats, y: Floats, radius: float, focus: float | None) -> Shape:
    """The parts of a disc or a bowl between the ends ``x`` and ``y``. The rim must not cross a y end inside one."""
    angles = np.arcsin(np.clip(x / radius, -1, 1))  # in the angle the rim is smooth, in x it is not

    def shape(u: Floats, v: Floats) -> Floats:
        angle = _between(angles, u)
        across, rim = radius * np.sin(angle), radius * np.cos(angle)
        up = (np.maximum(y[:, :1], -rim) * (1 - v) + np.minimum(y[:, 1:], rim) * (1 + v)) / 2
        return np.stack([across, up, depth_of_curve(np.hypot(across, up), focus)], axis=-1)

    return shape


def quadrilaterals(corners: Floats) -> Shape:
    """From (patch, 4, 3) corners in counter-clockwise order. A triangle repeats its last."""

    def shape(u: Floats, v: Floats) -> Floats:
        shares = np.stack([(1 - u) * (1 - v), (1 + u) * (1 - v), (1 + u) * (1 + v), (1 - u) * (1 + v)], axis=-1)
        return np.asarray(shares / 4 @ corners)

    return shape


class Nodes(NamedTuple):
    """All are (patch, node, ...)."""

    positions: Floats
    areas: Floats
    normals: Floats


class Patches(NamedTuple):
    shape: Shape
    owners: Integers  # ascending: the design of element that each patch belongs to
    weights: Floats
    delays: Floats

    @classmethod
    def plain(cls, shape: Shape, owners: Integers) -> "Patches":
        return cls(shape, owners, np.ones(len(owners)), np.zeros(len(owners)))

    def sample(self, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats]:
        """The points on the grid u × v, and their derivatives in u and in v."""
        u, v, step = np.repeat(u, len(v)), np.tile(v, len(u)), 1e-4
        around = self.shape(
            np.concatenate([u, u + step, u - step, u, u]), np.concatenate([v, v, v, v + step, v - step])
        )
        points, right, left, above, below = np.split(around, 5, axis=1)
        return points, (right - left) / (2 * step), (above - below) / (2 * step)

    def nodes(self, across: int, along: int) -> Nodes:
        """A Gauss-Legendre rule with ``across`` nodes in u and ``along`` in v."""
        (u, u_weights), (v, v_weights) = gauss_legendre(across), gauss_legendre(along)
        points, du, dv = self.sample(u, v)
        normals = np.cross(du, dv)
        jacobian = np.linalg.norm(normals, axis=-1)
        return Nodes(
            points, jacobian * np.outer(u_weights, v_weights).ravel(), normals / (jacobian[..., None] + 1e-300)
        )


@lru_cache(maxsize=1024)
def gauss_legendre(order: int) -> tuple[Floats, Floats]:
    return roots_legendre(order)
