"""An acoustic problem, and its two solutions: the echoes of many scatterers summed, or each point's own."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import fft

from simfw.acoustics.band import choose_band, edges
from simfw.acoustics.boxes import distance_ranges
from simfw.acoustics.budget import Budget
from simfw.acoustics.cells import Cell, total_cost
from simfw.acoustics.echoes import gather_echoes, point_signals, scatterer_runs
from simfw.acoustics.plan import Plan, Strategy
from simfw.acoustics.record import Record, TimeAxis
from simfw.acoustics.response import LENGTH_UNIT
from simfw.acoustics.side import Side
from simfw.acoustics.traces import spectra, write_channels, write_fired
from simfw.acquisition.medium import Propagation
from simfw.acquisition.pulses import Signal
from simfw.compute.devices import device_of
from simfw.compute.phasors import phasor
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, Floats

_MANY_SCATTERERS = 200
_PAIRS_BYTES = 1.5e9  # the most that is spent on all pairs of elements, for a sequence that does not ask for them


@dataclass(frozen=True)
class Problem:
    """A signal that leaves one side and, if there is a second, returns to that. Results are SI times ``scale``."""

    signal: Signal
    sides: tuple[Side, ...]
    propagation: Propagation
    tolerance_db: float
    scale: float
    strategy: Strategy = "virtual"

    def time_axis(self, box: Floats, sampling_frequency: float) -> TimeAxis:
        """Holds every echo from within the box whole."""
        start, end = self.signal.support
        if self.propagation.is_lossy:
            farthest = sum(distance_ranges(box, side.boxes)[1].max() for side in self.sides)
            early, late = self._dispersed_support(farthest)
            start, end = min(start, early), max(end, late)
        first, last = np.sum([side.arrivals(box, self.propagation.sound_speed) for side in self.sides], axis=0)
        return TimeAxis.covering(first + start, last + end, sampling_frequency)

    def echo_bytes(self, axis: TimeAxis) -> float:
        """The memory that ``echoes`` needs beside its result."""
        channels = math.prod(side.channels for side in self.sides)
        pairs = min(math.prod(len(side.elements) for side in self.sides), channels * 1e3)
        trace = 4 * axis.size / axis.sampling_frequency * self.signal.sampling_frequency
        return channels * trace + min(pairs * trace, _PAIRS_BYTES) * (self.sides[0].firing is not None)

    def echoes(self, out: Floats, axis: TimeAxis, positions: Floats, amplitudes: Floats) -> None:
        """Fill ``out``, (transmit channel, receive channel, time) and zero at first, on the device where it lies."""
        if not (audible := amplitudes != 0).all():
            positions, amplitudes = positions[audible], amplitudes[audible]
        if not (audible.any() and all(len(side.elements) for side in self.sides)):
            return
        largest = float(np.abs(amplitudes).max())
        amplitudes = amplitudes / largest
        # Errors are bounded for each scatterer and pair of elements. Where those echoes cancel, in a lattice or
        # beside a beam, their errors need not. Among many scatterers most are far below the bound.
        many = (amplitudes @ amplitudes) ** 2 > _MANY_SCATTERERS * np.sum(amplitudes**4)
        beamed = any(side.firing is not None for side in self.sides)
        tolerance_db = self.tolerance_db - (6 if beamed and not many else 0)
        cancelled_db = self._fill(out, self.plan(axis, positions, tolerance_db), positions, amplitudes, largest)
        if cancelled_db > (8 if many else 3):
            plan = self.plan(axis, positions, tolerance_db - cancelled_db)
            self._fill(out, plan, positions, amplitudes, largest)

    def fields(self, out: Floats, axis: TimeAxis, positions: Floats) -> None:
        """Fill ``out``, (beam, point, time). All sides must have the same number of beams."""
        if not all(len(side.elements) for side in self.sides):
            return
        cancelled_db = self._fill_points(out, self.plan(axis, positions, self.tolerance_db - 6), positions)
        if cancelled_db > 3:
            tighter_db = self.tolerance_db - 6 - cancelled_db
            self._fill_points(out, self.plan(axis, positions, tighter_db), positions)

    @cached_property
    def _drive(self) -> Floats | float:
        """The mean energy of the elements' own waveforms, at the frequencies of the signal's energy spectrum."""
        firing = self.sides[0].firing
        if firing is None or firing.waveforms is None:
            return 1.0
        rows = np.unique(firing.waveforms.reshape(-1, firing.waveforms.shape[-1]), axis=0)
        length = fft.next_fast_len(8 * rows.shape[1])
        energy = sum(np.abs(fft.rfft(row, length)) ** 2 for row in rows[rows.any(axis=1)]) / len(rows)
        known = fft.rfftfreq(length, 1 / firing.sampling_frequency)
        return np.interp(self.signal.energy_spectrum()[0], known, energy, right=0)

    def _dispersed_support(self, path: float) -> tuple[float, float]:
        """All but 1e-9 of the signal's energy after a path through the medium."""
        start, end = self.signal.support
        top = self.signal.energy_spectrum()[0][-1]
        period = 2 * (end - start) + 500 / top
        frequencies = np.arange(0, top, 1 / period)
        first = (start + end - period) / 2
        spectrum = self.signal.spectrum(frequencies) * np.exp(
            (2j * np.pi * first * frequencies) - self.propagation.gamma(frequencies) * path
        )
        # The cut at the top is below the threshold, and loss only lowers it.
        energy = fft.irfft(spectrum, 4 * len(frequencies)) ** 2
        return edges(first + period * np.arange(len(energy)) / len(energy), energy / energy.sum(), 1e-9)

    def plan(self, axis: TimeAxis, positions: Floats, tolerance_db: float) -> Plan:
        frequencies, energy = self.signal.energy_spectrum()
        spectrum = frequencies, energy * self._drive / np.sum(energy * self._drive)
        budget = Budget.of(tolerance_db)
        band = choose_band(self.sides, spectrum, positions, self.propagation, budget)
        return Plan(self.sides, spectrum, self.propagation, budget, band, Record.holding(axis, band), self.strategy)

    def _response(self, plan: Plan, gain: float) -> tuple[Complexes, float]:
        """P/W on the record's bins, and the energy in the traces of an echo whose H is 1."""
        record, band = plan.record, plan.band
        frequencies = record.frequencies
        kept = (
            (frequencies >= 0) & (frequencies > band.low - record.spacing) & (frequencies < band.high + record.spacing)
        )
        frequencies = frequencies[kept]
        pulse = self.signal.spectrum(frequencies) * (
            record.spacing * self.scale * LENGTH_UNIT ** len(self.sides) * gain
        )
        pulse[frequencies == 0] /= 2  # the negative frequencies bring the other half
        response = np.zeros(record.bins, np.complex64)
        response[kept] = pulse * phasor(frequencies * record.axis.times[0]) / band.window(frequencies)
        drive = np.sum(self.signal.energy_spectrum()[1] * self._drive)
        return response, float(2 * record.period_samples * np.sum(np.abs(pulse) ** 2) * drive)

    def _fill(self, out: Floats, plan: Plan, positions: Floats, amplitudes: Floats, gain: float) -> float:
        """Returns by how many dB the traces fall short of their echoes' summed energy."""
        transmit = plan.sides[0]
        chosen, cells = cheaper_order(plan, positions)
        blocks, separate = gather_echoes(chosen, cells, positions, amplitudes, device_of(out))
        response, unit_energy = self._response(plan, gain)
        if chosen.sides[0].firing is None and transmit.firing is not None:
            write_fired(out, plan.record, blocks, response, transmit.firing)
            separate *= transmit.power.mean()
        else:
            write_channels(out, plan.record, blocks, response)
        return _shortfall_db(out, separate * unit_energy)

    def _fill_points(self, out: Floats, plan: Plan, positions: Floats) -> float:
        response, unit_energy = self._response(plan, 1.0)

        def solve(cell: Cell) -> float:
            cell_plan = plan.for_cell(cell, positions[cell.members])
            for some in scatterer_runs(cell_plan, len(cell.members)):
                signals = point_signals(cell_plan, positions[cell.members[some]], plan.record.bins)
                out[:, cell.members[some]] = plan.record.traces(spectra(signals, response))
            # Of all the pairs of beams, only those of equal number are formed.
            return cell_plan.echo_energy * len(cell.members) / (len(out) if len(plan.sides) == 2 else 1)

        return _shortfall_db(out, sum(thread_map(solve, plan.cells(positions))) * unit_energy)


