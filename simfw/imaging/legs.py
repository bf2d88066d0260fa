"""The two legs of an echo's journey, and the time that each takes. Both the CPU and the card compile it."""

import math
from typing import NamedTuple

from simfw.compute.jit import formula
from simfw.compute.lanes import Lanes
from simfw.parameters import Floats, Integers


class Legs(NamedTuple):
    """The transmit or the receive half of the journeys to a block's pixels."""

    indices: Integers  # of the transmits or the elements
    waves: Floats  # (leg, 9): the sample at its origin, the origin, its direction, focal distance and focal zone
    weights: Floats  # (line, leg, padded depth)


class Clock(NamedTuple):
    samples_per_metre: float
    turns_per_sample: float  # of the carrier


@formula
def delay_of(waves: Floats, leg: int, pixel: tuple[Lanes, Lanes, Lanes], samples_per_metre: float) -> Lanes:
    """In samples of the record."""
    return _path(waves, leg, pixel[0], pixel[1], pixel[2]) * samples_per_metre + waves[leg, 0]


@formula
def _path(waves: Floats, leg: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """How far the wave travels from its origin to (x, y, z)."""
    x, y, z = x - waves[leg, 1], y - waves[leg, 2], z - waves[leg, 3]
    focus = waves[leg, 7]
    if focus == 0:
        return math.sqrt(x * x + y * y + z * z)
    along = x * waves[leg, 4] + y * waves[leg, 5] + z * waves[leg, 6]
    if math.isinf(focus):
        return along
    x, y, z = x - focus * waves[leg, 4], y - focus * waves[leg, 5], z - focus * waves[leg, 6]
    from_focus = math.sqrt(x * x + y * y + z * z)
    if focus < 0:
        return focus + from_focus
    # Spherical far before and behind the focus, and like a Gaussian beam flat at it, where spheres would jump.
    past = along - focus
    apart = math.sqrt(past * past)
    return along + (from_focus - apart) * past * apart / (past * past + waves[leg, 8] * waves[leg, 8])
