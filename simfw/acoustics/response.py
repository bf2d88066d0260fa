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
from simfw.compute.lanes import (
    LANES,
    Lanes,
    highest,
    load,
    padded,
    registers,
    repeat,
    store,
    store_complex,
    where_below,
)
from simfw.compute.phasors import cos_sin, exp
from simfw.parameters import Complexes, Floats, Integers

LENGTH_UNIT = 1e-6
"""H is in micrometres, which keeps its fourth power within float32."""

_NODES_AT_ONCE = 4  # enough independent recurrences to fill the pipelines, and all fit in registers
_ROUNDING_PER_STEP_SQUARED = 3e-8  # of the recurrence, at worst
_MOST_TERMS = 40
_NOTHING = np.empty((0, 0, 0), np.float32)


class Orders(NamedTuple):
    """Quadrature nodes across each patch and along it."""

    across: int
    along: int


class Frequencies(NamedTuple):
    """An even grid, what the medium does at each frequency, and the relative error that the kernel may make."""

    first: float
    step: float
    sound_speed: float
    gamma: Complexes  # γ at each; empty in a lossless medium
    size: int
    precision: float

    @classmethod
    def of(cls, first: float, step: float, size: int, propagation: Propagation, precision: float) -> "Frequencies":
        gamma = propagation.gamma(first + step * np.arange(size)) if propagation.is_lossy else np.empty(0, complex)
        return cls(float(first), float(step), float(propagation.sound_speed), gamma, int(size), float(precision))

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
    in_plane = not (points.reference[1] or points.rows[1].any())
    nodes, first_nodes = _nodes(surface, orders, frequencies.sound_speed, in_plane)
    placement = points.reference - surface.centers[elements], surface.tilts[elements], surface.designs[elements]
    _integrate(responses, nodes, first_nodes, *placement, points.rows, steps, frequencies, side.soft_baffle)
    return responses[:, :, :size]


@lru_cache(maxsize=128)
def _nodes(surface: Surface, orders: Orders, sound_speed: float, in_plane: bool) -> tuple[Floats, Integers]:
    """A row per node: its position, area/2π, normal and lens path. And where each design's rows begin.

    Scatterers ``in_plane`` y = 0 see both halves of a symmetric element alike, so one half counts twice.
    """
    patches = surface.patches
    positions, areas, normals = patches.nodes(*orders)
    weighted = areas * patches.weights[:, None] / (2 * np.pi * LENGTH_UNIT)
    paths = np.broadcast_to(patches.delays[:, None] * sound_speed, areas.shape)
    rows = np.dstack([positions, weighted, normals, paths]).reshape(-1, 8).astype(np.float32)
    counts = np.diff(surface.first_patches) * areas.shape[1]
    if in_plane and len(counts) == 1 and not surface.centers[:, 1].any():
        rows = _folded(rows)
        counts = np.array([len(rows)])
    # Each design is filled up with copies of its last node that have no area.
    filled = counts + -counts % _NODES_AT_ONCE
    first = np.append(0, np.cumsum(filled))
    within = np.arange(first[-1]) - np.repeat(first[:-1], filled)
    last = np.repeat(counts - 1, filled)
    rows = rows[np.repeat(np.cumsum(counts) - counts, filled) + np.minimum(within, last)]
    rows[within > last, 3] = 0
    return rows, first


def _folded(nodes: Floats) -> Floats:
    """Those with y ≥ 0, standing for their mirror images too; or all, if any has no mirror image."""
    side = np.sign(nodes[:, 1].round(10))
    upper, mirrored = nodes[side > 0], nodes[side < 0] * np.array([1, -1, 1, 1, 1, -1, 1, 1], np.float32)
    upper, mirrored = (half[np.lexsort(half[:, :3].round(8).T)] for half in (upper, mirrored))
    if upper.shape != mirrored.shape or not np.allclose(upper, mirrored, rtol=1e-6, atol=1e-10):
        return nodes
    upper[:, 3] *= 2
    return np.concatenate([upper, nodes[side == 0]])


Triple = tuple[Lanes, Lanes, Lanes]
Sight = tuple[Triple, Triple, Lanes, Lanes, bool]
"""In an element's frame: the scatterers and the element from the reference, R₀, a further path, a soft baffle."""
Moment = tuple[int, Lanes, Lanes]
"""(k, middle, scale): weigh each node by ((R₀ − R − middle) · scale)^k."""
Wave = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]
"""One node's term at two neighbouring frequencies (real, imaginary, real, imaginary), and 2 cos(phase step)."""


@formula
def _ray(source: Triple, sight: Sight) -> tuple[Triple, Lanes, Lanes]:
    """From a point of the element to the scatterers: the vector, its length R, and R₀ − R."""
    point, axis, bulk, _, _ = sight
    dx, dy, dz = point[0] - source[0], point[1] - source[1], point[2] - source[2]
    x, y, z = axis[0] + dx, axis[1] + dy, axis[2] + dz
    distance = math.sqrt(x * x + y * y + z * z)
    # R₀ − R as (R₀² − R²)/(R₀ + R): a plain difference would lose the phase of deep scatterers.
    return (x, y, z), distance, (dx * (axis[0] + x) + dy * (axis[1] + y) + dz * (axis[2] + z)) / (-bulk - distance)


