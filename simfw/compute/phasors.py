"""Exponentials, for kernels and for array code."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import Lanes
from simfw.parameters import Complexes, Floats


def _coefficients(over_turns: np.ufunc, power: int, at_zero: float) -> tuple[np.float32, ...]:
    """Of p, highest first, where over_turns(2πt) ≈ at_zero + t^power · p(t²) for |t| ≤ 1/2."""
    fit = Chebyshev.interpolate(
        lambda square: (over_turns(2 * np.pi * np.sqrt(square)) - at_zero) / np.sqrt(square) ** power,
        deg=5,
        domain=(0, 0.25),
    )
    return tuple(np.float32(c) for c in fit.convert(kind=Polynomial).coef[::-1])


_COSINE = _coefficients(np.cos, 2, 1.0)
_SINE = _coefficients(np.sin, 1, 0.0)


@formula
def _polynomial(c: tuple[np.float32, ...], x: Lanes) -> Lanes:
    return ((((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]) * x + c[5]


@formula
def cos_sin(turns: Lanes) -> tuple[Lanes, Lanes]:
    """cos(2π·turns) and sin(2π·turns), to 1e-6, without a call into the maths library."""
    t = turns - math.floor(turns + np.float32(0.5))
    square = t * t
    return np.float32(1) + square * _polynomial(_COSINE, square), t * _polynomial(_SINE, square)


@formula
def exp(x: Lanes) -> Lanes:
    """e^x to a few parts in a million, for |x| up to 8."""
    t = x * np.float32(1 / 32)
    # Squaring 1 + e as 1 + e(2 + e) keeps the precision of small arguments.
    e = t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    for _ in range(5):
        e = e * (2 + e)
    return 1 + e


def phase_ramps(first: Floats, step: Floats, size: int) -> Complexes:
    """exp(2πi (first + k·step)) for k from 0 to ``size``, along a new last axis."""
    return _ramps(first.ravel(), step.ravel(), size).reshape(*first.shape, size)


@kernel
def _ramps(first: Floats, step: Floats, size: int) -> Complexes:
    out = np.empty((len(first), size), np.complex64)
    for row in range(len(first)):
        value, turn = np.exp(2j * np.pi * first[row]), np.exp(2j * np.pi * step[row])
        for k in range(size):
            out[row, k] = value
            value *= turn
    return out


def phasor(turns: Floats) -> Complexes:
    """exp(2πi·turns) in complex64. Whole turns are dropped first, in the precision of the input."""
    angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result
