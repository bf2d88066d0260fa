"""An element's one-way response: the Rayleigh integral, by quadrature.

    H(f, s) = ∫ exp(−(2πi f/c + γ(f)) (R − R₀)) / (2πR) dS

R runs from a point of the element to the scatterer s. R₀, from the element's centre to a reference
point near the scatterers, is left out: callers restore that bulk delay and loss in float64.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simfw.acoustics.side import Side
from simfw.acquisition.medium import Propagation
from simfw.acquisition.surface import Surface
from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, Lanes, load, padded, registers, repeat, store, store_complex
from simfw.compute.phasors import cos_sin, exp
from simfw.parameters import Complexes, Floats, Integers

LENGTH_UNIT = 1e-6
"""H is in micrometres, which keeps its fourth power within float32."""

_NODES_AT_ONCE = 4  # enough independent recurrences to fill the pipelines, and all fit in registers
_LONGEST_RECURRENCE = 48  # rounding grows with the square of the number of steps
_NOTHING = np.empty((0, 0, 0), np.float32)


class Orders(NamedTuple):
    """Quadrature nodes across each patch and along it."""

    across: int
    along: int


class Frequencies(NamedTuple):
    """An even grid, and what the medium does at each frequency."""

    first: float
    step: float
    sound_speed: float
    gamma: Complexes  # γ at each; empty in a lossless medium
    size: int

    @classmethod
    def of(cls, first: float, step: float, size: int, propagation: Propagation) -> "Frequencies":
        gamma = propagation.gamma(first + step * np.arange(size)) if propagation.is_lossy else np.empty(0, complex)
        return cls(float(first), float(step), float(propagation.sound_speed), gamma, int(size))

    @property
    def values(self) -> Floats:
        return self.first + self.step * np.arange(self.size)


class Points(NamedTuple):
    """Scatterers as the kernel reads them: relative to ``reference``, and padded with silent ones."""

    reference: Floats
    positions: Floats
    rows: Floats  # (5, padded count): x, y, z, and the real and imaginary part of a factor on H

    @classmethod
    def around(cls, reference: Floats, positions: Floats, factors: Complexes | Floats | None = None) -> "Points":
        size = len(positions)
        rows = np.zeros((5, padded(size)), np.float32)
        rows[:3, :size] = (positions - reference).T
        rows[:3, size:] = rows[:3, :1]
        rows[3, :size], rows[4, :size] = (1, 0) if factors is None else (factors.real, factors.imag)
        return cls(reference, positions, rows)


def element_responses(
    side: Side,
    orders: Orders,
    chosen: Integers,
    points: Points,
    frequencies: Frequencies,
    steering: tuple[Floats, Floats] | None = None,
) -> Complexes:
    """H of the side's ``chosen`` elements, as (frequency, element, scatterer).

    ``steering`` is a further weight and delay for each (element, scatterer).
    """
    surface, elements, size = side.surface, side.elements[chosen], len(points.positions)
    responses = np.empty((frequencies.size, len(chosen), points.rows.shape[1]), np.complex64)
    steps = _NOTHING
    if steering is not None:
        steps = np.zeros((len(chosen), 2, points.rows.shape[1]), np.float32)
        steps[:, 0, :size], steps[:, 1, :size] = steering[0], steering[1] * frequencies.sound_speed
    nodes, first_nodes = _nodes(surface, orders, frequencies.sound_speed)
    placement = points.reference - surface.centers[elements], surface.tilts[elements], surface.designs[elements]
    _integrate(responses, nodes, first_nodes, *placement, points.rows, steps, frequencies, side.soft_baffle)
    return responses[:, :, :size]


@lru_cache(maxsize=128)
def _nodes(surface: Surface, orders: Orders, sound_speed: float) -> tuple[Floats, Integers]:
    """A row per node: its position, area/2π, normal and lens path. And where each design's rows begin."""
    patches = surface.patches
    positions, areas, normals = patches.nodes(*orders)
    weighted = areas * patches.weights[:, None] / (2 * np.pi * LENGTH_UNIT)
    paths = np.broadcast_to(patches.delays[:, None] * sound_speed, areas.shape)
    rows = np.dstack([positions, weighted, normals, paths]).reshape(-1, 8).astype(np.float32)
    # Each design is filled up with copies of its last node that have no area.
    counts = np.diff(surface.first_patches) * areas.shape[1]
    filled = counts + -counts % _NODES_AT_ONCE
    first = np.append(0, np.cumsum(filled))
    within = np.arange(first[-1]) - np.repeat(first[:-1], filled)
    last = np.repeat(counts - 1, filled)
    rows = rows[np.repeat(np.cumsum(counts) - counts, filled) + np.minimum(within, last)]
    rows[within > last, 3] = 0
    return rows, first


Triple = tuple[Lanes, Lanes, Lanes]
Sight = tuple[Triple, Triple, Lanes, Lanes, bool]
"""In an element's frame: the scatterers and the element from the reference, R₀, a further path, a soft baffle."""
Wave = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]
"""One node's term at two neighbouring frequencies (real, imaginary, real, imaginary), and 2 cos(phase step)."""


