"""The grid that the methods are told about."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simfw.imaging.apertures import ArrayOutline
from simfw.imaging.methods.base import Grid, Method
from simfw.parameters import Floats


class Receiver(NamedTuple):
    """The part of the geometry that the settings tell, and that focused data still has."""

    elements: Floats
    sound_speed: float
    center_frequency: float


def checked_grid(axes: Mapping[Any, ArrayLike], receiver: Receiver, methods: Iterable[Method]) -> Grid:
    """``axes`` are the image's, with the one along the lines first."""

    def step(axis: ArrayLike) -> float:
        steps = np.diff(np.asarray(axis))
        return float(steps.mean()) if len(steps) > 0 and np.ptp(steps) < 1e-2 * steps[0] else np.nan

    array, depths, speed = ArrayOutline.of(receiver.elements), next(iter(axes.values())), receiver.sound_speed
    lateral = step(axes["x"]) if list(axes) == ["z", "x"] else np.nan
    wavelength = speed / receiver.center_frequency
    grid = Grid(step(depths), wavelength, array.elements, array.is_single_row, lateral, speed, np.size(depths))
    for method in methods:
        method.check(grid)
    return grid
