"""Virtual elements: the few elements from whose responses to a cell all the others follow.

With the bulk delay taken out, H changes slowly from element to element. An interpolative
decomposition of a trial picks the elements and fits the real matrix that restores the rest.
It asks nothing of the array's shape.
"""

import math
from typing import NamedTuple

import numpy as np

from simfw.acoustics.response import Orders, element_responses
from simfw.acoustics.side import Lattice, Side
from simfw.acoustics.trials import Trial
from simfw.compute.jit import kernel
from simfw.parameters import Complexes, Floats, Integers

_WORTHWHILE = 0.85  # with a larger share of the elements, interpolating costs more than it saves


class VirtualElements(NamedTuple):
    chosen: Integers
    interpolation: Floats | None  # (element, chosen); None where every element is chosen
    ghosts: Side | None = None  # what ``chosen`` counts in, if not the side's own elements

    def among(self, places: Integers, count: int) -> "VirtualElements":
        """These stand for the elements at ``places``; each other one of the ``count`` stands for itself."""
        if len(places) == count:
            return self
        if self.interpolation is None:
            return every_element(count)
        others, rank = np.delete(np.arange(count), places), len(self.chosen)
        interpolation = np.zeros((count, rank + len(others)), np.float32)
        interpolation[places, :rank], interpolation[others, rank + np.arange(len(others))] = self.interpolation, 1
        return VirtualElements(np.append(places[self.chosen], others), interpolation)


def every_element(count: int) -> VirtualElements:
    return VirtualElements(np.arange(count), None)


def choose_virtual_elements(responses: Complexes, weights: Floats, budget: float) -> VirtualElements:
    """From a trial's H, (frequency, element, scatterer), and its weights, (frequency, scatterer)."""
    _, elements, scatterers = responses.shape
    weighted = responses.transpose(1, 0, 2) * np.sqrt(weights).astype(np.float32)
    samples = np.ascontiguousarray(weighted).reshape(elements, -1).view(np.float32)
    most = int(_WORTHWHILE * elements)
    chosen, coefficients = _pivoted_gram_schmidt(samples, scatterers, budget / 2, most + 1)
    if len(chosen) > most:
        return every_element(elements)
    interpolation = coefficients.T @ np.linalg.inv(coefficients[:, chosen].T)
    return VirtualElements(chosen, interpolation.astype(np.float32))


def choose_on_lattice(lattice: Lattice, trial: Trial, orders: Orders, budget: float) -> VirtualElements:
    """For a matrix array: some rows times some columns. Two small decompositions cost far less than a large one."""
    grid = np.arange(math.prod(lattice.shape)).reshape(lattice.shape)

    def along(lines: Integers, own: Integers) -> tuple[Integers, Floats]:
        """The first, the middle and the last line are tried together, as if they were more frequencies."""
        three = [
            element_responses(lattice.side, orders, line, trial.points, trial.frequencies)
            for line in lines[[0, len(lines) // 2, -1]]
        ]
        found = choose_virtual_elements(
            np.concatenate(three), np.concatenate([trial.weigh(h) / 3 for h in three]), budget / 3
        )
        return found.chosen, (
            np.eye(lines.shape[1], dtype=np.float32) if found.interpolation is None else found.interpolation
        )[own]

    (rows, in_y), (columns, in_x) = along(grid.T, lattice.rows), along(grid, lattice.columns)
    if len(rows) * len(columns) > _WORTHWHILE * len(lattice.rows):
        return every_element(len(lattice.rows))
    interpolation = (in_y[:, :, None] * in_x[:, None, :]).reshape(len(in_y), -1)
    return VirtualElements(grid[np.ix_(rows, columns)].ravel(), interpolation, lattice.side)


@kernel
def _pivoted_gram_schmidt(rows: Floats, scatterers: int, budget: float, most: int) -> tuple[Integers, Floats]:
    """Take the largest remaining row out of all rows, in place, until no scatterer has ``budget`` left.

    Returns the rows taken, and each row's coefficients on their orthonormal basis, (taken, row).
    """
    elements, columns = rows.shape
    chosen, coefficients = np.zeros(most, np.int64), np.zeros((most, elements))
    row_energy, column_energy = np.empty(elements, np.float32), np.empty(columns, np.float32)
    basis = np.zeros(columns, np.float32)
    for rank in range(most + 1):
        column_energy[:] = 0
        for e in range(elements):
            row = rows[e]
            projection = energy = np.float32(0)
            for c in range(columns):
                projection += row[c] * basis[c]
            for c in range(columns):
                rest = row[c] - projection * basis[c]
                row[c] = rest
                energy += rest * rest
                column_energy[c] += rest * rest
            row_energy[e] = energy
            if rank > 0:
                coefficients[rank - 1, e] = projection
        left = np.zeros(scatterers)
        for first in range(0, columns, 2 * scatterers):
            for s in range(scatterers):
                left[s] += column_energy[first + 2 * s] + column_energy[first + 2 * s + 1]
        if rank == most or left.max() <= budget:
            break
        chosen[rank] = np.argmax(row_energy)
        scale = np.float32(1 / math.sqrt(row_energy[chosen[rank]]))
        for c in range(columns):
            basis[c] = rows[chosen[rank], c] * scale
    return chosen[:rank], coefficients[:rank]