@formula
def _start(nodes: Floats, node: int, sight: Sight, moment: Moment, first: Lanes, step: Lanes) -> Wave:
    """area · exp(−2πi κ (R − R₀)) / (2πR) at the wavenumbers κ = ``first`` and first + step."""
    (x, y, z), distance, shorter = _ray((nodes[node, 0], nodes[node, 1], nodes[node, 2]), sight)
    amplitude, lead = nodes[node, 3] / distance, shorter - (sight[3] + nodes[node, 7])
    if sight[4]:
        amplitude *= (x * nodes[node, 4] + y * nodes[node, 5] + z * nodes[node, 6]) / distance
    for _ in range(moment[0]):
        amplitude *= (shorter - moment[1]) * moment[2]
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
def _take(sums: Floats, f: int, u: Lanes, v: Lanes) -> tuple[Lanes, Lanes]:
    """The sum times u + iv. It leaves zero behind."""
    real, imag = load(sums, (f, 0, 0)), load(sums, (f, 1, 0))
    store(sums, (f, 0, 0), repeat(0))
    store(sums, (f, 1, 0), repeat(0))
    return real * u - imag * v, real * v + imag * u


@formula
def _sum_nodes(
    sums: Floats, nodes: Floats, some: tuple[int, int], sight: Sight, moment: Moment, frequencies: Frequencies
) -> None:
    longest = max(int(math.sqrt(frequencies.precision / _ROUNDING_PER_STEP_SQUARED)), 24)
    run = math.ceil(frequencies.size / math.ceil(frequencies.size / longest))
    step = np.float32(frequencies.step / frequencies.sound_speed)
    for start in range(0, frequencies.size, run):
        first = np.float32((frequencies.first + start * frequencies.step) / frequencies.sound_speed)
        for n in range(some[0], some[1], _NODES_AT_ONCE):
            a, b = _start(nodes, n, sight, moment, first, step), _start(nodes, n + 1, sight, moment, first, step)
            c, d = _start(nodes, n + 2, sight, moment, first, step), _start(nodes, n + 3, sight, moment, first, step)
            for f in range(start, min(start + run, frequencies.size)):
                _add(sums, f, (a[0] + b[0]) + (c[0] + d[0]), (a[1] + b[1]) + (c[1] + d[1]))
                a, b, c, d = _advance(a), _advance(b), _advance(c), _advance(d)


@formula
def _largest(gamma: Complexes) -> float:
    return float(max(abs(gamma[0]), abs(gamma[-1])))


@formula
def _sum_with_loss(
    sums: Floats,
    scratch: Floats,
    nodes: Floats,
    some: tuple[int, int],
    sight: Sight,
    frequencies: Frequencies,
    series: Complexes,
) -> None:
    """γ is not linear in f, so it has no recurrence. But R varies little over an element, by δ around its middle:

    exp(γ (middle + δ)) = exp(γ·middle) Σ γ^k δ^k / k!, and each power of δ is one more sum without loss.
    """
    least, most = repeat(np.inf), repeat(-np.inf)
    for node in range(some[0], some[1]):
        shorter = _ray((nodes[node, 0], nodes[node, 1], nodes[node, 2]), sight)[2]
        least, most = where_below(shorter, least, shorter, least), where_below(most, shorter, shorter, most)
    middle, scale = (least + most) * 0.5, np.float32(_largest(frequencies.gamma))
    reach, left = highest(most - middle) * scale, 1.0
    for k in range(_MOST_TERMS):
        _sum_nodes(scratch, nodes, some, sight, (k, middle, scale), frequencies)
        for f in range(frequencies.size):
            _add(sums, f, *_take(scratch, f, series[k, f].real, series[k, f].imag))
        left *= reach / (k + 1)
        if left < frequencies.precision:
            break
    for f, gamma in enumerate(frequencies.gamma):
        (cos, sin), size = cos_sin(middle * (gamma.imag / (2 * np.pi))), exp(middle * gamma.real)
        _add(sums, f, *_take(sums, f, size * cos, size * sin))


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
    sums, scratch, gamma = registers(len(out), 2), registers(len(frequencies.gamma), 2), frequencies.gamma
    series = np.ones((_MOST_TERMS, len(gamma)), np.complex128)
    for f in range(len(gamma)):
        scaled = gamma[f] / _largest(gamma)
        for k in range(1, _MOST_TERMS):
            series[k, f] = series[k - 1, f] * scaled * (1 / k)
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
            if len(gamma):
                _sum_with_loss(sums, scratch, nodes, some, sight, frequencies, series)
            else:
                _sum_nodes(sums, nodes, some, sight, (0, repeat(0), np.float32(0)), frequencies)
            for f in range(len(out)):
                real, imag = _take(sums, f, u, v)
                store_complex(out, (f, e, s), real, imag)
