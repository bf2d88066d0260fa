"""A surface: any probe as the simulator sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simfw.acquisition.patches import Patches
from simfw.parameters import Floats, InputError, Integers

NEAREST = 50e-6
"""Points keep this far from the face, where the Rayleigh integrand has its pole."""


@dataclass(frozen=True, eq=False)
class Surface:
    """Elements: each is a copy of a design, turned about y by its tilt and moved to its centre."""

    centers: Floats
    tilts: Floats  # from z towards x
    designs: Integers
    patches: Patches
    clearance: Callable[[Floats], Floats]  # how far (n, 3) points lie in front of the face

    def __len__(self) -> int:
        return len(self.centers)

    def moved(self, offset: Floats) -> "Surface":
        return replace(self, centers=self.centers + offset, clearance=lambda points: self.clearance(points - offset))

    def turn(self, vectors: Floats, elements: Integers) -> Floats:
        """From the frames of ``elements`` to the probe's. ``vectors`` is (element, n, 3)."""
        cos, sin = np.cos(self.tilts[elements, None]), np.sin(self.tilts[elements, None])
        x, y, z = np.moveaxis(vectors, -1, 0)
        return np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)

    def place(self, points: Floats, elements: Integers) -> Floats:
        return np.asarray(self.turn(points, elements) + self.centers[elements, None])

    @cached_property
    def first_patches(self) -> Integers:
        """Design k has the patches from entry k to entry k + 1."""
        return np.searchsorted(self.patches.owners, np.arange(self.designs.max() + 2))

    @cached_property
    def instances(self) -> tuple[Integers, Integers]:
        """For every patch of every element: the element, and the patch."""
        counts = np.diff(self.first_patches)[self.designs]
        elements = np.repeat(np.arange(len(self)), counts)
        within = np.arange(len(elements)) - np.repeat(np.cumsum(counts) - counts, counts)
        return elements, self.first_patches[self.designs[elements]] + within

    @cached_property
    def boxes(self) -> Floats:
        """The lowest and the highest corner of a box around each element, (element, 2, 3)."""
        elements, patches = self.instances
        grid = np.linspace(-1, 1, 5)
        points = self.place(self.patches.shape(np.repeat(grid, 5), np.tile(grid, 5))[patches], elements)
        starts = np.searchsorted(elements, np.arange(len(self)))
        return np.stack(
            [np.minimum.reduceat(points.min(axis=1), starts), np.maximum.reduceat(points.max(axis=1), starts)], axis=1
        )

    @cached_property
    def tangents(self) -> Floats:
        """(sample, 3, 3): points over the face, and the half-lengths of their patch as vectors in u and v."""
        elements, patches = self.instances
        few = np.union1d(np.linspace(0, len(elements) - 1, 24).astype(int), self._largest_instances)
        points, du, dv = (
            values[patches[few]] for values in self.patches.sample(*[np.linspace(-1, 1, 3 if len(few) > 8 else 9)] * 2)
        )
        placed = self.place(points, elements[few]), self.turn(du, elements[few]), self.turn(dv, elements[few])
        return np.stack(placed, axis=2).reshape(-1, 3, 3)

    @property
    def hardest_elements(self) -> Integers:
        """Those with the longest patch in u and in v."""
        return self.instances[0][self._largest_instances]

    @cached_property
    def _largest_instances(self) -> Integers:
        _, du, dv = self.patches.sample(np.zeros(1), np.zeros(1))
        return np.array([np.linalg.norm(d[self.instances[1], 0], axis=1).argmax() for d in (du, dv)])

    def require_in_front(self, positions: Floats, setting: str, nearest: float = NEAREST) -> None:
        clearance = self.clearance(positions)
        if clearance.min() < nearest:
            x, y, z = positions[clearance.argmin()]
            too_near = f" or within {nearest:g} m of it" if nearest else ""
            raise InputError(f"{setting}: ({x:g}, {y:g}, {z:g}) m is behind the probe's face{too_near}")