def cheaper_order(plan: Plan, positions: Floats) -> tuple[Plan, list[Cell]]:
    """Few transmits are formed before the product. Many are formed after it, from all pairs of elements."""
    transmit, receive = plan.sides
    cells = plan.cells(positions)
    pair_values = len(transmit.elements) * receive.channels * plan.record.bins
    if transmit.firing is None or transmit.channels <= 2 or 8 * pair_values > _PAIRS_BYTES:
        return plan, cells
    by_element = plan._replace(sides=(replace(transmit, firing=None), receive))
    other_cells = by_element.cells(positions)
    mixing_cost = pair_values * (8 + 0.12 * transmit.channels)
    return (by_element, other_cells) if total_cost(other_cells) + mixing_cost < total_cost(cells) else (plan, cells)


def _shortfall_db(traces: Floats, expected_energy: float) -> float:
    if not 1e-70 < expected_energy < 1e70:
        return 0.0
    unit = np.float32(expected_energy**-0.5)  # in which the squares fit float32

    def share_of(rows: Floats) -> float:
        scaled = (rows * unit).ravel()
        return float(scaled @ scaled)

    device = device_of(traces)
    parts = pieces(len(traces), device.at_once(1, traces[0].nbytes))
    share = sum(device.map(share_of, (traces[some] for some in parts)))
    return -10 * math.log10(share) if share > 0 else 0.0
