"""Sums over the receivers, each in one pass and with no temporary the size of the block."""

import math

import numpy as np
from numpy.typing import DTypeLike

from simfw.compute.jit import kernel
from simfw.parameters import Complexes, Floats


def energy(signals: Complexes) -> Floats:
    """Σ|s|²."""
    squares = _squares(_by_line(signals))
    return (squares[:, ::2] + squares[:, 1::2]).T


def phasor_sum(signals: Complexes, weights: Floats) -> Complexes:
    """Σ w s/|s|."""
    return _phasor_sum(_by_line(signals), _by_line(weights, np.float32)).T


def root_products(signals: Complexes) -> Floats:
    """Σ_{m<n} q_m q_n = ((Σq)² − Σ|r|)/2, with q = sign(r) √|r| and r = Re s."""
    return _root_products(_by_line(signals)).T


def _by_line(values: Complexes | Floats, dtype: DTypeLike = np.complex64) -> Floats:
    """(line, receive, depth), with real and imaginary parts alternating. Focused data already lies like that."""
    ordered = np.ascontiguousarray(values.transpose(1, 2, 0), dtype).view(np.float32)
    ordered.flags.writeable = False  # or numba would compile for both cases
    return ordered


@kernel
def _squares(parts: Floats) -> Floats:
    out = np.zeros((len(parts), parts.shape[2]), np.float32)
    for line in range(len(parts)):
        for m in range(parts.shape[1]):
            for k in range(parts.shape[2]):
                out[line, k] += parts[line, m, k] * parts[line, m, k]
    return out


@kernel
def _phasor_sum(parts: Floats, weights: Floats) -> Complexes:
    out = np.zeros((len(parts), parts.shape[2]), np.float32)
    for line in range(len(parts)):
        for m in range(parts.shape[1]):
            for z in range(weights.shape[2]):
                real, imag = parts[line, m, 2 * z], parts[line, m, 2 * z + 1]
                scale = weights[line, m, z] / (math.sqrt(real * real + imag * imag) + np.float32(1e-20))
                out[line, 2 * z] += scale * real
                out[line, 2 * z + 1] += scale * imag
    return out.view(np.complex64)


@kernel
def _root_products(parts: Floats) -> Floats:
    roots = np.zeros((len(parts), parts.shape[2] // 2), np.float32)
    sizes = np.zeros_like(roots)
    for line in range(len(parts)):
        for m in range(parts.shape[1]):
            for z in range(roots.shape[1]):
                real = parts[line, m, 2 * z]
                roots[line, z] += math.copysign(math.sqrt(abs(real)), real)
                sizes[line, z] += abs(real)
        for z in range(roots.shape[1]):
            roots[line, z] = (roots[line, z] ** 2 - sizes[line, z]) / 2
    return roots
