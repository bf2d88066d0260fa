"""Trials: a few scatterers and frequencies on which the planner measures an approximation's error."""

import itertools
import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from simfw.acoustics.boxes import bounding_box, distance_ranges
from simfw.acoustics.rays import Frequencies
from simfw.acoustics.response import Orders, Points, element_responses
from simfw.acoustics.side import Side
from simfw.acquisition.surface import NEAREST
from simfw.compute.jit import kernel
from simfw.parameters import Complexes, Floats, Integers

# Towards the faces, edges and corners of a box, where every approximation is at its worst.
_OUTWARDS = np.array([d for d in itertools.product((-1.0, 0.0, 1.0), repeat=3) if d > (0, 0, 0)])


def representatives(positions: Floats, count: int) -> Floats:
    """The outermost scatterers in 26 directions, and others evenly through the list, ``count`` at most."""
    if len(positions) <= count:
        return positions
    low, high = bounding_box(positions)
    outermost = np.unique(_outermost(positions, _OUTWARDS / np.maximum(high - low, 1e-9)))
    rest, others = np.delete(np.arange(len(positions)), outermost), count - len(outermost)
    return positions.take(np.concatenate([outermost, rest[np.arange(others) * len(rest) // others]]), axis=0)


@kernel
def _outermost(positions: Floats, directions: Floats) -> Integers:
    found = np.zeros((len(directions), 2), np.int64)
    for d, (x, y, z) in enumerate(directions):
        least, most = np.inf, -np.inf
        for s in range(len(positions)):
            reach = x * positions[s, 0] + y * positions[s, 1] + z * positions[s, 2]
            if reach < least:
                least, found[d, 0] = reach, s
            if reach > most:
                most, found[d, 1] = reach, s
    return found


def ample_orders(side: Side, positions: Floats, wavenumber: float) -> Orders:
    """Orders beyond any tolerance: Gauss-Legendre needs a node per 2 radians, and more next to the face."""
    to_boxes = distance_ranges(bounding_box(positions), side.boxes)[0].min()
    nearest = float(max(side.surface.clearance(positions).min(), to_boxes, NEAREST))

    def order(half_length: float, half_sweep: float) -> int:
        phase = 2 * math.pi * wavenumber * min(1.15 * half_sweep, half_length)
        return math.ceil(phase / 2 + 2 * math.cbrt(phase) + 1.5 + 5 * half_length / nearest)

    return Orders(*(order(*direction) for direction in _sweeps(side.surface.tangents, positions)))


@kernel
def _sweeps(tangents: Floats, positions: Floats) -> Floats:
    """For u and for v: the longest half patch, and the most that the distance to a point changes over one."""
    out = np.zeros((2, 2))
    for sample in tangents:
        for direction in range(2):
            a, b, c = sample[1 + direction]
            steepest = 0.0
            for s in range(len(positions)):
                x, y, z = positions[s, 0] - sample[0, 0], positions[s, 1] - sample[0, 1], positions[s, 2] - sample[0, 2]
                steepest = max(steepest, (a * x + b * y + c * z) ** 2 / (x * x + y * y + z * z))
            out[direction, 0] = max(out[direction, 0], math.sqrt(a * a + b * b + c * c))
            out[direction, 1] = max(out[direction, 1], math.sqrt(steepest))
    return out


class Trial(NamedTuple):
    points: Points
    frequencies: Frequencies
    pulse_energy: Floats  # around each frequency, after the loss on the way
    sides_alike: bool

    def weigh(self, responses: Complexes) -> Floats:
        """Weights, (frequency, scatterer), that turn the energy of an error in H into its share of the echo.

        The error meets the pulse and the other side's H. If that is not like this side's, it may also be flat.
        """
        one_way, pulse = energy_over_elements(responses) + 1e-100, self.pulse_energy[:, None]
        alike = pulse * one_way / (pulse * one_way**2).sum(axis=0)
        return np.asarray(alike if self.sides_alike else np.maximum(alike, pulse / (pulse * one_way).sum(axis=0)))


def energy_over_elements(responses: Complexes) -> Floats:
    """Σ |H|² over the elements, as (frequency, scatterer)."""
    return np.asarray((responses.real**2 + responses.imag**2).sum(axis=1), np.float64)


def lowest_orders(side: Side, trial: Trial, ample: Orders, budget: float, retries: int = 2) -> Orders:
    """The fewest nodes in each direction that keep every trial scatterer within the budget."""
    some = side.sample_near(trial.points.reference)
    exact = element_responses(side, ample, some, trial.points, trial.frequencies)
    weights = trial.weigh(exact)

    def suffices(orders: Orders, allowed: float = budget) -> bool:
        error = element_responses(side, orders, some, trial.points, trial.frequencies) - exact
        one_way = (weights * energy_over_elements(error)).sum(axis=0)
        return bool(4 * one_way.max() <= allowed)  # both ways err alike, so their amplitudes add

    across = 1 + bisect_left(range(1, ample.across), True, key=lambda n: suffices(Orders(n, ample.along)))
    along = 1 + bisect_left(range(1, ample.along), True, key=lambda n: suffices(Orders(ample.across, n)))
    # On a curved patch the two directions are not independent.
    while across < ample.across and along < ample.along and not suffices(Orders(across, along), 3 * budget):
        across, along = across + 1, along + 1
    if max(across / ample.across, along / ample.along) < 0.85:
        return Orders(across, along)
    # So close to the ample orders, those were no yardstick. A round rim, for one, needs more than its length says.
    more = Orders(
        *(
            order if found < 0.85 * order else math.ceil(1.5 * order)
            for found, order in zip((across, along), ample, strict=True)
        )
    )
    return lowest_orders(side, trial, more, budget, retries - 1) if retries else Orders(across, along)
