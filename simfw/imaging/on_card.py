"""Focusing on the card: the twins of the functions in ``on_cpu``, with a thread to each value of the result."""

import math
from typing import Any

import numpy as np
from numba import cuda

from simfw.acquisition.windows import WindowName, window_weights
from simfw.compute.cuda import card_kernel, launch
from simfw.compute.devices import CARD
from simfw.compute.phasors import cos_sin
from simfw.imaging.legs import Clock, Legs, delay_of
from simfw.parameters import Complexes, Floats, Integers


def apply_window(weights: Floats, name: WindowName, distances: Floats, halves: Floats) -> None:
    weights *= window_weights(name, CARD.put(distances)[..., None], CARD.put(halves))


def mix_down(samples: Floats, signals: Complexes, mixer: Complexes, first: int) -> None:
    mixed, kept = signals[:, : len(mixer)] * mixer, slice(first, first + len(mixer))
    samples[:, 0, kept], samples[:, 1, kept] = mixed.real, mixed.imag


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
    arrays = samples, rows, *transmits, *receives, pixels
    launch(_delay_and_sum, out.size, out, *map(CARD.put, arrays), *map(np.float32, clock), one_of_each_pair)


@card_kernel
def _delay_and_sum(
    items: int,
    out: Complexes,
    samples: Floats,
    rows: Integers,
    senders: Integers,
    outward: Floats,
    outward_weights: Floats,
    listeners: Integers,
    back: Floats,
    back_weights: Floats,
    pixels: Floats,
    samples_per_metre: float,
    turns_per_sample: float,
    one_of_each_pair: bool,
) -> None:
    _, lines, channels, depths = out.shape
    last = np.float32(samples.shape[3] - 2)
    for item in range(cuda.grid(1), items, cuda.gridsize(1)):
        depth, channel = item % depths, item // depths % channels
        line, frame = item // (depths * channels) % lines, item // (depths * channels * lines)
        pixel = pixels[line, 0, depth], pixels[line, 1, depth], pixels[line, 2, depth]
        total: Any = np.complex64(0)
        for r in range(channel, channel + 1 if channels > 1 else len(listeners)):
            if back_weights[line, r, depth] == 0:
                continue
            returning = delay_of(back, r, pixel, samples_per_metre)
            for t in range(r + 1 if one_of_each_pair else len(senders)):
                weight = outward_weights[line, t, depth] * back_weights[line, r, depth]
                if weight == 0:
                    continue
                delay = np.float32(delay_of(outward, t, pixel, samples_per_metre) + returning)
                position = min(max(delay, np.float32(0)), last)  # a trace begins and ends with silence
                row, k = rows[listeners[r], senders[t]], math.floor(position)
                before = complex(samples[frame, row, 0, int(k)], samples[frame, row, 1, int(k)])
                after = complex(samples[frame, row, 0, int(k) + 1], samples[frame, row, 1, int(k) + 1])
                cos, sin = cos_sin(delay * turns_per_sample)
                total += (before + (position - k) * (after - before)) * complex(weight * cos, weight * sin)
        out[frame, line, channel, depth] = total
