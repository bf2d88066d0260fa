"""Focusing, apodizing and driving an aperture. Elements are numbered from 1."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from simfw.acoustics.zones import Timeline
from simfw.fieldii.arguments import matrix, named_errors, number, vector
from simfw.fieldii.state import SESSION, Aperture
from simfw.parameters import Floats, InputError, Integers

_LONGEST_DELAY = 0.01


def _times(times: ArrayLike) -> Floats:
    starts = vector(times, "times")
    if (np.diff(starts) < 0).any():
        raise InputError("times must rise")
    return starts


def _delays(values: ArrayLike, rows: int, columns: int | None) -> Floats:
    delays = matrix(values, "delays", rows, columns)
    if np.abs(delays).max() > _LONGEST_DELAY:
        raise InputError(f"delays are in seconds and end at {_LONGEST_DELAY}, but one is {np.abs(delays).max():g}")
    return delays


def focus_on(aperture: Aperture, times: Floats, points: Floats) -> None:
    paths = cdist(points, aperture.center_focus[None]) - cdist(points, aperture.layout.centers)
    delays, step = paths / SESSION.settings.c, aperture.quantization
    aperture.delays, aperture.dynamic = Timeline(times, np.rint(delays / step) * step if step else delays), None


@named_errors
def xdc_focus(th: int, times: ArrayLike, points: ArrayLike) -> None:
    """Focus on row k of ``points`` from ``times[k]`` on, by the one-way time of flight."""
    starts = _times(times)
    focus_on(SESSION[th], starts, matrix(points, "points", len(starts), 3))


@named_errors
def xdc_focus_times(th: int, times: ArrayLike, delays: ArrayLike) -> None:
    """Delay each element by row k of ``delays`` from ``times[k]`` on. Positive is later."""
    aperture, starts = SESSION[th], _times(times)
    aperture.delays, aperture.dynamic = Timeline(starts, _delays(delays, len(starts), len(aperture))), None


xdc_times_focus = xdc_focus_times


@named_errors
def xdc_center_focus(th: int, point: ArrayLike) -> None:
    """Set the point that later calls of ``xdc_focus`` count delays from, and where a dynamic focus starts."""
    SESSION[th].center_focus = vector(point, "point", 3)


@named_errors
def xdc_dynamic_focus(th: int, time: float, dir_zx: float, dir_zy: float) -> None:
    """From ``time`` on, let the focus follow the depth, at these angles from z in the z-x and z-y planes."""
    angles = np.array([number(dir_zx, "dir_zx"), number(dir_zy, "dir_zy")])
    if np.abs(angles).max() >= np.pi / 2:
        raise InputError("dir_zx and dir_zy are in radians, below π/2")
    direction = np.append(np.tan(angles), 1)
    SESSION[th].dynamic = number(time, "time"), direction / np.linalg.norm(direction)


@named_errors
def xdc_apodization(th: int, times: ArrayLike, values: ArrayLike) -> None:
    """Weigh each element by row k of ``values`` from ``times[k]`` on."""
    aperture, starts = SESSION[th], _times(times)
    aperture.weights = Timeline(starts, matrix(values, "values", len(starts), len(aperture)))


@named_errors
def xdc_quantization(th: int, min_delay: float) -> None:
    """Round the delays of later calls of ``xdc_focus`` to this step; 0 turns it off."""
    if not 0 <= (step := number(min_delay, "min_delay")) <= _LONGEST_DELAY:
        raise InputError(f"min_delay must be from 0 to {_LONGEST_DELAY} seconds, not {step:g}")
    SESSION[th].quantization = step


@named_errors
def xdc_baffle(th: int, soft_baffle: int) -> None:
    """Choose a soft baffle with 1, or a rigid one with 0."""
    SESSION[th].soft_baffle = bool(number(soft_baffle, "soft_baffle"))


@named_errors
def xdc_impulse(th: int, pulse: ArrayLike) -> None:
    """Set the electro-mechanical impulse response, as samples at ``fs``."""
    SESSION[th].impulse = vector(pulse, "pulse")


@named_errors
def xdc_excitation(th: int, pulse: ArrayLike) -> None:
    """Set the drive, as samples at ``fs``."""
    SESSION[th].excitation = vector(pulse, "pulse")


def _elements(aperture: Aperture, element_no: ArrayLike) -> Integers:
    numbers = vector(element_no, "element_no")
    if not np.isin(numbers, np.arange(1, len(aperture) + 1)).all():
        raise InputError(f"element_no must be whole numbers from 1 to {len(aperture)}")
    return np.asarray(numbers.astype(int) - 1)


def _set_sub_elements(aperture: Aperture, target: Floats, elements: Integers, rows: Floats) -> None:
    counts, firsts = aperture.layout.counts[elements], aperture.layout.firsts[elements]
    if rows.shape[1] != counts.max():
        raise InputError(f"each row must have a value for each of the {counts.max()} sub-elements, not {rows.shape[1]}")
    for first, count, row in zip(firsts, counts, rows, strict=True):
        target[first : first + count] = row[:count]
    aperture.sub_elements_changed()


@named_errors
def ele_apodization(th: int, element_no: ArrayLike, apo: ArrayLike) -> None:
    """Weigh the sub-elements of each listed element by a row of ``apo``, with x running fastest."""
    aperture, elements = SESSION[th], _elements(SESSION[th], element_no)
    _set_sub_elements(aperture, aperture.sub_weights, elements, matrix(apo, "apo", len(elements), None))


@named_errors
def ele_delay(th: int, element_no: ArrayLike, delays: ArrayLike) -> None:
    """Delay the sub-elements of each listed element by a row of ``delays``, as a lens does."""
    aperture, elements = SESSION[th], _elements(SESSION[th], element_no)
    _set_sub_elements(aperture, aperture.sub_delays, elements, _delays(delays, len(elements), None))


@named_errors
def ele_waveform(th: int, element_no: ArrayLike, samples: ArrayLike) -> None:
    """Drive each listed element by a row of ``samples``, in place of the excitation."""
    elements = _elements(SESSION[th], element_no)
    SESSION[th].waveforms |= zip(elements.tolist(), matrix(samples, "samples", len(elements), None), strict=True)
