"""The simulator's loop nests on the CPU, with scatterers as the lanes of a register."""

import math

import numpy as np

from simfw.acoustics.rays import (
    Frequencies,
    Moment,
    Sight,
    advance,
    element_frame,
    first_wave,
    ray,
    sight_from,
    spared_loss,
    steps_between_starts,
)
from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, Lanes, highest, load, registers, repeat, store, store_complex, where_below
from simfw.parameters import Complexes, Floats, Integers

NODES_AT_ONCE = 4  # enough independent recurrences to fill the pipelines, and all fit in registers
_MOST_TERMS = 40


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
    longest = steps_between_starts(frequencies.precision)
    run = math.ceil(frequencies.size / math.ceil(frequencies.size / longest))
    step = np.float32(frequencies.step / frequencies.sound_speed)
    for start in range(0, frequencies.size, run):
        first = np.float32((frequencies.first + start * frequencies.step) / frequencies.sound_speed)
        for n in range(some[0], some[1], NODES_AT_ONCE):
            a, b = (
                first_wave(nodes, n, sight, moment, first, step),
                first_wave(nodes, n + 1, sight, moment, first, step),
            )
            c, d = (
                first_wave(nodes, n + 2, sight, moment, first, step),
                first_wave(nodes, n + 3, sight, moment, first, step),
            )
            for f in range(start, min(start + run, frequencies.size)):
                _add(sums, f, (a[0] + b[0]) + (c[0] + d[0]), (a[1] + b[1]) + (c[1] + d[1]))
                a, b, c, d = advance(a), advance(b), advance(c), advance(d)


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
        shorter = ray((nodes[node, 0], nodes[node, 1], nodes[node, 2]), sight)[2]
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
        _add(sums, f, *_take(sums, f, *spared_loss(gamma, middle)))


@kernel
def integrate(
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
        frame, some = element_frame(axes, tilts, e), (first_nodes[designs[e]], first_nodes[designs[e] + 1])
        for s in range(0, out.shape[2], LANES):
            point = load(rows, (0, s)), load(rows, (1, s)), load(rows, (2, s))
            u, v, further = load(rows, (3, s)), load(rows, (4, s)), repeat(0)
            if len(steering):
                u, v, further = u * load(steering, (e, 0, s)), v * load(steering, (e, 0, s)), load(steering, (e, 1, s))
            sight = sight_from(frame, point, further, soft)
            if len(gamma):
                _sum_with_loss(sums, scratch, nodes, some, sight, frequencies, series)
            else:
                _sum_nodes(sums, nodes, some, sight, (0, repeat(0), np.float32(0)), frequencies)
            for f in range(len(out)):
                real, imag = _take(sums, f, u, v)
                store_complex(out, (f, e, s), real, imag)


@kernel
def add_short_traces(signals: Complexes, short: Complexes, starts: Integers) -> None:
    """Add each of the (row, column) short traces at its start, wrapping around the record's period."""
    period, size = signals.shape[2], short.shape[2]
    for row in range(short.shape[0]):
        for column in range(short.shape[1]):
            done, at = 0, starts[row, column] % period
            while done < size:
                count = min(size - done, period - at)
                target, source = signals[row, column, at : at + count], short[row, column, done : done + count]
                for k in range(count):
                    target[k] += source[k]
                done, at = done + count, 0
