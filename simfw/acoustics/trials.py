"""Trials: a few scatterers and frequencies on which the planner measures an approximation's error."""

import itertools
import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from simfw.acoustics.boxes import bounding_box
from simfw.acoustics.response import Orders, Points, Wavenumbers, element_responses
from simfw.acquisition.probes import LinearArray
from simfw.parameters import Complexes, Floats

# Towards the faces, edges and corners of a box, where every approximation is at its worst.
_OUTWARDS = np.array([d for d in itertools.product((-1.0, 0.0, 1.0), repeat=3) if d > (0, 0, 0)])


def representatives(positions: Floats, count: int) -> Floats:
    """The outermost scatterers in 26 directions, and others evenly through the list, ``count`` at most."""
    if len(positions) <= count:
        return positions
    low, high = bounding_box(positions)
    reach = (_OUTWARDS / np.maximum(high - low, 1e-9)) @ positions.T
    outermost = np.union1d(reach.argmin(axis=1), reach.argmax(axis=1))
    rest, others = np.delete(np.arange(len(positions)), outermost), count - len(outermost)
    return positions.take(np.concatenate([outermost, rest[np.arange(others) * len(rest) // others]]), axis=0)


def representative_centers(centers: Floats, point: Floats) -> Floats:
    """Some elements evenly over the probe, and the one nearest to ``point``."""
    if len(centers) <= 10:
        return centers
    nearest = np.argmin(((centers - point) ** 2).sum(axis=1))
    return centers[np.append(np.arange(9) * (len(centers) - 1) // 8, nearest)]


def ample_orders(probe: LinearArray, positions: Floats, wavenumber: float) -> Orders:
    """Orders beyond any tolerance: Gauss-Legendre needs a node per 2 radians, and more next to the face."""
    clearance = probe.clearance(positions)

    def order(length: float, sideways: Floats, slope: float) -> int:
        sine = min(float(np.max(sideways / np.hypot(sideways, clearance))) + slope, 1)
        phase = math.pi * wavenumber * length * sine
        return math.ceil(phase / 2 + 2 * math.cbrt(phase) + 1.5 + 2.5 * length / float(clearance.min()))

    return Orders(
        across=order(probe.width, np.abs(positions[:, 0]) + probe.elements * probe.pitch / 2, 0),
        along=order(probe.height, np.abs(positions[:, 1]) + probe.height / 2, 4 * probe.sag / probe.height),
    )


class Trial(NamedTuple):
    probe: LinearArray
    points: Points
    wavenumbers: Wavenumbers
    pulse_energy: Floats  # around each wavenumber

    def responses(self, orders: Orders, centers: Floats) -> Complexes:
        """H as (frequency, element, scatterer)."""
        padded = element_responses(self.probe, orders, centers, self.points, self.wavenumbers)
        return padded[:, :, : self.points.size]

    def weigh(self, responses: Complexes) -> tuple[Floats, Floats]:
        """Weights (frequency, scatterer) under which each scatterer's |H|² sums to 1, and each echo's energy.

        An error in H on one side of the product meets the pulse and all of H on the other side.
        """
        one_way = energy_over_elements(responses)
        other_side = self.pulse_energy[:, None] * one_way
        echoes = (other_side * one_way).sum(axis=0)
        return other_side / echoes, echoes


def energy_over_elements(responses: Complexes) -> Floats:
    """Σ |H|² over the elements, as (frequency, scatterer)."""
    return np.asarray((responses.real**2 + responses.imag**2).sum(axis=1), np.float64)


def lowest_orders(trial: Trial, ample: Orders, budget: float) -> Orders:
    """The fewest nodes in each direction that keep every trial scatterer within the budget."""
    centers = representative_centers(trial.probe.centers, trial.points.reference)
    exact = trial.responses(ample, centers)
    weights, _ = trial.weigh(exact)

    def suffices(orders: Orders) -> bool:
        one_way = (weights * energy_over_elements(trial.responses(orders, centers) - exact)).sum(axis=0)
        return bool(4 * one_way.max() <= budget)  # both ways err alike, so their amplitudes add

    across = 1 + bisect_left(range(1, ample.across), True, key=lambda n: suffices(Orders(n, ample.along)))
    along = 1 + bisect_left(range(1, ample.along), True, key=lambda n: suffices(Orders(ample.across, n)))
    return Orders(across, along)
