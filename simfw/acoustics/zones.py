"""Weights and delays that depend on a scatterer's distance from the element: time zones and dynamic focus."""

from typing import NamedTuple

import numpy as np

from simfw.parameters import Floats, Integers


class Timeline(NamedTuple):
    """Row k of ``values``, (zone, element), holds from the distance ``starts[k]`` on; the first also before."""

    starts: Floats
    values: Floats

    def at(self, distances: Floats, elements: Integers) -> Floats:
        return self.values[np.searchsorted(self.starts[1:], distances, "right"), elements[:, None]]


class DynamicFocus(NamedTuple):
    """From the distance ``start`` on, the focus lies as far along a line as the scatterer is from the element."""

    start: float
    origin: Floats
    direction: Floats


class Zones(NamedTuple):
    centers: Floats  # from which distances count, (element, 3)
    weights: Timeline
    delays: Timeline
    dynamic: DynamicFocus | None
    sound_speed: float

    def at(self, distances: Floats, elements: Integers) -> tuple[Floats, Floats]:
        """The weights and the delays at ``distances``, (element, n)."""
        delays = self.delays.at(distances, elements)
        if self.dynamic is not None:
            offsets = self.dynamic.origin - self.centers[elements]
            along, square = (offsets @ self.dynamic.direction)[:, None], (offsets**2).sum(axis=1)[:, None]
            to_focus = np.sqrt(np.abs(distances * (distances + 2 * along) + square))
            delays = np.where(distances >= self.dynamic.start, (distances - to_focus) / self.sound_speed, delays)
        return self.weights.at(distances, elements), delays

    @property
    def thresholds(self) -> Floats:
        """The distances at which anything jumps."""
        dynamic = [] if self.dynamic is None else [self.dynamic.start]
        return np.concatenate([self.weights.starts[1:], self.delays.starts[1:], dynamic])

    def turning_points(self, near: Floats, far: Floats) -> Floats:
        """The distances, (element, n), between which each element's delay only rises."""
        around = np.concatenate([[0, np.inf], self.thresholds, np.nextafter(self.thresholds, -np.inf)])
        return np.asarray(np.clip(around, near[:, None], far[:, None]))
