"""Grouping scatterers into cells, by halving the scene while a cost model says that it pays.

A small cell needs few frequencies and few virtual elements, but each cell has to be expanded to all
pairs of real elements. The model holds constants, not timings, so a plan is the same on any machine.
"""

import math
from typing import NamedTuple

import numpy as np

from simfw.acoustics.boxes import bounding_box, distance_ranges
from simfw.compute.jit import kernel
from simfw.parameters import Floats, Integers

_WIDEST_IN_WAVELENGTHS = 300  # beyond this, float32 phases within a cell near the tightest tolerance
_WORTH_A_LOOK = 1.25  # halves that cost this much more than the whole will not pay after further halving


class CostModel(NamedTuple):
    centers: Floats
    element_boxes: Floats
    wavenumber: float  # the highest, in cycles per metre
    samples_per_metre: float  # of path
    margin_samples: float
    virtual_elements: bool


class Cell(NamedTuple):
    members: Integers
    rank: int  # the virtual elements that the model expects


def divide(positions: Floats, model: CostModel, *, few_as_possible: bool = False) -> list[Cell]:
    def best(members: Integers, box: Floats, cost: float, rank: int) -> tuple[float, list[Cell]]:
        whole = cost, [Cell(members, rank)]
        too_wide = math.dist(*box) * model.wavenumber > _WIDEST_IN_WAVELENGTHS
        if not too_wide and (few_as_possible or (box[0] == box[1]).all()):
            return whole
        halves = [describe(half) for half in _halve(positions, members, box, model)]
        if not too_wide and sum(half[2] for half in halves) > _WORTH_A_LOOK * cost:
            return whole
        (first_cost, first), (second_cost, second) = (best(*half) for half in halves)
        return (first_cost + second_cost, first + second) if too_wide or first_cost + second_cost < cost else whole

    def describe(members: Integers) -> tuple[Integers, Floats, float, int]:
        box = bounding_box(positions.take(members, axis=0))
        return members, box, *_cost(box, len(members), model)

    return best(*describe(np.arange(len(positions))))[1]


@kernel
def path_spread(box: Floats, centers: Floats, element_boxes: Floats) -> tuple[float, float]:
    """The least and the most by which a path into the box exceeds that between the two centres."""
    ranges = distance_ranges(box, element_boxes)
    least, most = np.inf, -np.inf
    for e in range(len(centers)):
        bulk = math.sqrt(_square_distance(box, centers, e))
        least, most = min(least, ranges[0, e] - bulk), max(most, ranges[1, e] - bulk)
    return least, most


@kernel
def _square_distance(box: Floats, centers: Floats, e: int) -> float:
    total = 0.0
    for axis in range(3):
        total += ((box[0, axis] + box[1, axis]) / 2 - centers[e, axis]) ** 2
    return total


@kernel
def _rank(box: Floats, model: CostModel) -> int:
    """One virtual element per cycle of phase that the cell's extent sweeps along the array, and some."""
    cycles = 0.0
    before = np.zeros(3)
    for e in range(len(model.centers)):
        distance = math.sqrt(_square_distance(box, model.centers, e)) + 1e-9
        for axis in range(3):
            cosine = ((box[0, axis] + box[1, axis]) / 2 - model.centers[e, axis]) / distance
            if e > 0:
                cycles += abs(cosine - before[axis]) * (box[1, axis] - box[0, axis]) * model.wavenumber
            before[axis] = cosine
    return min(len(model.centers), math.ceil(0.8 * cycles + 11))


@kernel
def _cost(box: Floats, count: int, model: CostModel) -> tuple[float, int]:
    """Rough nanoseconds for a cell, and its rank."""
    elements = len(model.centers)
    rank = _rank(box, model) if model.virtual_elements else elements
    least, most = path_spread(box, model.centers, model.element_boxes)
    frequencies = 2 * (most - least) * model.samples_per_metre + model.margin_samples
    responses = max(count, 16) * rank * (frequencies + 25) * 1.0
    products = (count + 30) * rank**2 * frequencies * 0.06
    expansion = elements**2 * frequencies * (2.2 + 0.04 * rank)
    planning = 6e5 + elements * rank * 150
    return responses + products + expansion + planning, rank


@kernel
def _halve(positions: Floats, members: Integers, box: Floats, model: CostModel) -> tuple[Integers, Integers]:
    """Cut across the axis whose halves cost least. A thin axis is spared, or cutting might never end."""
    extent = box[1] - box[0]
    best_axis, best_cost = 0, np.inf
    for axis in range(3):
        if extent[axis] >= extent.max() / 4:
            lower, upper = box.copy(), box.copy()
            lower[1, axis] = upper[0, axis] = box[0, axis] + extent[axis] / 2
            cost = _cost(lower, len(members) // 2, model)[0] + _cost(upper, len(members) // 2, model)[0]
            if cost < best_cost:
                best_axis, best_cost = axis, cost
    is_lower = np.empty(len(members), np.bool_)
    for k in range(len(members)):
        is_lower[k] = positions[members[k], best_axis] - box[0, best_axis] < extent[best_axis] / 2
    return members[is_lower], members[~is_lower]
