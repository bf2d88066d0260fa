"""Focusing on the CPU: s[r] = w[r] Σ_t w[t] · trace[t, r](τ[t] + τ[r]).

A register holds neighbouring pixels of one line. Their delays lie close together, so their samples
come from one contiguous load and a permute, several times faster than a gather.
"""

import math

import numpy as np

from simfw.acquisition.windows import WINDOWS, Window, WindowName, level
from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import (
    LANES,
    Lanes,
    highest,
    load,
    lowest,
    pick,
    registers,
    repeat,
    store,
    store_complex,
    where_below,
)
from simfw.compute.phasors import cos_sin
from simfw.imaging.legs import Clock, Legs, delay_of
from simfw.parameters import Complexes, Floats, Integers

_STRIDE = LANES - 1  # a register of samples spans this many intervals
_level = formula(level)


def apply_window(weights: Floats, name: WindowName, distances: Floats, halves: Floats) -> None:
    """Multiply (line, element, padded depth) by the window."""
    _apply_window(weights, WINDOWS[name], name == "rectangular", distances, halves)


@kernel
def _apply_window(weights: Floats, window: Window, is_flat: bool, distances: Floats, halves: Floats) -> None:
    for line in range(len(weights)):
        for e in range(weights.shape[1]):
            for depth in range(0, len(halves), LANES):
                distance, half, weight = distances[line, e], load(halves, (depth,)), load(weights, (line, e, depth))
                if not is_flat:
                    v = (distance / half - 1) * (1 / window.taper) + 1
                    v = where_below(v, 0, 0, where_below(v, 1, v, 1))
                    tapered = _level(window, v, cos_sin(v * 0.5)[0])
                    weight *= where_below(tapered, 0, 0, tapered)
                store(weights, (line, e, depth), where_below(half, distance, 0, weight))


@kernel
def mix_down(samples: Floats, signals: Complexes, mixer: Complexes, first: int) -> None:
    """samples[:, :, first:] = signals · mixer, with the real and the imaginary part apart."""
    for trace in range(len(samples)):
        real, imag = samples[trace, 0, first:], samples[trace, 1, first:]
        for k in range(len(mixer)):
            value = signals[trace, k] * mixer[k]
            real[k], imag[k] = value.real, value.imag


@formula
def _tabulate(
    table: Floats, whole: Integers, legs: Legs, pixels: Floats, line: int, depth: int, clock: Clock
) -> tuple[int, float]:
    """For each leg with any weight: its index and whole samples; the rest of its delay, and its weighted carrier.

    Returns their number, and the largest rest.
    """
    pixel = load(pixels, (line, 0, depth)), load(pixels, (line, 1, depth)), load(pixels, (line, 2, depth))
    count, largest = 0, repeat(0)
    for leg in range(len(legs.indices)):
        weight = load(legs.weights, (line, leg, depth))
        if highest(weight) > 0:
            delay = delay_of(legs.waves, leg, pixel, clock.samples_per_metre)
            earliest = math.floor(lowest(delay))
            rest = delay - earliest
            cos, sin = cos_sin(delay * clock.turns_per_sample)
            whole[count, 0], whole[count, 1], whole[count, 2] = leg, legs.indices[leg], earliest
            store(table, (count, 0, 0), rest)
            store(table, (count, 1, 0), weight * cos)
            store(table, (count, 2, 0), weight * sin)
            count, largest = count + 1, where_below(largest, rest, rest, largest)
    return count, highest(largest)


@formula
def _interpolate(samples: Floats, row: np.uint32, start: int, position: Lanes) -> tuple[Lanes, Lanes]:
    """The trace at start + position, for positions from 0 to below ``_STRIDE``."""
    start = min(max(start, 0), samples.shape[2] - LANES)
    reals, imags, before = load(samples, (row, 0, start)), load(samples, (row, 1, start)), math.floor(position)
    real, imag, fraction = pick(reals, before), pick(imags, before), position - before
    return real + fraction * (pick(reals, before + 1) - real), imag + fraction * (pick(imags, before + 1) - imag)


@formula
def _sum_transmits(
    samples: Floats,
    rows: Integers,
    table: Floats,
    whole: Integers,
    senders: int,
    back: tuple[int, int, Lanes],
    reach: int,
) -> tuple[Lanes, Lanes]:
    """For one receiver, of which ``back`` has the index, the whole samples and the rest of the delay."""
    sum_real, sum_imag = repeat(0), repeat(0)
    for t in range(senders):
        row = np.uint32(rows[np.uint64(back[0]), np.uint64(whole[t, 1])])
        start, position = whole[t, 2] + back[1], load(table, (t, 0, 0)) + back[2]
        real, imag = _interpolate(samples, row, start, position)
        for further in range(_STRIDE, reach, _STRIDE):  # only on coarse grids
            far_real, far_imag = _interpolate(samples, row, start + further, position - further)
            real, imag = where_below(position, further, real, far_real), where_below(position, further, imag, far_imag)
        cos, sin = load(table, (t, 1, 0)), load(table, (t, 2, 0))
        sum_real, sum_imag = sum_real + real * cos - imag * sin, sum_imag + real * sin + imag * cos
    return sum_real, sum_imag


@kernel
def delay_and_sum(
    out: Complexes,
    samples: Floats,
    rows: Integers,
    transmits: Legs,
    receives: Legs,
    pixels: Floats,
    clock: Clock,
    one_of_each_pair: bool,
) -> None:
    """Fill ``out``, (frame, line, receive, padded depth) and zero at first. With one receiver, it gets their sum.

    ``pixels`` is (line, 3, padded depth).
    """
    outward, outward_whole = registers(len(transmits.indices), 3), np.empty((len(transmits.indices), 3), np.int64)
    back, back_whole = outward, outward_whole
    if not one_of_each_pair:
        back, back_whole = registers(len(receives.indices), 3), np.empty((len(receives.indices), 3), np.int64)
    for depth in range(0, out.shape[3], LANES):
        for line in range(out.shape[1]):
            senders, outward_rest = _tabulate(outward, outward_whole, transmits, pixels, line, depth, clock)
            listeners, back_rest = senders, outward_rest
            if not one_of_each_pair:
                listeners, back_rest = _tabulate(back, back_whole, receives, pixels, line, depth, clock)
            reach = int(outward_rest + back_rest) + 1
            for frame in range(len(out)):
                traces, total_real, total_imag = samples[frame], repeat(0), repeat(0)
                for r in range(listeners):
                    receiver, count = (
                        (back_whole[r, 1], back_whole[r, 2], load(back, (r, 0, 0))),
                        r + 1 if one_of_each_pair else senders,
                    )
                    if reach <= _STRIDE:  # with a constant reach, the compiler drops the inner loop
                        sum_real, sum_imag = _sum_transmits(traces, rows, outward, outward_whole, count, receiver, 0)
                    else:
                        sum_real, sum_imag = _sum_transmits(
                            traces, rows, outward, outward_whole, count, receiver, reach
                        )
                    cos, sin = load(back, (r, 1, 0)), load(back, (r, 2, 0))
                    real, imag = sum_real * cos - sum_imag * sin, sum_real * sin + sum_imag * cos
                    if out.shape[2] > 1:
                        store_complex(out, (frame, line, back_whole[r, 0], depth), real, imag)
                    total_real, total_imag = total_real + real, total_imag + imag
                if out.shape[2] == 1:
                    store_complex(out, (frame, line, 0, depth), total_real, total_imag)
