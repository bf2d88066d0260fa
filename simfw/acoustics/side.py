"""A side of the journey: the transmitting or the receiving elements, and how they are driven or summed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simfw.acoustics.boxes import distance_ranges
from simfw.acoustics.zones import Zones
from simfw.acquisition.firing import Firing
from simfw.acquisition.surface import Surface
from simfw.parameters import Floats, Integers


class Lattice(NamedTuple):
    """The full grid that a matrix array's elements lie on, gaps included."""

    side: "Side"
    shape: tuple[int, int]  # (row, column)
    rows: Integers  # of the array's own elements
    columns: Integers


@dataclass(frozen=True, eq=False)
class Side:
    """Without a ``firing`` each element is a channel of the result; with one, each of its transmits is."""

    surface: Surface
    elements: Integers  # of the surface; those that take part
    soft_baffle: bool = False
    firing: Firing | None = None  # over those elements
    zones: Zones | None = None  # over the whole surface

    @classmethod
    def of(
        cls, surface: Surface, soft_baffle: bool, firing: Firing | None = None, zones: Zones | None = None
    ) -> "Side":
        """Leaves out the elements that add nothing to a sum."""
        used = np.ones(len(surface), bool)
        if firing is not None:
            used &= firing.weights.any(axis=0) & (zones is None or zones.weights.values.any(axis=0))
            firing = firing.of(np.flatnonzero(used))
        return cls(surface, np.flatnonzero(used), soft_baffle, firing, zones)

    @property
    def channels(self) -> int:
        return len(self.elements if self.firing is None else self.firing.weights)

    @cached_property
    def centers(self) -> Floats:
        return self.surface.centers[self.elements]

    @cached_property
    def boxes(self) -> Floats:
        return self.surface.boxes[self.elements]

    @cached_property
    def power(self) -> Floats:
        """How much of each element's energy reaches the channels."""
        return np.ones(len(self.elements)) if self.firing is None else (self.firing.weights**2).sum(axis=0)

    @cached_property
    def lens_delays(self) -> tuple[float, float]:
        """The least and the greatest delay of a patch."""
        return float(self.surface.patches.delays.min()), float(self.surface.patches.delays.max())

    @cached_property
    def sample(self) -> Integers:
        """Some elements that stand for all: evenly spread, the outermost, and those with the largest patches."""
        even = np.linspace(0, len(self.elements) - 1, 8).round().astype(int)
        hardest = np.flatnonzero(np.isin(self.elements, self.surface.hardest_elements))
        return np.unique(np.concatenate([even, self.centers.argmin(axis=0), self.centers.argmax(axis=0), hardest]))

    @cached_property
    def lattice(self) -> Lattice | None:
        surface, (x, y, z) = self.surface, self.centers.T
        if surface.tilts.any() or np.ptp(surface.designs) or np.ptp(z):
            return None
        (_, in_row, rows), (_, in_column, columns) = (
            np.unique(v.round(9), return_index=True, return_inverse=True) for v in (y, x)
        )
        if min(len(in_row), len(in_column)) < 10 or len(in_row) * len(in_column) > 30 * len(x):
            return None
        centers = np.stack(np.broadcast_arrays(x[in_column], y[in_row, None], z[0]), axis=-1).reshape(-1, 3)
        full = replace(
            surface, centers=centers, tilts=np.zeros(len(centers)), designs=np.full(len(centers), surface.designs[0])
        )
        return Lattice(Side.of(full, self.soft_baffle), (len(in_row), len(in_column)), rows, columns)

    def sample_near(self, point: Floats) -> Integers:
        return np.union1d(self.sample, ((self.centers - point) ** 2).sum(axis=1).argmin())

    def has_elements_of(self, other: "Side") -> bool:
        same_surface = self.surface is other.surface and self.soft_baffle == other.soft_baffle
        return same_surface and np.array_equal(self.elements, other.elements)

    def zone_distances(self, box: Floats) -> Floats:
        """The nearest and the farthest that the box is from each element, as the zones count: (2, element)."""
        assert self.zones is not None
        return distance_ranges(box, np.repeat(self.zones.centers[self.elements, None], 2, axis=1))

    def arrivals(self, box: Floats, sound_speed: float) -> tuple[float, float]:
        """The earliest and the latest that this side delays an echo from within the box."""
        near, far = distance_ranges(box, self.boxes) / sound_speed
        if self.zones is not None:
            nearest, farthest = self.zone_distances(box)
            distances = self.zones.turning_points(nearest, farthest)
            times = distances / sound_speed + self.zones.at(distances, self.elements)[1]
            corners = np.abs(self.boxes - self.zones.centers[self.elements, None]).max(axis=1)
            slack = np.linalg.norm(corners, axis=1) / sound_speed
            delays = times - distances / sound_speed
            near = np.maximum(near + delays.min(axis=1), times.min(axis=1) - slack)
            far = np.minimum(far + delays.max(axis=1), times.max(axis=1) + slack)
        if self.firing is not None:
            near, far = self.firing.span(near, far)
        return float(near.min()) + self.lens_delays[0], float(far.max()) + self.lens_delays[1]
