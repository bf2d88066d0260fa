"""The simulator's loop nests on the card: the twins of those in ``on_cpu``, with a thread to each scatterer."""

import numpy as np
from numba import cuda

from simfw.acoustics.rays import (
    Frequencies,
    advance,
    element_frame,
    first_wave,
    ray,
    sight_from,
    spared_loss,
    steps_between_starts,
)
from simfw.compute.cuda import card_kernel, launch
from simfw.compute.devices import CARD
from simfw.parameters import Complexes, Floats, Integers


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
    wavenumbers = (frequencies.values / frequencies.sound_speed).astype(np.float32)
    step, run = np.float32(frequencies.step / frequencies.sound_speed), steps_between_starts(frequencies.precision)
    spans = np.column_stack([first_nodes[designs], first_nodes[designs + 1]])
    # An empty array has no address on the card, so these two get a spare item.
    steered, lossy, gamma = bool(len(steering)), bool(len(frequencies.gamma)), np.append(frequencies.gamma, 0)
    steering = steering if steered else np.zeros((1, 1, 1), np.float32)
    arrays = nodes, spans, axes, tilts, rows, steering, wavenumbers, gamma
    launch(_integrate, out.shape[1] * out.shape[2], out, *map(CARD.put, arrays), step, run, soft, steered, lossy)


def add_short_traces(signals: Complexes, short: Complexes, starts: Integers) -> None:
    width = min(short.shape[2], signals.shape[2])
    launch(_add_short_traces, starts.size * width, signals, short, CARD.put(starts % signals.shape[2]), width)


@card_kernel
def _integrate(
    items: int,
    out: Complexes,
    nodes: Floats,
    spans: Integers,
    axes: Floats,
    tilts: Floats,
    rows: Floats,
    steering: Floats,
    wavenumbers: Floats,
    gamma: Complexes,
    step: np.float32,
    run: int,
    soft: bool,
    steered: bool,
    lossy: bool,
) -> None:
    zero = np.float32(0)
    for item in range(cuda.grid(1), items, cuda.gridsize(1)):
        e, s = item // out.shape[2], item % out.shape[2]
        weight, further = (steering[e, 0, s], steering[e, 1, s]) if steered else (np.float32(1), zero)
        sight = sight_from(element_frame(axes, tilts, e), (rows[0, s], rows[1, s], rows[2, s]), further, soft)
        for f in range(len(out)):
            out[f, e, s] = 0
        for node in range(spans[e, 0], spans[e, 1]):
            shorter = ray((nodes[node, 0], nodes[node, 1], nodes[node, 2]), sight)[2]
            for start in range(0, len(out), run):
                wave = first_wave(nodes, node, sight, (0, zero, zero), wavenumbers[start], step)
                for f in range(start, min(start + run, len(out))):
                    term = complex(wave[0], wave[1])
                    if lossy:
                        real, imag = spared_loss(gamma[f], shorter)
                        term *= complex(np.float32(real), np.float32(imag))
                    out[f, e, s] += term
                    wave = advance(wave)
        for f in range(len(out)):
            out[f, e, s] *= complex(weight * rows[3, s], weight * rows[4, s])


@card_kernel
def _add_short_traces(items: int, signals: Complexes, short: Complexes, starts: Integers, width: int) -> None:
    period = signals.shape[2]
    for item in range(cuda.grid(1), items, cuda.gridsize(1)):
        pair, first = item // width, item % width
        row, column = pair // short.shape[1], pair % short.shape[1]
        for k in range(first, short.shape[2], period):  # so that no two threads add to one sample
            signals[row, column, (starts[row, column] + first) % period] += short[row, column, k]
