"""How one side sees one cell: its bulk delays, its quadrature and its virtual elements."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from simfw.acoustics.boxes import path_spread
from simfw.acoustics.budget import Budget
from simfw.acoustics.response import Frequencies, Orders, Points, element_responses
from simfw.acoustics.side import Side
from simfw.acoustics.trials import Trial, ample_orders, lowest_orders
from simfw.acoustics.virtual_elements import VirtualElements, choose_virtual_elements, every_element
from simfw.parameters import Complexes, Floats, Integers


class Bulk(NamedTuple):
    """What is taken out of H for each element, since it is the same for the whole cell."""

    side: Side
    distances: Floats
    delays: Floats  # of the zones
    weights: Floats
    spread: tuple[float, float]  # the least and the most time that is left in H
    delays_vary: bool
    jumps: bool  # a zone ends inside the cell: H is not smooth, and holds the weights too

    @classmethod
    def of(cls, side: Side, box: Floats, sound_speed: float) -> "Bulk":
        reference, count = box.mean(axis=0), len(side.elements)
        least, most = np.array(path_spread(box, side.centers, side.boxes)) / sound_speed + side.lens_delays
        bulk = cls(
            side,
            np.linalg.norm(reference - side.centers, axis=1),
            np.zeros(count),
            np.ones(count),
            (least, most),
            False,
            False,
        )
        if (zones := side.zones) is None:
            return bulk
        near, far = side.zone_distances(box)
        weights, delays = zones.at(cdist(zones.centers[side.elements], reference[None]), side.elements)
        other_weights, other_delays = zones.at(zones.turning_points(near, far), side.elements)
        rest = other_delays - delays
        varies = bool(rest.any() or (other_weights != weights).any())
        jumps = varies and bool(((near[:, None] < zones.thresholds) & (zones.thresholds <= far[:, None])).any())
        return bulk._replace(
            delays=delays[:, 0],
            weights=bulk.weights if jumps else weights[:, 0],
            spread=(least + min(rest.min(), 0), most + max(rest.max(), 0)),
            delays_vary=varies,
            jumps=jumps,
        )

    def responses(self, orders: Orders, chosen: Integers, points: Points, frequencies: Frequencies) -> Complexes:
        steering = None
        if self.delays_vary and (zones := self.side.zones) is not None:
            elements = self.side.elements[chosen]
            weights, delays = zones.at(cdist(zones.centers[elements], points.positions), elements)
            steering = weights if self.jumps else np.ones(1), delays - self.delays[chosen, None]
        return element_responses(self.side, orders, chosen, points, frequencies, steering)

    def losses(self, frequencies: Frequencies) -> Complexes | Floats:
        """The weights, and exp(−γR₀): (element, frequency or 1)."""
        if len(frequencies.gamma) == 0:
            return self.weights[:, None].astype(np.float32)
        return np.asarray(self.weights[:, None] * np.exp(-np.outer(self.distances, frequencies.gamma)), np.complex64)


class Approximation(NamedTuple):
    orders: Orders
    virtual: VirtualElements
    trial_responses: Complexes  # of all elements


def approximate(bulk: Bulk, trial: Trial, wavenumber: float, budget: Budget, try_virtual: bool) -> Approximation:
    side, count = bulk.side, len(bulk.distances)
    orders = lowest_orders(side, trial, ample_orders(side, trial.points.positions, wavenumber), budget.quadrature)
    responses = bulk.responses(orders, np.arange(count), trial.points, trial.frequencies)
    if bulk.jumps or not try_virtual:
        return Approximation(orders, every_element(count), responses)
    return Approximation(
        orders, choose_virtual_elements(responses, trial.weigh(responses), budget.interpolation), responses
    )
