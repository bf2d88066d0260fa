"""Unit complex numbers, for kernels and for array code."""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from simfw.compute.jit import formula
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
    t = turns - round(turns)
    square = t * t
    return np.float32(1) + square * _polynomial(_COSINE, square), t * _polynomial(_SINE, square)


def phasor(turns: Floats) -> Complexes:
    """exp(2πi·turns) in complex64. Whole turns are dropped first, in the precision of the input."""
    angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result
