"""The focusing kernel: s[r] = w[r] Σ_t w[t] · trace[t, r](τ[t] + τ[r]).

A register holds neighbouring pixels of one line. Their delays lie close together, so their samples
come from one contiguous load and a permute, several times faster than a gather.
"""

import math
from typing import NamedTuple

import numpy as np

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
from simfw.parameters import Complexes, Floats, Integers


class Legs(NamedTuple):
    """The transmit or the receive half of the journeys to a block's pixels."""

    indices: Integers  # of the transmits or the elements
    waves: Floats  # (leg, 7): a point, a plane wave's direction or zeros, and the sample at that point
    weights: Floats  # (line, leg, padded depth)


class Pixels(NamedTuple):
    origins: Floats
    directions: Floats
    depths: Floats  # padded


@formula
def _path(waves: Floats, leg: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """How far the wave travels from its point to (x, y, z)."""
    x, y, z = x - waves[leg, 0], y - waves[leg, 1], z - waves[leg, 2]
    if waves[leg, 5] == 0:
        return math.sqrt(x * x + y * y + z * z)
    return x * waves[leg, 3] + y * waves[leg, 4] + z * waves[leg, 5]


@formula
def _tabulate(
    table: Floats, whole: Integers, legs: Legs, pixels: Pixels, line: int, depth: int, scale: tuple[float, float]
) -> tuple[int, float]:
    """For each leg with any weight: its index and whole samples; the rest of its delay, and its weighted carrier.

    Returns their number, and the largest rest.
    """
    along = load(pixels.depths, (depth,))
    x = pixels.origins[line, 0] + pixels.directions[line, 0] * along
    y = pixels.origins[line, 1] + pixels.directions[line, 1] * along
    z = pixels.origins[line, 2] + pixels.directions[line, 2] * along
    samples_per_metre, turns_per_sample = scale
    count, largest = 0, repeat(0)
    for leg in range(len(legs.indices)):
        weight = load(legs.weights, (line, leg, depth))
        if highest(weight) > 0:
            delay = _path(legs.waves, leg, x, y, z) * samples_per_metre + legs.waves[leg, 6]
            earliest = math.floor(lowest(delay))
            rest = delay - earliest
            cos, sin = cos_sin(delay * turns_per_sample)
            whole[count, 0], whole[count, 1], whole[count, 2] = leg, legs.indices[leg], earliest
            store(table, (count, 0, 0), rest)
            store(table, (count, 1, 0), weight * cos)
            store(table, (count, 2, 0), weight * sin)
            count, largest = count + 1, where_below(largest, rest, rest, largest)
    return count, highest(largest)


@formula
def _interpolate(samples: Floats, row: int, start: int, position: Lanes) -> tuple[Lanes, Lanes]:
    """The trace at start + position, for positions from 0 to below LANES."""
    start = min(max(start, 0), samples.shape[2] - LANES - 1)
    fraction = position - math.floor(position)
    real, next_real = (
        pick(load(samples, (row, 0, start)), position),
        pick(load(samples, (row, 0, start + 1)), position),
    )
    imag, next_imag = (
        pick(load(samples, (row, 1, start)), position),
        pick(load(samples, (row, 1, start + 1)), position),
    )
    return real + fraction * (next_real - real), imag + fraction * (next_imag - imag)


@kernel
def delay_and_sum(
    out: Complexes,
    samples: Floats,
    rows: Integers,
    transmits: Legs,
    receives: Legs,
    pixels: Pixels,
    scale: tuple[float, float],
    one_of_each_pair: bool,
) -> None:
    """Fill ``out``, (line, receive, padded depth) and zero at first. With one row, the receivers are summed too."""
    outward, outward_whole = (registers(len(transmits.indices), 3), np.empty((len(transmits.indices), 3), np.int64))
    back, back_whole = registers(len(receives.indices), 3), np.empty((len(receives.indices), 3), np.int64)
    for depth in range(0, out.shape[2], LANES):
        for line in range(len(out)):
            senders, outward_rest = _tabulate(outward, outward_whole, transmits, pixels, line, depth, scale)
            if one_of_each_pair:
                back, back_whole, listeners, back_rest = outward, outward_whole, senders, outward_rest
            else:
                listeners, back_rest = _tabulate(back, back_whole, receives, pixels, line, depth, scale)
            reach = int(outward_rest + back_rest) + 1
            total_real, total_imag = repeat(0), repeat(0)
            for r in range(listeners):
                sum_real, sum_imag, rest = repeat(0), repeat(0), load(back, (r, 0, 0))
                for t in range(r + 1 if one_of_each_pair else senders):
                    row = rows[np.uint64(back_whole[r, 1]), np.uint64(outward_whole[t, 1])]
                    start, position = outward_whole[t, 2] + back_whole[r, 2], load(outward, (t, 0, 0)) + rest
                    real, imag = _interpolate(samples, row, start, position)
                    for further in range(LANES, reach, LANES):  # only on coarse grids
                        far_real, far_imag = _interpolate(samples, row, start + further, position)
                        real = where_below(position, further, real, far_real)
                        imag = where_below(position, further, imag, far_imag)
                    cos, sin = load(outward, (t, 1, 0)), load(outward, (t, 2, 0))
                    sum_real += real * cos - imag * sin
                    sum_imag += real * sin + imag * cos
                cos, sin = load(back, (r, 1, 0)), load(back, (r, 2, 0))
                real, imag = sum_real * cos - sum_imag * sin, sum_real * sin + sum_imag * cos
                if out.shape[1] > 1:
                    store_complex(out, (line, back_whole[r, 0], depth), real, imag)
                total_real, total_imag = total_real + real, total_imag + imag
            if out.shape[1] == 1:
                store_complex(out, (line, 0, depth), total_real, total_imag)
