"""Fields at points, each as (transmit, point, time)."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acoustics.boxes import bounding_box
from simfw.acoustics.impulse_response import impulse_responses
from simfw.acoustics.problem import Problem
from simfw.acoustics.record import TimeAxis
from simfw.acoustics.side import Side
from simfw.acoustics.simulate import AMPLITUDE_SCALE
from simfw.acquisition.channel_data import coordinate
from simfw.acquisition.firing import Firing
from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.pulses import Pulse, Signal
from simfw.acquisition.scatterers import as_positions
from simfw.acquisition.sequences import Sequence
from simfw.acquisition.surface import NEAREST
from simfw.compute.memory import require_memory
from simfw.parameters import Floats, InputError, Parameters, SamplingFrequency, ToleranceDb


class _Options(Parameters):
    medium: Medium
    tolerance_db: ToleranceDb
    sampling_frequency: SamplingFrequency | None


def spatial_impulse_response(
    probe: Probe,
    sequence: Sequence,
    points: ArrayLike,
    *,
    medium: Medium = TISSUE,
    tolerance_db: float = -50.0,
    sampling_frequency: float = 100e6,
) -> xr.DataArray:
    """h(t) = ∫ δ(t − R/c)/(2πR) dS in m/s at the (n, 3) ``points``, as its mean over each sample.

    It is exact for flat elements; ``tolerance_db`` sets how finely curved ones are cut into facets.
    """
    options = _Options(medium=medium, tolerance_db=tolerance_db, sampling_frequency=sampling_frequency)
    sequence.require_probe(probe)
    side = _beams(sequence, medium)
    if medium.attenuation_db_per_m or (side.firing is not None and side.firing.waveforms is not None):
        raise InputError("spatial_impulse_response: h has neither attenuation nor waveforms; emitted_pressure has both")
    positions = _checked(points, (side,), 0)
    values, axis = sampled_impulse_responses(
        side, positions, medium.sound_speed, sampling_frequency, options.tolerance_db
    )
    return _label(values, positions, axis, "h").assign_attrs(units="m/s")


def emitted_pressure(
    probe: Probe,
    pulse: Pulse,
    sequence: Sequence,
    points: ArrayLike,
    *,
    medium: Medium = TISSUE,
    tolerance_db: float = -50.0,
    sampling_frequency: float | None = None,
) -> xr.DataArray:
    """drive ∗ impulse response ∗ h at the (n, 3) ``points``. The options are those of ``simulate``."""
    options = _Options(medium=medium, tolerance_db=tolerance_db, sampling_frequency=sampling_frequency)
    sequence.require_probe(probe)
    return _field(pulse.emitted, pulse, (_beams(sequence, medium),), points, options, "pressure")


def pulse_echo(
    probe: Probe,
    pulse: Pulse,
    sequence: Sequence,
    points: ArrayLike,
    *,
    receive: Sequence | None = None,
    medium: Medium = TISSUE,
    tolerance_db: float = -50.0,
    sampling_frequency: float | None = None,
) -> xr.DataArray:
    """The echo of a unit scatterer at each of the (n, 3) ``points``, summed over the receivers.

    They are weighted and delayed like the transmitters, or as the sequence ``receive`` would fire them.
    """
    options = _Options(medium=medium, tolerance_db=tolerance_db, sampling_frequency=sampling_frequency)
    sequence.require_probe(probe)
    outward, back = _beams(sequence, medium), _beams(receive or sequence, medium, waveforms=False)
    if back.channels != outward.channels:
        raise InputError(f"receive: it has {back.channels} transmits, and the sequence {outward.channels}")
    return _field(pulse, pulse, (outward, back), points, options, "echo")


def sampled_impulse_responses(
    side: Side, positions: Floats, sound_speed: float, rate: float, tolerance_db: float
) -> tuple[Floats, TimeAxis]:
    first, last = side.arrivals(bounding_box(positions), sound_speed)
    axis = TimeAxis.covering(first - 1 / rate, last + 1 / rate, rate)
    _require_room(8, side, positions, axis)
    return impulse_responses(side, positions, axis, sound_speed, tolerance_db), axis


def sampled_fields(problem: Problem, positions: Floats, rate: float) -> tuple[Floats, TimeAxis]:
    axis = problem.time_axis(bounding_box(positions), rate)
    _require_room(4, problem.sides[0], positions, axis)
    values = np.zeros((problem.sides[0].channels, len(positions), axis.size), np.float32)
    problem.fields(values, axis, positions)
    return values, axis


def _require_room(sample_bytes: int, side: Side, positions: Floats, axis: TimeAxis) -> None:
    what = f"points: {side.channels:,} transmits × {len(positions):,} points × {axis.size:,} samples"
    require_memory(sample_bytes * side.channels * len(positions) * axis.size, what)


def _beams(sequence: Sequence, medium: Medium, *, waveforms: bool = True) -> Side:
    count, (firing, _) = len(sequence.probe), sequence.transmits(medium)
    firing = firing or Firing(np.eye(count), np.zeros((count, count)))
    return Side.of(
        sequence.probe.surface, medium.baffle == "soft", firing if waveforms else firing._replace(waveforms=None)
    )


def _checked(points: ArrayLike, sides: tuple[Side, ...], nearest: float) -> Floats:
    positions = as_positions(points, "points")
    if len(positions) == 0:
        raise InputError("points: there are none")
    for side in sides:
        side.surface.require_in_front(positions, "points", nearest)
    return positions


def _field(
    signal: Signal, pulse: Pulse, sides: tuple[Side, ...], points: ArrayLike, options: _Options, name: str
) -> xr.DataArray:
    positions, propagation = _checked(points, sides, NEAREST), options.medium.propagation(pulse.center_frequency)
    problem = Problem(signal, sides, propagation, options.tolerance_db, AMPLITUDE_SCALE ** len(sides))
    values, axis = sampled_fields(problem, positions, signal.checked_sampling_frequency(options.sampling_frequency))
    return _label(values, positions, axis, name)


def _label(values: Floats, positions: Floats, axis: TimeAxis, name: str) -> xr.DataArray:
    coordinates = {
        name: coordinate("point", column.copy(), "m") for name, column in zip("xyz", positions.T, strict=True)
    }
    coordinates |= {
        "transmit": coordinate("transmit", np.arange(len(values)), "1"),
        "time": coordinate("time", axis.times, "s"),
    }
    return xr.DataArray(values, coordinates, ("transmit", "point", "time"), name)
