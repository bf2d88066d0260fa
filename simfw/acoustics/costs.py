"""What a cell would cost. The model holds constants, not timings, so a plan is the same on any machine."""

import math
from typing import NamedTuple

import numpy as np

from simfw.acoustics.boxes import path_spread
from simfw.acoustics.side import Side
from simfw.compute.jit import kernel
from simfw.parameters import Floats

_TRANSMITS_SAMPLED = 3


class SideModel(NamedTuple):
    centers: Floats  # of a sample of the elements
    boxes: Floats
    firing_paths: Floats  # (transmit, sampled element) for a few transmits; NaN where it does not fire
    waveform_path: float
    columns: int
    rows: int
    elements: int
    is_lattice: bool
    beams: int  # 0 if each element is a channel
    node_cost: float  # nanoseconds per element, scatterer and frequency

    @classmethod
    def of(cls, side: Side, sound_speed: float, node_cost: float) -> "SideModel":
        count = len(side.elements)
        some = np.union1d(side.sample, np.linspace(0, count - 1, 21).astype(int))
        paths, duration, beams = np.empty((0, len(some))), 0.0, 0
        if (firing := side.firing) is not None:
            beams, duration = side.channels, firing.duration
            few = np.unique(np.linspace(0, beams - 1, _TRANSMITS_SAMPLED).astype(int))
            paths = np.where(firing.weights != 0, firing.delays * sound_speed, np.nan)[np.ix_(few, some)]
        columns, rows = (len(np.unique(side.centers[:, axis].round(7))) for axis in (0, 1))
        return cls(
            side.centers[some],
            side.boxes[some],
            paths,
            duration * sound_speed,
            columns,
            rows,
            count,
            side.lattice is not None,
            beams,
            node_cost,
        )


class CostModel(NamedTuple):
    sides: tuple[SideModel, SideModel]
    shared: bool  # one H serves both sides
    wavenumber: float  # the highest, in cycles per metre
    samples_per_metre: float  # of path
    margin_samples: float
    virtual_elements: bool


@kernel
def _survey(box: Floats, side: SideModel, wavenumber: float) -> tuple[int, float]:
    """The virtual elements that a side needs for the box, and the length of path that it adds to the echo."""
    distances, lowest, highest = np.zeros(len(side.centers)), np.full(3, 1.0), np.full(3, -1.0)
    for e in range(len(distances)):
        for axis in range(3):
            distances[e] += ((box[0, axis] + box[1, axis]) / 2 - side.centers[e, axis]) ** 2
        distances[e] = math.sqrt(distances[e]) + 1e-9
        for axis in range(3):
            cosine = ((box[0, axis] + box[1, axis]) / 2 - side.centers[e, axis]) / distances[e]
            lowest[axis], highest[axis] = min(lowest[axis], cosine), max(highest[axis], cosine)
    # One virtual element per cycle of phase that the cell's extent sweeps along the array, and some.
    x, y, z = (highest - lowest) * (box[1] - box[0]) * wavenumber
    rank = min(side.columns, 0.9 * (x + z) + (11 if side.rows == 1 else 7)) * min(side.rows, 0.9 * (y + z) + 7)
    least, most = path_spread(box, side.centers, side.boxes)
    longest = 0.0
    for paths in side.firing_paths:
        first, last = np.inf, -np.inf
        for e in range(len(paths)):
            if not math.isnan(paths[e]):
                first, last = min(first, paths[e] + distances[e]), max(last, paths[e] + distances[e])
        longest = max(longest, last - first)
    return min(side.elements, math.ceil(rank)), most - least + longest + side.waveform_path


@kernel
def _side_cost(side: SideModel, rank: int, count: int, frequencies: float) -> float:
    """Finding H, with the trial that picks the virtual elements."""
    trial = side.elements * rank * (150 + 2.5 * rank) if rank < side.elements and not side.is_lattice else 0
    return max(count, 16) * rank * frequencies * 1.6 * side.node_cost + trial + 7e5 + 3e3 * side.elements


@kernel
def cell_cost(box: Floats, count: int, model: CostModel) -> tuple[float, int, int]:
    """Rough nanoseconds for a cell, and each side's rank: all its elements if virtual ones would not pay."""
    first, second = model.sides
    virtual_first, first_path = _survey(box, first, model.wavenumber)
    virtual_second, second_path = _survey(box, second, model.wavenumber)
    frequencies = (first_path + second_path) * model.samples_per_metre + model.margin_samples
    best = np.inf, 0, 0
    for virtual in range(1 + model.virtual_elements):
        rank_1, rank_2 = (virtual_first, virtual_second) if virtual else (first.elements, second.elements)
        cost = _side_cost(first, rank_1, count, frequencies)
        if not model.shared:
            cost += _side_cost(second, rank_2, count, frequencies)
        for side, rank in ((first, rank_1), (second, rank_2)):
            if side.beams:
                cost += frequencies * (
                    count * rank * (0.25 + 0.12 * side.beams) + side.beams * side.elements * (5 + 0.1 * rank)
                )
        halved = 0.5 if model.shared and not (first.beams or second.beams) else 1.0
        inner_1, inner_2 = first.beams or rank_1, second.beams or rank_2
        cost += halved * (count + 30) * (inner_1 + 2) * inner_2 * frequencies * 0.12
        pairs = (first.beams or first.elements) * (second.beams or second.elements)
        cost += halved * pairs * frequencies * (4.4 + (0.08 * inner_2 if virtual else 0))
        if cost < best[0]:
            best = cost, rank_1, rank_2
    return best
