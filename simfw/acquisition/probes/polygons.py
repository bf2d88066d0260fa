"""Any aperture, from flat rectangles, triangles or polygons."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from simfw.acquisition.patches import Patches, quadrilaterals
from simfw.acquisition.probes.base import MOST_ELEMENTS, Probe
from simfw.acquisition.scatterers import as_positions
from simfw.acquisition.surface import Surface
from simfw.parameters import Floats, InputError, Integers, Numbers


class Polygons(Probe):
    """Flat polygons, each (vertex, 3), that face the side of +z; upright ones face by the right-hand rule.

    ``elements`` numbers each polygon's element from 0; by default each is an element of its own.
    ``weights`` and ``delays`` hold one value per polygon, as of an apodization or a lens.
    """

    kind: Literal["polygons"] = "polygons"
    vertices: Annotated[tuple[Numbers, ...], Field(min_length=1, max_length=500_000, repr=False)]
    elements: Numbers | None = None
    weights: Numbers | None = None
    delays: Numbers | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for name, numbers in (("elements", self.elements), ("weights", self.weights), ("delays", self.delays)):
            if numbers is not None and numbers.values.shape != (len(self.vertices),):
                raise InputError(f"{name} must have one value for each of the {len(self.vertices)} polygons")
        used = np.unique(self._per_polygon(self.elements, np.arange(len(self.vertices))))
        if not np.array_equal(used, np.arange(len(used))) or len(used) > MOST_ELEMENTS:
            raise InputError(f"elements must count from 0 without gaps, up to {MOST_ELEMENTS:,}")
        if self.delays is not None and np.abs(self.delays.values).max() > 1e-3:
            raise InputError("delays are in seconds, and end at 0.001")
        self.surface  # noqa: B018  (building it checks each polygon)
        return self

    def build(self) -> Surface:
        owners = self._per_polygon(self.elements, np.arange(len(self.vertices))).astype(int)
        pieces = [
            (polygon, sign, corners)
            for polygon in np.argsort(owners, kind="stable")
            for sign, corners in _pieces(self.vertices[polygon].values, f"vertices of polygon {polygon}")
        ]
        source, signs, corners = (np.array(column) for column in zip(*pieces, strict=True))
        corners, owners = _short_side_first(corners), owners[source]
        nodes = Patches.plain(quadrilaterals(corners), owners).nodes(2, 2)
        areas = signs[:, None] * nodes.areas
        moments = [np.bincount(owners, (areas * axis).sum(axis=1)) for axis in np.moveaxis(nodes.positions, -1, 0)]
        centers = np.column_stack(moments) / np.bincount(owners, areas.sum(axis=1))[:, None]
        centers = centers.round(12)  # so that the elements of one row have one y
        weights, delays = self._per_polygon(self.weights, 1.0)[source], self._per_polygon(self.delays, 0.0)[source]
        patches = Patches(quadrilaterals(corners - centers[owners, None]), owners, signs * weights, delays)
        boxes = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
        from simfw.acquisition.probes.clearance import from_patches  # numba is slow to import

        clearance = partial(from_patches, corners[:, 0].copy(), nodes.normals[:, 0].copy(), boxes)
        return Surface(centers, np.zeros(len(centers)), np.arange(len(centers)), patches, clearance)

    def _per_polygon(self, numbers: Numbers | None, default: float | Integers) -> Floats:
        return np.broadcast_to(default, len(self.vertices)).astype(float) if numbers is None else numbers.values


def polygon_aperture(
    vertices: Iterable[ArrayLike],
    *,
    elements: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    delays: ArrayLike | None = None,
) -> Polygons:
    """An aperture from rectangles, triangles or any flat polygons, each (vertex, 3). See ``Polygons``."""
    return Polygons.model_validate(
        {"vertices": list(vertices), "elements": elements, "weights": weights, "delays": delays}
    )


def _cross(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]])


def _pieces(vertices: Floats, name: str) -> Iterator[tuple[float, Floats]]:
    """A convex quadrilateral whole; anything else as a fan of triangles, of which those that turn back subtract."""
    vertices = as_positions(vertices, name)
    spokes = vertices - vertices[0]
    fan, size = _cross(spokes[1:-1], spokes[2:]), np.abs(spokes).max()
    normal = fan.sum(axis=0)
    if (area := math.hypot(*normal)) <= 1e-9 * size**2:
        raise InputError(f"{name} enclose no area; they must go around it in order")
    if np.abs(spokes @ normal).max() > 1e-3 * size * area:
        raise InputError(f"{name} do not lie in one plane")
    if normal[2] < -1e-9 * area:
        yield from _pieces(vertices[::-1], name)
        return
    edges = np.roll(vertices, -1, axis=0) - vertices
    if len(vertices) == 4 and (_cross(edges, np.roll(edges, -1, axis=0)) @ normal > 0).all():
        yield 1.0, vertices
        return
    for k, turn in enumerate(fan @ normal, start=1):
        if abs(turn) > 1e-12 * area**2:
            yield (1.0, vertices[[0, k, k + 1, k + 1]]) if turn > 0 else (-1.0, vertices[[0, k + 1, k, k]])


def _short_side_first(corners: Floats) -> Floats:
    """All patches share their quadrature orders, so turn each to be long in v."""
    a, b, c, d = corners.swapaxes(0, 1)
    long_in_u = np.linalg.norm(b - a + c - d, axis=1) > np.linalg.norm(d - a + c - b, axis=1)
    return np.where(long_in_u[:, None, None], np.roll(corners, 1, axis=1), corners)
