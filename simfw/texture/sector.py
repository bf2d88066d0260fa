"""Sector images, unrolled so that every beam runs down a column. Speckle is then alike everywhere."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from simfw.parameters import Floats
from simfw.texture.grey import Grey

Apex = tuple[float, float]
"""Where the beams meet: (x, y) in pixels, with x the column. It often lies above the image."""


class Fan(NamedTuple):
    """A grid with one row for each pixel of range, and columns that are one pixel apart at the range ``pitch``."""

    apex: Apex
    heading: float  # of column 0, in radians from straight down towards x
    pitch: float

    def to_image(self, ranges: Floats, columns: Floats) -> Floats:
        """(row, column) in the image."""
        angles = self.heading + columns / self.pitch
        return np.array([self.apex[1] + ranges * np.cos(angles), self.apex[0] + ranges * np.sin(angles)])

    def from_image(self, rows: Grey, columns: Grey) -> Floats:
        """(range, column) in the fan."""
        ray = (rows - self.apex[1] + 1j * (columns - self.apex[0])) * np.exp(-1j * self.heading)
        return np.array([np.abs(ray), np.angle(ray) * self.pitch])


def fan_through(apex: Apex, x: float, y: float) -> Fan:
    """The fan whose column 0 passes through (x, y), and which has square pixels there."""
    return Fan(apex, math.atan2(x - apex[0], y - apex[1]), max(math.hypot(x - apex[0], y - apex[1]), 1.0))


def resampled(image: Grey, places: Floats) -> Floats:
    """By cubic splines, since linear interpolation would blur the speckle."""
    return np.asarray(ndimage.map_coordinates(image.astype(float), places, order=3, mode="mirror"))
