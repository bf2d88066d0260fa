"""All cells' echoes for all pairs of elements, and the sequences that are made from them.

Reciprocity halves the work: each block of transmitters meets only the receivers from its first on.
Threads take whole blocks and add the cells in one order, so the result is the same on any core count.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.acoustics.cells import Cell
from simfw.acoustics.echoes import CellPlan, Setup, add_echoes, plan_cell, virtual_echoes
from simfw.acoustics.record import Record
from simfw.acquisition.sequences import Firing
from simfw.compute.phasors import phasor
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, Floats

_TRANSMITS_AT_ONCE = 16
_CELLS_AT_ONCE = 64


class Block(NamedTuple):
    transmits: slice
    signals: Complexes  # (transmit, receive from transmits.start on, record sample)

    def spectra(self, response: Complexes) -> Complexes:
        """The signals' spectra times ``response``, in their place."""
        spectra = fft.fft(self.signals, overwrite_x=True)
        spectra *= response
        return spectra


def pair_signals(setup: Setup, positions: Floats, amplitudes: Floats) -> tuple[list[Block], float]:
    """The blocks, and the energy that they would hold under a pulse of unit energy if no echoes met."""
    elements = setup.probe.elements
    blocks = [
        Block(rows, np.zeros((rows.stop - rows.start, elements - rows.start, setup.record.bins), np.complex64))
        for rows in pieces(elements, _TRANSMITS_AT_ONCE)
    ]

    def solve(cell: Cell) -> tuple[CellPlan, Complexes, float]:
        where, strengths = positions[cell.members], amplitudes[cell.members]
        plan = plan_cell(setup, where, cell.rank)
        return (
            plan,
            virtual_echoes(setup.probe, plan, where, strengths),
            plan.echo_energy * float(strengths @ strengths),
        )

    def gather(cells: list[Cell]) -> float:
        solved = thread_map(solve, cells)

        def add_all(block: Block) -> None:
            for plan, echoes, _ in solved:
                add_echoes(block.signals, plan, echoes, block.transmits)

        thread_map(add_all, blocks)
        return sum(energy for _, _, energy in solved)

    cells = setup.cells(positions)
    return blocks, sum(gather(cells[some]) for some in pieces(len(cells), _CELLS_AT_ONCE))


def write_pairs(traces: Floats, record: Record, blocks: list[Block], response: Complexes) -> None:
    """The synthetic aperture: each pair's trace, and its reciprocal."""

    def write(block: Block) -> None:
        for row, spectra in enumerate(block.spectra(response)):
            element = block.transmits.start + row
            traces[element, element:] = traces[element:, element] = record.traces(spectra[row:])

    thread_map(write, blocks)


def write_transmits(traces: Floats, record: Record, blocks: list[Block], response: Complexes, firing: Firing) -> None:
    """Any other sequence: Σ weight · exp(−2πi f delay) · S over the transmitting elements."""
    spectra = thread_map(lambda block: block.spectra(response), blocks)
    transmits, elements = firing.weights.shape
    mixed = np.zeros((record.bins, transmits, elements), np.complex64)

    def mix(bins: slice) -> None:
        drive = phasor(-record.frequencies[bins, None, None] * firing.delays) * firing.weights.astype(np.float32)
        for (rows, _), block in zip(blocks, spectra, strict=True):
            matrix = np.ascontiguousarray(block[:, :, bins].transpose(2, 0, 1))
            mixed[bins, :, rows.start :] += drive[:, :, rows] @ matrix
            reciprocal = matrix[:, :, rows.stop - rows.start :].transpose(0, 2, 1)
            mixed[bins, :, rows] += drive[:, :, rows.stop :] @ reciprocal

    def write(transmit: int) -> None:
        traces[transmit] = record.traces(mixed[:, transmit].T)

    thread_map(mix, pieces(record.bins, 32))
    thread_map(write, range(transmits))
