"""The echoes of one cell, for all pairs of elements: S(f) = Hᵀ diag(a) H."""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy import fft

from simfw.acoustics.band import Band
from simfw.acoustics.boxes import bounding_box, distance_ranges
from simfw.acoustics.budget import Budget
from simfw.acoustics.cells import Cell, CostModel, divide, path_spread
from simfw.acoustics.record import Record
from simfw.acoustics.response import Orders, Points, Wavenumbers, element_responses
from simfw.acoustics.trials import Trial, ample_orders, lowest_orders, representatives
from simfw.acoustics.virtual_elements import VirtualElements, choose_virtual_elements, every_element
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse
from simfw.compute.jit import kernel
from simfw.compute.phasors import phasor
from simfw.compute.threads import pieces
from simfw.parameters import Complexes, Floats, Integers

Strategy = Literal["direct", "cells", "virtual"]
"""How far a plan may go: one product per frequency, cells as well, or virtual elements as well."""

_SCATTERERS_AT_ONCE = 144  # H stays in the cache, and its rows are no power of two apart
_TRIAL_SAMPLES_PER_RANK = 8


class Setup(NamedTuple):
    """What all cells of one simulation share."""

    probe: LinearArray
    pulse: Pulse
    sound_speed: float
    budget: Budget
    band: Band
    record: Record
    strategy: Strategy

    def cells(self, positions: Floats) -> list[Cell]:
        model = CostModel(
            self.probe.centers,
            self.probe.element_boxes,
            wavenumber=self.band.high / self.sound_speed,
            samples_per_metre=self.record.rate / self.sound_speed,
            margin_samples=2 * self.band.window.margin * self.record.rate + 2,
            virtual_elements=self.strategy == "virtual",
        )
        return divide(positions, model, few_as_possible=self.strategy == "direct")

    def trial(self, reference: Floats, positions: Floats, samples: int) -> Trial:
        """A trial on ``positions``, with enough frequencies to make ``samples`` in all."""
        count = min(max(8, math.ceil(samples / len(positions))), 64)
        edges, step = np.linspace(self.band.low, self.band.high, count + 1, retstep=True)
        frequencies, energy = self.pulse.energy_spectrum()
        # Summed from the top, so that the faint upper tail, where the errors are, keeps its precision.
        above = np.interp(edges, frequencies, np.cumsum(energy[::-1])[::-1])
        wavenumbers = Wavenumbers((edges[0] + step / 2) / self.sound_speed, step / self.sound_speed, count)
        return Trial(self.probe, Points.around(reference, positions), wavenumbers, -np.diff(above))


class CellPlan(NamedTuple):
    reference: Floats
    orders: Orders
    virtual: VirtualElements
    wavenumbers: Wavenumbers
    starts: Integers  # per element: a pair's short trace starts at the sum of its two, in record samples
    shifts: Complexes  # (element, frequency): the rest of the bulk delay, and half of the window
    echo_energy: float  # of a typical scatterer of unit amplitude, over all pairs, under a pulse of unit energy


def plan_cell(setup: Setup, positions: Floats, expected_rank: int) -> CellPlan:
    probe, record, window = setup.probe, setup.record, setup.band.window
    centers, box = probe.centers, bounding_box(positions)
    reference = box.mean(axis=0)

    # Seen from nearby, a cell's scatterers differ more, and the outermost no longer vouch for the rest.
    nearby = math.dist(*box) > 0.6 * distance_ranges(box, probe.element_boxes)[0].min()
    few = representatives(positions, 128 if nearby else 64 if expected_rank > 32 or len(positions) <= 64 else 32)
    trial = setup.trial(reference, few, _TRIAL_SAMPLES_PER_RANK * max(expected_rank, 40))
    ample = ample_orders(probe, few, setup.band.high / setup.sound_speed)
    orders = lowest_orders(trial, ample, setup.budget.quadrature)
    responses = trial.responses(orders, centers)
    weights, echo_energies = trial.weigh(responses)
    if setup.strategy == "virtual":
        virtual = choose_virtual_elements(responses, weights, setup.budget.interpolation)
    else:
        virtual = every_element(len(centers))

    least, most = (path / setup.sound_speed for path in path_spread(box, centers, probe.element_boxes))
    size = fft.next_fast_len(math.ceil(2 * (most - least + window.margin) * record.rate + 1))
    step = record.rate / size
    frequencies = record.lowest + step * np.arange(size)
    bulk = np.linalg.norm(reference - centers, axis=1) / setup.sound_speed
    starts = np.rint((bulk + (least + most) / 2) * record.rate - (size - 1) / 4).astype(np.int64)
    # The second term moves the short trace to its own start; it spares the mixing frequency.
    turns = np.outer(starts / record.rate, frequencies - record.lowest) - np.outer(bulk, frequencies)
    shifts = phasor(turns) * np.sqrt(window(frequencies)).astype(np.float32)
    wavenumbers = Wavenumbers(record.lowest / setup.sound_speed, step / setup.sound_speed, size)
    return CellPlan(reference, orders, virtual, wavenumbers, starts, shifts, float(echo_energies.mean()))


def virtual_echoes(probe: LinearArray, plan: CellPlan, positions: Floats, amplitudes: Floats) -> Complexes:
    """Hᵀ diag(a) H between the virtual elements, as (virtual, virtual, frequency)."""
    centers = probe.centers[plan.virtual.chosen]
    # With √a in H the product is a symmetric rank-k update, which BLAS does in half the time.
    roots = np.sqrt(amplitudes.astype(np.complex64))
    total = np.zeros((plan.wavenumbers.size, len(centers), len(centers)), np.complex64)
    for some in pieces(len(positions), _SCATTERERS_AT_ONCE):
        points = Points.around(plan.reference, positions[some], roots[some])
        responses = element_responses(probe, plan.orders, centers, points, plan.wavenumbers)[:, :, : points.size]
        total += responses @ responses.transpose(0, 2, 1)
    return np.ascontiguousarray(total.transpose(1, 2, 0))


def add_echoes(signals: Complexes, plan: CellPlan, echoes: Complexes, transmits: slice) -> None:
    """Add a cell to ``signals``, (transmit, receive, sample), whose receivers start at the first transmitter."""
    receivers = slice(transmits.start, None)
    if (interpolation := plan.virtual.interpolation) is None:
        pairs = echoes[transmits, receivers] * plan.shifts[transmits, None]
    else:
        rank = len(echoes)
        rows: Complexes = (interpolation[transmits] @ echoes.reshape(rank, -1).view(np.float32)).view(np.complex64)
        rows = rows.reshape(-1, *echoes.shape[1:]) * plan.shifts[transmits, None]
        pairs = (interpolation[receivers] @ rows.view(np.float32)).view(np.complex64)
    pairs *= plan.shifts[receivers]
    _add_at(signals, fft.ifft(pairs, overwrite_x=True), plan.starts[transmits], plan.starts[receivers])


@kernel
def _add_at(signals: Complexes, short: Complexes, transmit_starts: Integers, receive_starts: Integers) -> None:
    """Add each short trace at its start, wrapping around the period."""
    period, size = signals.shape[2], short.shape[2]
    for t in range(short.shape[0]):
        for r in range(short.shape[1]):
            done, at = 0, (transmit_starts[t] + receive_starts[r]) % period
            while done < size:
                count = min(size - done, period - at)
                target, source = signals[t, r, at : at + count], short[t, r, done : done + count]
                for k in range(count):
                    target[k] += source[k]
                done, at = done + count, 0
