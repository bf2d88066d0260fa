"""The calculations. Each returns ``(traces, start_time)``, with the traces as (time, n) in float64."""

import math
import time
from collections.abc import Callable
from functools import wraps

import numpy as np
from numpy.typing import ArrayLike

from simfw.acoustics.boxes import bounding_box
from simfw.acoustics.fields import sampled_fields, sampled_impulse_responses
from simfw.acoustics.problem import Problem
from simfw.acoustics.record import TimeAxis
from simfw.acoustics.response import LENGTH_UNIT
from simfw.acoustics.side import Side
from simfw.acquisition.firing import Firing
from simfw.acquisition.pulses import Convolution
from simfw.acquisition.scatterers import as_positions
from simfw.acquisition.surface import NEAREST
from simfw.acquisition.waveforms import Sampled
from simfw.compute.memory import require_memory
from simfw.fieldii.arguments import Arguments, count, matrix, named_errors, vector
from simfw.fieldii.state import SESSION, Aperture
from simfw.parameters import Floats, InputError

Traces = tuple[Floats, float]
_UNSET = np.ones(1)  # an unset waveform is one sample


def _calculation(function: Callable[Arguments, Traces]) -> Callable[Arguments, Traces]:
    @wraps(function)
    def call(*positional: Arguments.args, **named: Arguments.kwargs) -> Traces:
        start = time.perf_counter()
        traces, start_time = function(*positional, **named)
        if SESSION.settings.show_times or SESSION.settings.debug:
            print(
                f"{function.__name__}: {traces.shape[1]} × {len(traces)} samples in {time.perf_counter() - start:.3f} s"
            )
        return traces, start_time

    return named_errors(call)


@_calculation
def calc_h(th: int, points: ArrayLike) -> Traces:
    """The spatial impulse response at each point, in m/s."""
    if SESSION.settings.propagation.is_lossy:
        raise InputError("h has no attenuation here; set use_att to 0, or use calc_hp")
    settings, side = SESSION.settings, _summed(SESSION[th])
    (values,), axis = sampled_impulse_responses(
        side, _points(points, (side,), 0), settings.c, settings.fs, settings.tolerance_db
    )
    return values.T, float(axis.times[0])


@_calculation
def calc_hp(th: int, points: ArrayLike) -> Traces:
    """The emitted pressure at each point: excitation ∗ impulse response ∗ h."""
    aperture = SESSION[th]
    if aperture.excitation is None and aperture.impulse is None and not aperture.waveforms:
        values, start_time = calc_h(th, points)
        return values / SESSION.settings.fs**2, start_time
    return _at_points(_problem([aperture], (_summed(aperture, driven=True),)), points)


@_calculation
def calc_hhp(th1: int, th2: int, points: ArrayLike) -> Traces:
    """The pulse-echo response at each point, from the aperture ``th1`` to ``th2``."""
    transmit, receive = SESSION[th1], SESSION[th2]
    return _at_points(_problem([transmit, receive], (_summed(transmit, driven=True), _summed(receive))), points)


@_calculation
def calc_scat(th1: int, th2: int, points: ArrayLike, amplitudes: ArrayLike) -> Traces:
    """One beamformed RF line from the scatterers, as (time, 1)."""
    transmit, receive = SESSION[th1], SESSION[th2]
    return _scattered(
        _problem([transmit, receive], (_summed(transmit, driven=True), _summed(receive))), points, amplitudes
    )


@_calculation
def calc_scat_multi(th1: int, th2: int, points: ArrayLike, amplitudes: ArrayLike) -> Traces:
    """Each receive element's trace, with its own delay and apodization applied."""
    transmit, receive = SESSION[th1], SESSION[th2]
    each = Side.of(receive.surface, receive.soft_baffle, zones=receive.zones(SESSION.settings.c))
    return _scattered(_problem([transmit, receive], (_summed(transmit, driven=True), each)), points, amplitudes)