@formula
def _ray(nodes: Floats, node: int, sight: Sight) -> Triple:
    """A node's amplitude area/(2πR); R₀ − R; and that less the paths that stand for delays."""
    point, axis, bulk, further, soft = sight
    dx, dy, dz = point[0] - nodes[node, 0], point[1] - nodes[node, 1], point[2] - nodes[node, 2]
    x, y, z = axis[0] + dx, axis[1] + dy, axis[2] + dz
    distance = math.sqrt(x * x + y * y + z * z)
    # R₀ − R as (R₀² − R²)/(R₀ + R): a plain difference would lose the phase of deep scatterers.
    shorter = (dx * (axis[0] + x) + dy * (axis[1] + y) + dz * (axis[2] + z)) / (-bulk - distance)
    amplitude = nodes[node, 3] / distance
    if soft:
        amplitude *= (x * nodes[node, 4] + y * nodes[node, 5] + z * nodes[node, 6]) / distance
    return amplitude, shorter, shorter - (further + nodes[node, 7])


@formula
def _start(nodes: Floats, node: int, sight: Sight, first: Lanes, step: Lanes) -> Wave:
    """The node's term at the wavenumbers ``first`` and first + step."""
    amplitude, _, lead = _ray(nodes, node, sight)
    cos, sin = cos_sin(lead * first)
    real, imag = amplitude * cos, amplitude * sin
    cos, sin = cos_sin(lead * step)
    return real, imag, real * cos - imag * sin, real * sin + imag * cos, cos + cos


@formula
def _advance(wave: Wave) -> Wave:
    """One frequency on: z[k+2] = 2 cos(θ) z[k+1] − z[k], half the work of a complex product."""
    real, imag, next_real, next_imag, twice_cos = wave
    return next_real, next_imag, twice_cos * next_real - real, twice_cos * next_imag - imag, twice_cos


@formula
def _add(sums: Floats, f: int, real: Lanes, imag: Lanes) -> None:
    store(sums, (f, 0, 0), load(sums, (f, 0, 0)) + real)
    store(sums, (f, 1, 0), load(sums, (f, 1, 0)) + imag)


@formula
def _sum_lossless(sums: Floats, nodes: Floats, some: tuple[int, int], sight: Sight, frequencies: Frequencies) -> None:
    run = math.ceil(frequencies.size / math.ceil(frequencies.size / _LONGEST_RECURRENCE))
    step = np.float32(frequencies.step / frequencies.sound_speed)
    for start in range(0, frequencies.size, run):
        first = np.float32((frequencies.first + start * frequencies.step) / frequencies.sound_speed)
        for node in range(some[0], some[1], _NODES_AT_ONCE):
            a, b = _start(nodes, node, sight, first, step), _start(nodes, node + 1, sight, first, step)
            c, d = _start(nodes, node + 2, sight, first, step), _start(nodes, node + 3, sight, first, step)
            for f in range(start, min(start + run, frequencies.size)):
                _add(sums, f, (a[0] + b[0]) + (c[0] + d[0]), (a[1] + b[1]) + (c[1] + d[1]))
                a, b, c, d = _advance(a), _advance(b), _advance(c), _advance(d)


@formula
def _sum_lossy(sums: Floats, nodes: Floats, some: tuple[int, int], sight: Sight, table: Floats) -> None:
    """γ is not linear in f, so there is no recurrence. ``table`` has f/c, Im γ/2π and Re γ at each frequency."""
    for node in range(some[0], some[1]):
        amplitude, shorter, lead = _ray(nodes, node, sight)
        for f in range(len(table)):
            cos, sin = cos_sin(lead * table[f, 0] + shorter * table[f, 1])
            size = amplitude * exp(shorter * table[f, 2])
            _add(sums, f, size * cos, size * sin)


@kernel
def _integrate(
    out: Complexes,
    nodes: Floats,
    first_nodes: Integers,
    axes: Floats,
    tilts: Floats,
    designs: Integers,
    rows: Floats,
    steering: Floats,
    frequencies: Frequencies,
    soft: bool,
) -> None:
    sums, losses = registers(len(out), 2), np.empty((len(frequencies.gamma), 3), np.float32)
    for f, gamma in enumerate(frequencies.gamma):
        losses[f, 0] = (frequencies.first + f * frequencies.step) / frequencies.sound_speed
        losses[f, 1], losses[f, 2] = gamma.imag / (2 * np.pi), gamma.real
    for e in range(out.shape[1]):
        cos, sin, x, y, z = math.cos(tilts[e]), math.sin(tilts[e]), axes[e, 0], axes[e, 1], axes[e, 2]
        axis = np.float32(cos * x - sin * z), np.float32(y), np.float32(cos * z + sin * x)
        bulk, some = (
            np.float32(math.sqrt(x * x + y * y + z * z)),
            (first_nodes[designs[e]], first_nodes[designs[e] + 1]),
        )
        for s in range(0, out.shape[2], LANES):
            across, up, ahead = load(rows, (0, s)), load(rows, (1, s)), load(rows, (2, s))
            u, v, further = load(rows, (3, s)), load(rows, (4, s)), repeat(0)
            if len(steering):
                u, v, further = u * load(steering, (e, 0, s)), v * load(steering, (e, 0, s)), load(steering, (e, 1, s))
            sight = (across * cos - ahead * sin, up, ahead * cos + across * sin), axis, bulk, further, soft
            if len(losses):
                _sum_lossy(sums, nodes, some, sight, losses)
            else:
                _sum_lossless(sums, nodes, some, sight, frequencies)
            for f in range(len(out)):
                real, imag = load(sums, (f, 0, 0)), load(sums, (f, 1, 0))
                store_complex(out, (f, e, s), real * u - imag * v, real * v + imag * u)
                store(sums, (f, 0, 0), repeat(0))
                store(sums, (f, 1, 0), repeat(0))
