"""From scatterers to channel data."""

import math
from collections.abc import Iterable

import numpy as np
import xarray as xr
from pydantic import Field

from simfw.acoustics.boxes import bounding_box
from simfw.acoustics.plan import Strategy
from simfw.acoustics.problem import Problem
from simfw.acoustics.record import TimeAxis
from simfw.acoustics.side import Side
from simfw.acquisition.channel_data import Geometry
from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import AnyProbe, Probe
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.acquisition.sequences import Sequence
from simfw.compute.devices import CPU, choose_device
from simfw.compute.memory import require_memory
from simfw.parameters import DeviceName, Floats, InputError, Parameters, SamplingFrequency, ToleranceDb

SIMULATOR_VERSION = 1
"""Part of the digest of stored channel data. Raise it with any change that alters what is simulated."""

AMPLITUDE_SCALE = 1e12
"""Native values over SI ones, for each way: times count in microseconds and lengths in micrometres."""


class Simulation(Parameters):
    """All that determines channel data, apart from the scatterers. The sequence's probe also receives by default."""

    pulse: Pulse
    sequence: Sequence
    receive: AnyProbe | None = None
    medium: Medium = TISSUE
    tolerance_db: ToleranceDb = -50.0
    sampling_frequency: SamplingFrequency | None = None
    strategy: Strategy = Field("virtual", repr=False)
    device: DeviceName = Field("cpu", exclude=True)  # either keeps the tolerance, so the store does not tell them apart

    @property
    def probe(self) -> Probe:
        return self.sequence.probe

    @property
    def receiver(self) -> Probe:
        return self.probe if self.receive is None else self.receive

    def geometry(self, box: Floats, frames: int = 1) -> Geometry:
        """The coordinates of the data from scatterers in ``box``, (2, 3). Raises if the data cannot fit."""
        problem = self.problem()
        axis = self.time_axis(problem, box)
        transmits, receivers = (side.channels for side in problem.sides)
        require_memory(
            4 * frames * transmits * receivers * axis.size + problem.echo_bytes(axis),
            f"simulate: {frames * transmits:,} transmits × {receivers:,} elements × {axis.size:,} samples",
        )
        _, wavefronts = self.sequence.transmits(self.medium)
        return Geometry(
            self.receiver.centers, wavefronts, axis.times, self.medium.sound_speed, self.pulse.center_frequency
        )

    def require_in_front(self, positions: Floats, setting: str) -> None:
        for probe in {self.probe, self.receiver}:
            probe.surface.require_in_front(positions, setting)

    def run(self, scatterers: Scatterers | Iterable[Scatterers], *, stay_on_device: bool = False) -> xr.DataArray:
        """The channel data; of several clouds, with a leading dimension ``frame``."""
        device = choose_device(self.device)
        frames = [scatterers] if isinstance(scatterers, Scatterers) else list(scatterers)
        if not all(isinstance(frame, Scatterers) for frame in frames):
            raise InputError("scatterers: must be Scatterers(positions, amplitudes), or a list of them")
        if not (occupied := [frame.positions for frame in frames if len(frame)]):
            raise InputError("scatterers: there are none")
        for positions in occupied:
            self.require_in_front(positions, "scatterers")
        box = bounding_box(np.concatenate([bounding_box(positions) for positions in occupied]))
        geometry, problem = self.geometry(box, len(frames)), self.problem()
        axis, home = self.time_axis(problem, box), device if stay_on_device else CPU
        held = 4 * math.prod(geometry.shape) * (len(frames) if stay_on_device else 1)
        device.require_room(held + problem.echo_bytes(axis), "simulate: one frame")
        traces = home.xp.zeros((len(frames), *geometry.shape), np.float32)
        for k, frame in enumerate(frames):
            out = traces[k] if home == device else device.xp.zeros(geometry.shape, np.float32)
            problem.echoes(out, axis, frame.positions, frame.amplitudes)
            if home != device:
                traces[k] = home.put(out)
        return geometry.label(traces[0]) if isinstance(scatterers, Scatterers) else geometry.label(traces, "frame")

    def problem(self) -> Problem:
        soft, (firing, _) = self.medium.baffle == "soft", self.sequence.transmits(self.medium)
        sides = Side.of(self.probe.surface, soft, firing), Side.of(self.receiver.surface, soft)
        propagation = self.medium.propagation(self.pulse.center_frequency)
        return Problem(self.pulse, sides, propagation, self.tolerance_db, AMPLITUDE_SCALE**2, self.strategy)

    def time_axis(self, problem: Problem, box: Floats) -> TimeAxis:
        return problem.time_axis(box, self.pulse.checked_sampling_frequency(self.sampling_frequency))


def simulate(
    probe: Probe,
    pulse: Pulse,
    sequence: Sequence,
    scatterers: Scatterers | Iterable[Scatterers],
    *,
    receive: Probe | None = None,
    medium: Medium = TISSUE,
    tolerance_db: float = -50.0,
    sampling_frequency: float | None = None,
    device: DeviceName = "cpu",
) -> xr.DataArray:
    """Real RF channel data, (transmit, receive, time), with its geometry as coordinates.

    A list of ``scatterers`` gives a leading dimension ``frame``. ``receive`` is a separate receiving aperture.
    ``tolerance_db``, from −20 to −70, bounds the relative L2 error of the whole record against the
    Rayleigh integral over the ideal surface. ``time`` counts from firing and holds every echo whole.
    ``sampling_frequency`` defaults to that of the pulse, usually four times its centre frequency.
    ``device`` does the work; the result is a NumPy array either way.
    """
    sequence.require_probe(probe)
    options = {
        "receive": receive,
        "medium": medium,
        "tolerance_db": tolerance_db,
        "sampling_frequency": sampling_frequency,
        "device": device,
    }
    return Simulation.model_validate({"pulse": pulse, "sequence": sequence, **options}).run(scatterers)
