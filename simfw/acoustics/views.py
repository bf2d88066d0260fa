"""How one side sees one cell: its bulk delays, its quadrature and its virtual elements."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from simfw.acoustics.boxes import path_spread
from simfw.acoustics.budget import Budget
from simfw.acoustics.rays import Frequencies
from simfw.acoustics.response import Orders, Points, element_responses
from simfw.acoustics.side import Side
from simfw.acoustics.trials import Trial
from simfw.acoustics.virtual_elements import VirtualElements, choose_on_lattice, choose_virtual_elements, every_element
from simfw.compute.devices import CPU, Device
from simfw.compute.phasors import phasor
from simfw.parameters import Complexes, Floats, Integers, Mask


class Bulk(NamedTuple):
    """What is taken out of H for each element, since it is the same for the whole cell."""

    side: Side
    distances: Floats
    delays: Floats  # of the zones
    weights: Floats
    spread: tuple[float, float]  # the least and the most time that is left in H
    delays_vary: bool
    jumps: Mask  # for whom a zone ends inside the cell: their H is not smooth, and holds their weights too

    @classmethod
    def of(cls, side: Side, box: Floats, sound_speed: float) -> "Bulk":
        reference, count = box.mean(axis=0), len(side.elements)
        least, most = np.array(path_spread(box, side.centers, side.boxes)) / sound_speed + side.lens_delays
        distances = np.linalg.norm(reference - side.centers, axis=1)
        if (zones := side.zones) is None:
            return cls(side, distances, np.zeros(count), np.ones(count), (least, most), False, np.zeros(count, bool))
        near, far = side.zone_distances(box)
        at_reference = cdist(zones.centers[side.elements], reference[None])
        weights, delays = zones.at(np.hstack([at_reference, zones.turning_points(near, far)]), side.elements)
        rest = delays - delays[:, :1]
        varies = rest.any(axis=1) | (weights != weights[:, :1]).any(axis=1)
        jumps = varies & ((near[:, None] < zones.thresholds) & (zones.thresholds <= far[:, None])).any(axis=1)
        spread = least + rest.min(), most + rest.max()
        return cls(side, distances, delays[:, 0], np.where(jumps, 1, weights[:, 0]), spread, bool(varies.any()), jumps)

    def responses(
        self, orders: Orders, chosen: Integers, points: Points, frequencies: Frequencies, device: Device = CPU
    ) -> Complexes:
        steering = None
        if self.delays_vary and (zones := self.side.zones) is not None:
            elements = self.side.elements[chosen]
            weights, delays = zones.at(cdist(zones.centers[elements], points.positions), elements)
            steering = np.where(self.jumps[chosen, None], weights, 1), delays - self.delays[chosen, None]
        return element_responses(self.side, orders, chosen, points, frequencies, steering, device)

    def losses(self, frequencies: Frequencies) -> Complexes | Floats:
        """The weights, and exp(−γR₀): (element, frequency or 1)."""
        if len(frequencies.gamma) == 0:
            return self.weights[:, None].astype(np.float32)
        sizes = self.weights[:, None] * np.exp(-np.outer(self.distances, frequencies.gamma.real))
        return sizes.astype(np.float32) * phasor(np.outer(self.distances, frequencies.gamma.imag / (-2 * np.pi)))


class Approximation(NamedTuple):
    orders: Orders
    virtual: VirtualElements
    trial_responses: Complexes  # of all elements


def approximate(bulk: Bulk, trial: Trial, orders: Orders, budget: Budget, try_virtual: bool) -> Approximation:
    count, smooth = len(bulk.distances), np.flatnonzero(~bulk.jumps)
    responses = bulk.responses(orders, np.arange(count), trial.points, trial.frequencies)
    virtual = every_element(count)
    if try_virtual and bulk.side.lattice is not None:
        if not bulk.delays_vary:
            virtual = choose_on_lattice(bulk.side.lattice, trial, orders, budget.interpolation)
    elif try_virtual and len(smooth):
        tried = responses if len(smooth) == count else responses[:, smooth]
        virtual = choose_virtual_elements(tried, trial.weigh(tried), budget.interpolation).among(smooth, count)
    return Approximation(orders, virtual, responses)
