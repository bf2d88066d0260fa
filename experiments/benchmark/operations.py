"""The floating-point operations that a workload needs, to set beside what the machine can do.

Only the arithmetic of the result counts: planning, moving data, roots and sines are overhead.
"""

import math

import numpy as np
import xarray as xr

import simfw
from simfw.acoustics.boxes import bounding_box
from simfw.acoustics.plan import CellPlan
from simfw.acoustics.problem import cheaper_order
from simfw.parameters import Floats

_COMPLEX_SUM = 8  # a complex product, added
_PER_NODE = 6  # one step of the recurrence, added
_PER_DELAYED_SAMPLE = 6 + _COMPLEX_SUM  # interpolated first


def _transform(length: int) -> float:
    return 5 * length * math.log2(length)


def of_simulation(simulation: simfw.Simulation, scatterers: simfw.Scatterers) -> float:
    problem, positions = simulation.problem(), scatterers.positions
    axis = simulation.time_axis(problem, bounding_box(positions))
    plan, cells = cheaper_order(problem.plan(axis, positions, simulation.tolerance_db), positions)
    is_reciprocal = plan.sides_alike and all(side.firing is None for side in plan.sides)
    share, record = 0.5 if is_reciprocal else 1.0, plan.record
    pairs, traces = (math.prod(side.channels for side in sides) for sides in (plan.sides, problem.sides))
    total = share * pairs * _transform(record.bins) + min(traces, share * pairs) * _transform(record.period_samples) / 2
    if plan.sides[0] is not problem.sides[0]:  # the transmits are formed from all pairs
        total += _COMPLEX_SUM * pairs * problem.sides[0].channels * record.bins
    for cell in cells:
        total += _of_cell(plan.for_cell(cell, positions[cell.members]), positions[cell.members], share)
    return total


def _of_cell(plan: CellPlan, positions: Floats, share: float) -> float:
    ranks, channels = [len(leg.virtual.chosen) for leg in plan.legs], [len(leg.starts) for leg in plan.legs]
    inner = [rank if leg.beams is None else count for leg, rank, count in zip(plan.legs, ranks, channels, strict=True)]
    each = share * _COMPLEX_SUM * math.prod(inner)  # per scatterer and frequency
    for k, (leg, rank) in enumerate(zip(plan.legs, ranks, strict=True)):
        surface = leg.bulk.side.surface
        nodes = math.prod(leg.orders) * len(surface.instances[0]) / len(surface)
        nodes /= 1 if positions[:, 1].any() or surface.centers[:, 1].any() else 2
        each += _PER_NODE * rank * nodes * (k == 0 or not plan.shared)
        each += _COMPLEX_SUM * rank * channels[k] * (leg.beams is not None)
    first, second = (rank * (rank < count) for rank, count in zip(inner, channels, strict=True))
    pairs, size = share * math.prod(channels), plan.frequencies.size
    expansion = 4 * (channels[0] * first * inner[1] + pairs * second) + _COMPLEX_SUM * pairs
    return size * (len(positions) * each + expansion) + pairs * _transform(size)


def of_das(data: xr.DataArray, x: Floats, z: Floats, f_number: float) -> float:
    """Of one frame of a synthetic aperture, in which reciprocal traces are added first."""
    active = (np.abs(data.element_x.values - x[:, None]) <= z[:, None, None] / (2 * f_number)).sum(axis=-1)
    demodulation = 1.5 * _transform(data.sizes["time"]) * data.sizes["transmit"] * data.sizes["receive"] / 2
    return float(_PER_DELAYED_SAMPLE * (active * (active + 1) / 2).sum() + demodulation)
