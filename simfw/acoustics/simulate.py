"""From scatterers to channel data."""

import math

import numpy as np
import xarray as xr
from pydantic import Field

from simfw.acoustics.band import choose_band
from simfw.acoustics.boxes import bounding_box, distance_ranges
from simfw.acoustics.budget import Budget
from simfw.acoustics.echoes import Setup, Strategy
from simfw.acoustics.pairs import pair_signals, write_pairs, write_transmits
from simfw.acoustics.record import Record, TimeAxis
from simfw.acoustics.response import LENGTH_UNIT
from simfw.acquisition.channel_data import Geometry
from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.acquisition.sequences import Firing, Sequence
from simfw.compute.memory import require_memory
from simfw.compute.phasors import phasor
from simfw.compute.threads import thread_map
from simfw.parameters import Floats, InputError, Parameters, SamplingFrequency, ToleranceDb

SIMULATOR_VERSION = 1
"""Part of the digest of stored channel data. Raise it with any change that alters what is simulated."""

AMPLITUDE_SCALE = 1e24
"""Native RF over the same expression in SI units: times count in microseconds and lengths in micrometres."""

NEAREST = 50e-6
"""Scatterers keep this far from the face, where the Rayleigh integrand has its pole."""

_FLOOR_DB = -90.0  # float32


class Simulation(Parameters):
    """All that determines channel data, apart from the scatterers."""

    pulse: Pulse
    sequence: Sequence
    medium: Medium = TISSUE
    tolerance_db: ToleranceDb = -50.0
    sampling_frequency: SamplingFrequency | None = None
    strategy: Strategy = Field("virtual", repr=False)

    @property
    def probe(self) -> LinearArray:
        return self.sequence.probe

    def geometry(self, box: Floats) -> Geometry:
        """The coordinates of the data from scatterers in ``box``, (2, 3). Raises if they cannot be simulated."""
        return Geometry(
            self.probe.centers,
            self.sequence.scheme.wavefronts(self.probe, self.medium),
            self._time_axis(box).times,
            self.medium.sound_speed,
            self.pulse.center_frequency,
        )

    def run(self, scatterers: Scatterers) -> xr.DataArray:
        positions, amplitudes = scatterers.positions, scatterers.amplitudes
        if len(scatterers) == 0:
            raise InputError("scatterers: there are none")
        require_clearance(self.probe, positions, "scatterers")
        box = bounding_box(positions)
        geometry = self.geometry(box)
        traces = np.zeros(geometry.shape, np.float32)
        if not (audible := amplitudes != 0).all():
            positions, amplitudes = positions[audible], amplitudes[audible]
        if audible.any():
            axis = self._time_axis(box)
            cancelled_db = self._fill(traces, axis, positions, amplitudes, self.tolerance_db)
            # Errors are bounded per scatterer. Where echoes cancel, as in a lattice, errors need not.
            if cancelled_db > 3:
                self._fill(traces, axis, positions, amplitudes, max(self.tolerance_db - cancelled_db, _FLOOR_DB))
        return geometry.label(traces)

    def _firing(self) -> Firing | None:
        return self.sequence.scheme.firing(self.probe, self.medium)

    def _time_axis(self, box: Floats) -> TimeAxis:
        rate = self.sampling_frequency or self.pulse.sampling_frequency
        if (aliased := self.pulse.energy_above(rate / 2)) > 0.01:
            raise InputError(
                f"sampling_frequency: {rate:g} Hz aliases {aliased:.0%} of the pulse's energy; "
                f"the default is {self.pulse.sampling_frequency:g} Hz"
            )
        near, far = distance_ranges(box, self.probe.element_boxes) / self.medium.sound_speed
        firing = self._firing()
        delays = np.zeros((self.probe.elements, 1)) if firing is None else firing.delays
        before, after = self.pulse.support
        axis = TimeAxis.covering(
            (near + delays).min() + near.min() + before, (far + delays).max() + far.max() + after, rate
        )
        transmits, elements = len(delays), self.probe.elements
        pair_samples = axis.size / rate * self.pulse.sampling_frequency / 2
        require_memory(
            4 * transmits * elements * axis.size + 5 * elements**2 * pair_samples,
            f"simulate: {transmits} transmits × {elements} elements × {axis.size:,} samples",
        )
        return axis

    def _fill(
        self, traces: Floats, axis: TimeAxis, positions: Floats, amplitudes: Floats, tolerance_db: float
    ) -> float:
        """Simulate into ``traces``. Returns by how many dB they fall short of their echoes' summed energy."""
        speed, budget = self.medium.sound_speed, Budget.of(tolerance_db)
        band = choose_band(self.probe, self.pulse, positions, speed, budget)
        record = Record.holding(axis, band)
        setup = Setup(self.probe, self.pulse, speed, budget, band, record, self.strategy)
        largest = np.abs(amplitudes).max()
        blocks, separate_energy = pair_signals(setup, positions, amplitudes / largest)

        frequencies = record.frequencies
        pulse = self.pulse.spectrum(frequencies) * record.spacing * AMPLITUDE_SCALE * LENGTH_UNIT**2 * largest
        pulse[frequencies == 0] /= 2  # the negative frequencies bring the other half
        kept = (frequencies > band.low - record.spacing) & (frequencies < band.high + record.spacing)
        kept &= frequencies >= 0
        finish = np.zeros(record.bins, np.complex64)
        finish[kept] = (pulse * phasor(frequencies * axis.times[0]))[kept] / band.window(frequencies[kept])

        if (firing := self._firing()) is None:
            write_pairs(traces, record, blocks, finish)
        else:
            write_transmits(traces, record, blocks, finish, firing)
            separate_energy *= float(np.sum(firing.weights**2)) / self.probe.elements
        separate_energy *= 2 * record.period_samples * np.sum(np.abs(pulse[kept]) ** 2)
        energy = sum(thread_map(lambda rows: float(np.einsum("ij,ij", rows, rows, dtype=float)), traces))
        return 10 * math.log10(separate_energy / energy) if energy > 0 else math.inf


def simulate(
    probe: LinearArray,
    pulse: Pulse,
    sequence: Sequence,
    scatterers: Scatterers,
    *,
    medium: Medium = TISSUE,
    tolerance_db: float = -50.0,
    sampling_frequency: float | None = None,
) -> xr.DataArray:
    """Real RF channel data, (transmit, receive, time), with its geometry as coordinates.

    ``tolerance_db``, from −20 to −70, bounds the relative L2 error of the whole record against the
    Rayleigh integral over the ideal surface. ``time`` counts from firing and holds every echo whole.
    ``sampling_frequency`` defaults to that of the pulse, usually four times its centre frequency.
    """
    if sequence.probe != probe:
        raise InputError("sequence: it was made for another probe")
    simulation = Simulation(
        pulse=pulse, sequence=sequence, medium=medium, tolerance_db=tolerance_db, sampling_frequency=sampling_frequency
    )
    return simulation.run(scatterers)


def require_clearance(probe: LinearArray, positions: Floats, setting: str) -> None:
    clearance = probe.clearance(positions)
    if clearance.min() < NEAREST:
        x, y, z = positions[clearance.argmin()]
        raise InputError(f"{setting}: ({x:g}, {y:g}, {z:g}) m is behind the probe's face or within {NEAREST:g} m of it")
