"""An element's one-way response: the Rayleigh integral, by quadrature.

    H(f, s) = ∫ exp(−2πi f (R − R₀)/c) / (2πR) dS

R runs from a point of the element to the scatterer s. R₀, from the element's centre to a reference
point near the scatterers, is left out: callers restore that bulk delay in float64.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simfw.acquisition.probes import LinearArray
from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, Lanes, load, padded, registers, repeat, store, store_complex
from simfw.compute.phasors import cos_sin
from simfw.parameters import Complexes, Floats

LENGTH_UNIT = 1e-6
"""H is in micrometres, which keeps its fourth power within float32."""

_NODES_AT_ONCE = 4  # enough independent recurrences to fill the pipelines, and all fit in registers
_LONGEST_RECURRENCE = 48  # rounding grows with the square of the number of steps


class Orders(NamedTuple):
    """Quadrature nodes over an element's width and over its height."""

    across: int
    along: int


class Wavenumbers(NamedTuple):
    """Evenly spaced values of f/c, in cycles per metre."""

    first: float
    step: float
    size: int


class Points(NamedTuple):
    """Scatterers as the kernel reads them: relative to ``reference``, and padded with silent ones."""

    reference: Floats
    rows: Floats  # (5, padded count): x, y, z, and the real and imaginary part of a factor on H
    size: int

    @classmethod
    def around(cls, reference: Floats, positions: Floats, factors: Complexes | complex = 1) -> "Points":
        size = len(positions)
        rows = np.zeros((5, padded(size)), np.float32)
        rows[:3, :size] = (positions - reference).T
        rows[:3, size:] = rows[:3, :1]
        rows[3, :size], rows[4, :size] = np.asarray(factors).real, np.asarray(factors).imag
        return cls(reference, rows, size)


def element_responses(
    probe: LinearArray, orders: Orders, centers: Floats, points: Points, wavenumbers: Wavenumbers
) -> Complexes:
    """H of the elements at ``centers``, as (frequency, element, padded scatterer)."""
    responses = np.empty((wavenumbers.size, len(centers), points.rows.shape[1]), np.complex64)
    _integrate(
        responses, _nodes(probe, orders), points.reference - centers, points.rows, wavenumbers.first, wavenumbers.step
    )
    return responses


@lru_cache(maxsize=256)
def _nodes(probe: LinearArray, orders: Orders) -> Floats:
    """(node, 4): the offset from the element's centre, and the area over 2π. Padding has no area."""
    (offsets,), (areas,) = probe.quadrature(*orders)
    nodes = np.column_stack([offsets, areas / (2 * np.pi * LENGTH_UNIT)])
    return np.pad(nodes, ((0, -len(nodes) % _NODES_AT_ONCE), (0, 0))).astype(np.float32)


Triple = tuple[Lanes, Lanes, Lanes]
Wave = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]
"""One node's term at two neighbouring frequencies (real, imaginary, real, imaginary), and 2 cos(phase step)."""


@formula
def _start(nodes: Floats, node: int, point: Triple, axis: Triple, bulk: Lanes, first: Lanes, step: Lanes) -> Wave:
    """area · exp(−2πi κ (R − R₀)) / (2πR) at κ = first and first + step. ``axis`` has the length R₀ = ``bulk``."""
    dx, dy, dz = point[0] - nodes[node, 0], point[1] - nodes[node, 1], point[2] - nodes[node, 2]
    x, y, z = axis[0] + dx, axis[1] + dy, axis[2] + dz
    distance = math.sqrt(x * x + y * y + z * z)
    # R₀ − R as (R₀² − R²)/(R₀ + R): a plain difference would lose the phase of deep scatterers.
    lead = (dx * (axis[0] + x) + dy * (axis[1] + y) + dz * (axis[2] + z)) / (-bulk - distance)
    amplitude = nodes[node, 3] / distance
    cos, sin = cos_sin(lead * first)
    real, imag = amplitude * cos, amplitude * sin
    cos, sin = cos_sin(lead * step)
    return real, imag, real * cos - imag * sin, real * sin + imag * cos, cos + cos


@formula
def _advance(wave: Wave) -> Wave:
    """One frequency on: z[k+2] = 2 cos(θ) z[k+1] − z[k], half the work of a complex product."""
    real, imag, next_real, next_imag, twice_cos = wave
    return next_real, next_imag, twice_cos * next_real - real, twice_cos * next_imag - imag, twice_cos


@kernel
def _integrate(out: Complexes, nodes: Floats, axes: Floats, rows: Floats, first: float, step: float) -> None:
    frequencies, elements, scatterers = out.shape
    run = math.ceil(frequencies / math.ceil(frequencies / _LONGEST_RECURRENCE))
    sums = registers(run, 2)
    spacing = np.float32(step)
    for start in range(0, frequencies, run):
        count, wavenumber = min(run, frequencies - start), np.float32(first + start * step)
        for e in range(elements):
            axis = np.float32(axes[e, 0]), np.float32(axes[e, 1]), np.float32(axes[e, 2])
            bulk = np.float32(math.sqrt(axes[e, 0] ** 2 + axes[e, 1] ** 2 + axes[e, 2] ** 2))
            for s in range(0, scatterers, LANES):
                point = load(rows, (0, s)), load(rows, (1, s)), load(rows, (2, s))
                for node in range(0, len(nodes), _NODES_AT_ONCE):
                    a = _start(nodes, node, point, axis, bulk, wavenumber, spacing)
                    b = _start(nodes, node + 1, point, axis, bulk, wavenumber, spacing)
                    c = _start(nodes, node + 2, point, axis, bulk, wavenumber, spacing)
                    d = _start(nodes, node + 3, point, axis, bulk, wavenumber, spacing)
                    for f in range(count):
                        store(sums, (f, 0, 0), load(sums, (f, 0, 0)) + ((a[0] + b[0]) + (c[0] + d[0])))
                        store(sums, (f, 1, 0), load(sums, (f, 1, 0)) + ((a[1] + b[1]) + (c[1] + d[1])))
                        a, b, c, d = _advance(a), _advance(b), _advance(c), _advance(d)
                u, v = load(rows, (3, s)), load(rows, (4, s))
                for f in range(count):
                    real, imag = load(sums, (f, 0, 0)), load(sums, (f, 1, 0))
                    store_complex(out, (start + f, e, s), real * u - imag * v, real * v + imag * u)
                    store(sums, (f, 0, 0), repeat(0))
                    store(sums, (f, 1, 0), repeat(0))