@_calculation
def calc_scat_all(th1: int, th2: int, points: ArrayLike, amplitudes: ArrayLike, dec_factor: int) -> Traces:
    """Every pair of elements, the receiver running fastest, at fs/``dec_factor``. There are no delays or weights."""
    transmit, receive = SESSION[th1], SESSION[th2]
    alone = (
        _driven(transmit, Firing(np.eye(len(transmit)), np.zeros((len(transmit),) * 2))) if transmit.waveforms else None
    )
    sides = Side.of(transmit.surface, transmit.soft_baffle, alone), Side.of(receive.surface, receive.soft_baffle)
    return _scattered(_problem([transmit, receive], sides), points, amplitudes, count(dec_factor, "dec_factor"))


def _summed(aperture: Aperture, *, driven: bool = False) -> Side:
    firing = Firing.all_at_once(len(aperture))
    firing = _driven(aperture, firing) if driven and aperture.waveforms else firing
    side = Side.of(aperture.surface, aperture.soft_baffle, firing, aperture.zones(SESSION.settings.c))
    if len(side.elements) == 0:
        raise InputError("the apodization is zero on every element")
    return side


def _driven(aperture: Aperture, firing: Firing) -> Firing:
    shared = _UNSET if aperture.excitation is None else aperture.excitation
    rows = [aperture.waveforms.get(element, shared) for element in range(len(aperture))]
    longest = max(map(len, rows))
    waveforms = np.array([[np.pad(row, (0, longest - len(row))) for row in rows]])
    if not waveforms.any():
        raise InputError("the waveform is zero on every element")
    return firing._replace(waveforms=waveforms, sampling_frequency=SESSION.settings.fs)


def _problem(apertures: list[Aperture], sides: tuple[Side, ...]) -> Problem:
    settings, transmit = SESSION.settings, apertures[0]
    waveforms = [None if transmit.waveforms else transmit.excitation, *(aperture.impulse for aperture in apertures)]
    parts = [_UNSET if samples is None else samples for samples in waveforms]
    signal = Convolution(
        parts=tuple(Sampled(samples=tuple(p.tolist()), sampling_frequency=settings.fs) for p in parts), centred=False
    )
    # The simulator works in float32, where Field II's amplitudes would vanish. This brings them near 1.
    size = math.prod(np.abs(part).sum() / settings.fs for part in parts) * 1e6 * LENGTH_UNIT ** len(sides)
    return Problem(signal, sides, settings.propagation, settings.tolerance_db, 1 / size)


def _points(points: ArrayLike, sides: tuple[Side, ...], nearest: float = NEAREST) -> Floats:
    positions = as_positions(matrix(points, "points", None, 3), "points")
    for side in sides:
        side.surface.require_in_front(positions, "points", nearest)
    return positions


def _at_points(problem: Problem, points: ArrayLike) -> Traces:
    return _as_field_ii(problem, *sampled_fields(problem, _points(points, problem.sides), SESSION.settings.fs))


def _scattered(problem: Problem, points: ArrayLike, amplitudes: ArrayLike, decimation: int = 1) -> Traces:
    positions = _points(points, problem.sides)
    strengths = vector(amplitudes, "amplitudes", len(positions))
    axis = problem.time_axis(bounding_box(positions), SESSION.settings.fs / decimation)
    shape = problem.sides[0].channels, problem.sides[1].channels, axis.size
    require_memory(
        12 * math.prod(shape) + problem.echo_bytes(axis), f"{shape[0] * shape[1]:,} traces of {axis.size:,} samples"
    )
    values, largest = np.zeros(shape, np.float32), float(np.abs(strengths).max()) or 1.0
    problem.echoes(values, axis, positions, strengths / largest)
    return _as_field_ii(problem, values, axis, largest)


def _as_field_ii(problem: Problem, values: Floats, axis: TimeAxis, gain: float = 1.0) -> Traces:
    return np.multiply(values.reshape(-1, axis.size), gain / problem.scale, dtype=np.float64).T, float(axis.times[0])
