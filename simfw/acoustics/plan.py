"""The plan for a whole scene, and for each of its cells."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import fft

from simfw.acoustics.band import Band
from simfw.acoustics.boxes import distance_ranges
from simfw.acoustics.budget import Budget
from simfw.acoustics.cells import Cell, divide
from simfw.acoustics.costs import CostModel, SideModel
from simfw.acoustics.rays import Frequencies
from simfw.acoustics.record import Record
from simfw.acoustics.response import Orders, Points, element_responses
from simfw.acoustics.side import Side
from simfw.acoustics.trials import Trial, ample_orders, lowest_orders, representatives
from simfw.acoustics.views import Approximation, Bulk, approximate
from simfw.acoustics.virtual_elements import VirtualElements
from simfw.acquisition.medium import Propagation
from simfw.compute.devices import CPU, Device
from simfw.compute.phasors import phase_ramps
from simfw.parameters import Complexes, Floats, Integers

Strategy = Literal["direct", "cells", "virtual"]
"""How far a plan may go: one product per frequency, cells as well, or virtual elements as well."""

_WIDEST_IN_WAVELENGTHS = 300  # beyond this, float32 phases within a cell near the tightest tolerance
_WIDEST_IN_NEPERS = 8
_TRIAL_SAMPLES_PER_RANK = 8


class Leg(NamedTuple):
    """One side's part in a cell: how to compute H, and how it becomes the side's channels."""

    bulk: Bulk
    orders: Orders
    virtual: VirtualElements
    starts: Integers  # per channel: a short trace starts at the sum of its channels' starts, in record samples
    beams: Complexes | None  # (frequency, channel, virtual element), applied before the product; or else
    shifts: Complexes | None  # (channel, frequency), applied after it

    def responses(self, points: Points, frequencies: Frequencies, device: Device = CPU) -> Complexes:
        chosen, ghosts = self.virtual.chosen, self.virtual.ghosts
        if ghosts is not None:
            return element_responses(ghosts, self.orders, chosen, points, frequencies, device=device)
        return self.bulk.responses(self.orders, chosen, points, frequencies, device)

    def on(self, device: Device) -> "Leg":
        """With its matrices there."""

        def there(matrix: Any) -> Any:
            return None if matrix is None else device.put(matrix)

        virtual = self.virtual._replace(interpolation=there(self.virtual.interpolation))
        return self._replace(beams=there(self.beams), shifts=there(self.shifts), virtual=virtual)

    def beamed(self, responses: Complexes) -> Complexes:
        return responses if self.beams is None else self.beams @ responses


class CellPlan(NamedTuple):
    reference: Floats
    frequencies: Frequencies
    legs: list[Leg]
    shared: bool  # both legs have the same H
    window: Floats
    echo_energy: float  # of a typical scatterer of unit amplitude, if no two elements' echoes met


class Plan(NamedTuple):
    """What all cells of one simulation share."""

    sides: tuple[Side, ...]
    spectrum: tuple[Floats, Floats]
    propagation: Propagation
    budget: Budget
    band: Band
    record: Record
    strategy: Strategy

    @property
    def sides_alike(self) -> bool:
        return len(self.sides) == 2 and self.sides[0].has_elements_of(self.sides[1])

    def cells(self, positions: Floats) -> list[Cell]:
        speed, window = self.propagation.sound_speed, self.band.window
        wavenumber = self.band.high / speed

        def side_model(side: Side) -> SideModel:
            typical = ample_orders(side, positions[:: max(len(positions) // 8, 1)].copy(), wavenumber)
            nodes = math.prod(typical) / 5 * len(side.surface.instances[0]) / len(side.surface)
            nodes /= 1 if positions[:, 1].any() or side.centers[:, 1].any() else 2
            return SideModel.of(side, speed, (0.25 + 0.028 * nodes) * (2.5 if self.propagation.is_lossy else 1))

        model = CostModel(
            (side_model(self.sides[0]), side_model(self.sides[-1])),
            shared=self.sides_alike or len(self.sides) == 1,
            wavenumber=wavenumber,
            samples_per_metre=self.record.rate / speed,
            margin_samples=(window.before + window.after) * self.record.rate + 2,
            virtual_elements=self.strategy == "virtual",
        )
        strongest_loss = np.abs(self.propagation.gamma(np.array([0, window.high])).real).max()
        widest = min(_WIDEST_IN_WAVELENGTHS / wavenumber, _WIDEST_IN_NEPERS / (strongest_loss + 1e-9))
        return divide(positions, model, widest, few_as_possible=self.strategy == "direct")

    def for_cell(self, cell: Cell, positions: Floats) -> CellPlan:
        speed, window, rate = self.propagation.sound_speed, self.band.window, self.record.rate
        bulks = [Bulk.of(side, cell.box, speed) for side in self.sides]
        shared = self.sides_alike and not any(bulk.delays_vary for bulk in bulks)
        trial, delivered = self._trial(cell, positions)
        found: list[Approximation] = []
        for bulk, rank in zip(bulks, cell.ranks, strict=False):
            if found and self.sides_alike:
                orders = found[0].orders
            else:
                ample = ample_orders(bulk.side, trial.points.positions, self.band.high / speed)
                orders = lowest_orders(bulk.side, trial, ample, self.budget.quadrature)
            try_virtual = rank < len(bulk.distances)
            found.append(found[0] if found and shared else approximate(bulk, trial, orders, self.budget, try_virtual))

        spans = [self._span(bulk) for bulk in bulks]
        duration = sum(float((last - first).max()) for first, last in spans) + window.before + window.after
        size = fft.next_fast_len(math.ceil(duration * rate + 1))
        frequencies = Frequencies.of(self.record.lowest, rate / size, size, self.propagation, self.budget.precision)
        # The short trace is centred on the echo; each leg moves it by its share.
        lead = ((size - 1) / rate + window.before - window.after) / (2 * len(bulks))
        legs = [
            self._leg(bulk, approximation, np.rint(((first + last) / 2 - lead) * rate).astype(np.int64), frequencies)
            for bulk, approximation, (first, last) in zip(bulks, found, spans, strict=True)
        ]
        energies = [
            _channel_energy(bulk, it.trial_responses, trial.frequencies) for bulk, it in zip(bulks, found, strict=True)
        ]
        energy = float((delivered @ np.prod(energies, axis=0)).mean())
        return CellPlan(
            trial.points.reference, frequencies, legs, shared, window(frequencies.values).astype(np.float32), energy
        )

    def _trial(self, cell: Cell, positions: Floats) -> tuple[Trial, Floats]:
        """The trial, and the share of the pulse's energy around each of its frequencies."""
        nearest = [distance_ranges(cell.box, side.boxes)[0].min() for side in self.sides]
        tried = zip(cell.ranks, self.sides, strict=False)
        rank = max((math.isqrt(r) if side.lattice else r for r, side in tried if r < len(side.elements)), default=0)
        # Seen from nearby, a cell's scatterers differ more, and the outermost no longer vouch for the rest.
        nearby = math.dist(*cell.box) > 0.6 * min(nearest)
        count = 128 if nearby or rank > 100 else 64 if rank > 32 or len(positions) <= 64 else 32
        few = representatives(positions, count)
        size = min(max(8, math.ceil(_TRIAL_SAMPLES_PER_RANK * max(rank, 40) / len(few))), 64)
        edges, step = np.linspace(self.band.low, self.band.high, size + 1, retstep=True)
        fine, energy = self.spectrum

        def between_edges(values: Floats) -> Floats:
            # Summed from the top, so that the faint upper tail, where the errors are, keeps its precision.
            return -np.diff(np.interp(edges, fine, np.cumsum(values[::-1])[::-1]))

        arriving = delivered = between_edges(energy)
        if self.propagation.is_lossy:
            loss = self.propagation.gamma(fine).real * sum(nearest)
            arriving = between_edges(energy * np.exp(-2 * (loss - loss.min())))
        frequencies = Frequencies.of(edges[0] + step / 2, step, size, self.propagation, self.budget.precision)
        return Trial(Points.around(cell.box.mean(axis=0), few), frequencies, arriving, self.sides_alike), delivered

    def _span(self, bulk: Bulk) -> tuple[Floats, Floats]:
        """When each of a side's channels can first and last hear the cell."""
        first, last = (bulk.distances / self.propagation.sound_speed + bulk.delays + end for end in bulk.spread)
        return (first, last) if bulk.side.firing is None else bulk.side.firing.span(first, last)

    def _leg(self, bulk: Bulk, found: Approximation, starts: Integers, frequencies: Frequencies) -> Leg:
        firing, origins = bulk.side.firing, starts / self.record.rate
        delays = bulk.distances / self.propagation.sound_speed + bulk.delays
        if firing is not None:
            delays, origins = delays + firing.delays, origins[:, None]
        # A short trace counts time from its own start, but the record's mixing frequency does not.
        shifts = phase_ramps(-delays * frequencies.first, (origins - delays) * frequencies.step, frequencies.size)
        shifts *= bulk.losses(frequencies)
        if firing is None:
            return Leg(bulk, found.orders, found.virtual, starts, None, shifts)
        shifts *= firing.gains(frequencies.values)
        if (interpolation := found.virtual.interpolation) is not None:
            shifts = (interpolation.T @ shifts.view(np.float32)).view(np.complex64)
        return Leg(bulk, found.orders, found.virtual, starts, np.ascontiguousarray(shifts.transpose(2, 0, 1)), None)


def _channel_energy(bulk: Bulk, responses: Complexes, frequencies: Frequencies) -> Floats:
    """(frequency, scatterer)."""
    gains = (np.abs(bulk.losses(frequencies)).astype(float) ** 2).T * bulk.side.power
    return np.asarray((gains[:, None] @ (responses.real**2 + responses.imag**2))[:, 0])
