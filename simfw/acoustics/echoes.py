"""The echoes of the cells, S(f) = H_txᵀ diag(a) H_rx, gathered into the record.

Threads take whole cells, and then whole blocks of transmits to which they add the cells in one order.
So the result is the same on any number of cores.
"""

import math
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.acoustics.cells import Cell
from simfw.acoustics.on_cpu import add_short_traces
from simfw.acoustics.plan import CellPlan, Leg, Plan
from simfw.acoustics.response import Points
from simfw.compute.devices import CPU, Device, device_of, loops
from simfw.compute.threads import cores, pieces, thread_batches, thread_map
from simfw.parameters import Complexes, Floats

_PAIRS_AT_ONCE = 2048
_RESPONSES_AT_ONCE = 150_000  # values of H, so that they stay in the cache
_BYTES_HELD = 1e8


class Block(NamedTuple):
    """Where reciprocity holds, a block has only the receivers from its first transmitter on."""

    transmits: slice
    receivers: slice
    signals: Complexes  # (transmit, receive, record sample)


class Solved(NamedTuple):
    plan: CellPlan
    echoes: Complexes
    energy: float


def gather_echoes(
    plan: Plan, cells: list[Cell], positions: Floats, amplitudes: Floats, device: Device
) -> tuple[list[Block], float]:
    """The blocks, and the energy that they would hold under a pulse of unit energy if no echoes met."""
    transmits, receivers = (side.channels for side in plan.sides)
    reciprocal = plan.sides_alike and all(side.firing is None and side.zones is None for side in plan.sides)
    blocks = []
    for rows in pieces(transmits, device.at_once(_PAIRS_AT_ONCE // receivers, 32 * receivers * plan.record.bins)):
        first = rows.start if reciprocal else 0
        shape = rows.stop - rows.start, receivers - first, plan.record.bins
        blocks.append(Block(rows, slice(first, receivers), device.xp.zeros(shape, np.complex64)))

    def planned(cell: Cell) -> tuple[Cell, CellPlan]:
        return cell, plan.for_cell(cell, positions[cell.members])

    def solve(cell: Cell, cell_plan: CellPlan) -> Solved:
        strengths, legs = amplitudes[cell.members], [leg.on(device) for leg in cell_plan.legs]
        echoes = _product(cell_plan._replace(legs=legs), positions[cell.members], strengths, device)
        legs = [leg._replace(beams=None) for leg in legs]  # done with, and large
        return Solved(cell_plan._replace(legs=legs), echoes, cell_plan.echo_energy * float(strengths @ strengths))

    def add(batch: list[Solved]) -> list[float]:
        def add_to(block: Block) -> None:
            for solved in batch:
                _expand(block, solved.plan, solved.echoes)

        device.map(add_to, blocks)
        return [solved.energy for solved in batch]

    batches: Iterable[list[Solved]]
    if device.is_card:  # the cores plan a few cells at a time, and the card takes them one by one
        plans = chain.from_iterable(thread_map(planned, cells[some]) for some in pieces(len(cells), 2 * cores()))
        batches = ([solve(*pair)] for pair in plans)
    else:
        batches = thread_batches(
            lambda cell: solve(*planned(cell)), cells, lambda it: 2 * it.echoes.nbytes, _BYTES_HELD
        )
    return blocks, math.fsum(energy for batch in batches for energy in add(batch))


def scatterer_runs(plan: CellPlan, count: int, device: Device = CPU) -> list[slice]:
    per_scatterer = plan.frequencies.size * max(len(leg.virtual.chosen) for leg in plan.legs)
    # An odd number of registers keeps the rows of H from sharing cache sets. BLAS wants more than a few.
    least = 3 if any(leg.beams is not None for leg in plan.legs) else 9
    in_cache = 16 * (max(_RESPONSES_AT_ONCE // per_scatterer // 16, least) | 1)
    return pieces(count, device.at_once(in_cache, 32 * per_scatterer))


def point_signals(plan: CellPlan, positions: Floats, bins: int) -> Complexes:
    """Each point's own signal in a record, (beam, point, sample): the product of the legs' beams, not summed."""
    points, (first, *others) = Points.around(plan.reference, positions), plan.legs
    responses = first.responses(points, plan.frequencies)
    beams, starts = first.beamed(responses), first.starts
    for leg in others:
        beams = beams * leg.beamed(responses if plan.shared else leg.responses(points, plan.frequencies))
        starts = starts + leg.starts
    short = fft.ifft(np.multiply(beams.transpose(1, 2, 0), plan.window, order="C"), overwrite_x=True)
    signals = np.zeros((*short.shape[:2], bins), np.complex64)
    add_short_traces(signals, short, np.repeat(starts[:, None], len(positions), axis=1))
    return signals


def _product(plan: CellPlan, positions: Floats, amplitudes: Floats, device: Device) -> Complexes:
    """Between the two legs' beams or virtual elements, as (transmit, receive, frequency)."""
    outward, back = plan.legs
    # With √a in H, one H serves both sides, and its product with itself takes BLAS half the time.
    roots = np.sqrt(amplitudes.astype(np.complex64))
    total: Complexes | int = 0
    for some in scatterer_runs(plan, len(positions), device):
        points = Points.around(plan.reference, positions[some], roots[some])
        there = outward.responses(points, plan.frequencies, device)
        here = there if plan.shared else back.responses(points, plan.frequencies, device)
        total += outward.beamed(there) @ back.beamed(here).transpose(0, 2, 1)
    echoes: Complexes = device.xp.ascontiguousarray(np.transpose(total, (1, 2, 0)))
    echoes *= device.put(plan.window)
    return echoes


def _expand(block: Block, plan: CellPlan, echoes: Complexes) -> None:
    outward, back = plan.legs
    rows = _to_channels(outward, echoes.reshape(len(echoes), -1), block.transmits).reshape(-1, *echoes.shape[1:])
    if outward.shifts is not None:
        rows *= outward.shifts[block.transmits, None]
    pairs = _to_channels(back, rows, block.receivers)
    if back.shifts is not None:
        pairs *= back.shifts[block.receivers]
    starts = outward.starts[block.transmits, None] + back.starts[block.receivers]
    device = device_of(pairs)
    loops("simfw.acoustics", device).add_short_traces(block.signals, device.fft.ifft(pairs, overwrite_x=True), starts)


def _to_channels(leg: Leg, values: Complexes, channels: slice) -> Complexes:
    """Along the last axis but one, from virtual to real elements. Only this block reads those channels."""
    if leg.shifts is None or leg.virtual.interpolation is None:
        return values[..., channels, :]
    return (leg.virtual.interpolation[channels] @ values.view(np.float32)).view(np.complex64)
