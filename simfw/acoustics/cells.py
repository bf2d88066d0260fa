"""Grouping scatterers into cells, by halving the scene while the cost model says that it pays.

A small cell needs few frequencies and few virtual elements, but each cell has to be planned, and
expanded to the real elements.
"""

import math
from typing import NamedTuple

import numpy as np

from simfw.acoustics.boxes import bounding_box
from simfw.acoustics.costs import CostModel, cell_cost
from simfw.compute.jit import kernel
from simfw.parameters import Floats, Integers

_WORTH_A_LOOK = 1.25  # halves that cost this much more than the whole will not pay after further halving


class Cell(NamedTuple):
    members: Integers
    box: Floats
    cost: float
    ranks: tuple[int, ...]  # the virtual elements that the model expects on each side


def divide(positions: Floats, model: CostModel, widest: float, *, few_as_possible: bool = False) -> list[Cell]:
    """No cell's diagonal is longer than ``widest``."""

    def describe(members: Integers) -> Cell:
        box = bounding_box(positions.take(members, axis=0))
        cost, *ranks = cell_cost(box, len(members), model)
        return Cell(members, box, cost, tuple(ranks))

    def best(whole: Cell) -> list[Cell]:
        diagonal = math.dist(*whole.box)
        if diagonal == 0 or (few_as_possible and diagonal <= widest):
            return [whole]
        halves = [describe(half) for half in _halve(positions, whole.members, whole.box, model)]
        if diagonal <= widest and total_cost(halves) > _WORTH_A_LOOK * whole.cost:
            return [whole]
        cells = best(halves[0]) + best(halves[1])
        return cells if diagonal > widest or total_cost(cells) < whole.cost else [whole]

    return best(describe(np.arange(len(positions))))


def total_cost(cells: list[Cell]) -> float:
    return sum(cell.cost for cell in cells)


@kernel
def _halve(positions: Floats, members: Integers, box: Floats, model: CostModel) -> tuple[Integers, Integers]:
    """Cut across the axis whose halves cost least. A thin axis is spared, or cutting might never end."""
    extent = box[1] - box[0]
    best_axis, best_cost = 0, np.inf
    for axis in range(3):
        if extent[axis] >= extent.max() / 4:
            lower, upper = box.copy(), box.copy()
            lower[1, axis] = upper[0, axis] = box[0, axis] + extent[axis] / 2
            cost = cell_cost(lower, len(members) // 2, model)[0] + cell_cost(upper, len(members) // 2, model)[0]
            if cost < best_cost:
                best_axis, best_cost = axis, cost
    is_lower = np.empty(len(members), np.bool_)
    for k in range(len(members)):
        is_lower[k] = positions[members[k], best_axis] - box[0, best_axis] < extent[best_axis] / 2
    return members[is_lower], members[~is_lower]
