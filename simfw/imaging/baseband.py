"""RF or IQ traces at baseband, at a rate at which linear interpolation is accurate."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from simfw.acquisition.channel_data import Geometry
from simfw.compute.devices import device_of, loops
from simfw.compute.lanes import LANES
from simfw.compute.phasors import phasor
from simfw.compute.threads import pieces
from simfw.imaging.filters import offset_blocker
from simfw.parameters import Floats, InputError, Integers, Mask

SILENCE = LANES
"""Zeros at each end of a trace: a read that is clamped to the trace finds nothing else."""

_SAMPLES_AT_ONCE = 50_000


class Baseband(NamedTuple):
    samples: Floats  # (frame, trace, real or imaginary, sample)
    rows: Integers  # (receive, transmit): the trace of each pair
    start: float  # the time of sample 0, at which the carrier's phase is zero
    rate: float
    peak: float  # the largest input value


def to_baseband(frames: list[Floats], geometry: Geometry, wanted: Mask, *, add_reciprocal: bool) -> Baseband:
    """The ``wanted`` pairs of each (transmit, receive, time) frame, each plus its reciprocal if asked."""
    device = device_of(frames[0])
    given_rate, carrier, is_iq = geometry.sampling_frequency, geometry.center_frequency, np.iscomplexobj(frames[0])
    zone = 0 if is_iq else geometry.nyquist_zone
    duration = len(geometry.time)
    given_length = fft.next_fast_len(duration + max(round(4 * given_rate / carrier), 16), real=True)
    ratio = float(np.clip(given_rate, 3.9 * carrier, 6 * carrier)) / given_rate
    length = given_length if ratio == 1 else fft.next_fast_len(round(given_length * ratio))
    rate = given_rate * length / given_length
    count = (duration - 1) * length // given_length + 1
    since_start = (SILENCE + np.arange(count)) / rate
    start = geometry.time[0] - SILENCE / rate
    mixer = phasor(geometry.modulation_frequency * (start + since_start) - carrier * since_start) / np.float32(
        given_length
    )

    onset = device.put(offset_blocker(geometry, given_length))

    def resampled(traces: NDArray[Any]) -> Any:
        if is_iq:
            spectrum, half = device.fft.fft(traces), (min(given_length, length) - 1) // 2
            resized = device.xp.zeros((len(traces), length), np.complex64)
            resized[:, : half + 1], resized[:, -half:] = spectrum[:, : half + 1], spectrum[:, -half:]
            return device.fft.ifft(resized, norm="forward", overwrite_x=True)
        # The analytic signal, over two, of what lies within half the new rate of the carrier.
        spectrum = device.fft.rfft(traces)
        spectrum[:, : len(onset)] *= onset
        if zone:
            lowest = (zone * given_length + 1) // 2
            spectrum = np.pad(spectrum[:, ::-1].conj() if zone % 2 else spectrum, ((0, 0), (lowest, 0)))
        return device.fft.ifft(spectrum[:, : length // 2 + round(carrier / rate * length)], length, norm="forward")

    mixer = device.put(mixer * np.float32(1 if is_iq else 2))
    transmits, receivers = map(device.put, np.nonzero(wanted))
    samples = device.xp.zeros((len(frames), len(transmits) + 1, 2, count + 2 * SILENCE), np.float32)
    rows = np.full(wanted.shape, len(transmits), np.int32)
    rows[wanted] = np.arange(len(transmits))

    def convert(task: tuple[int, slice]) -> float:
        (frame, some), values = task, frames[task[0]]
        traces = device.xp.zeros((some.stop - some.start, given_length), np.complex64 if is_iq else np.float32)
        traces[:, :duration] = values[transmits[some], receivers[some]]
        if add_reciprocal:
            traces[:, :duration] += values[receivers[some], transmits[some]]
            traces[transmits[some] == receivers[some]] /= 2
        peak = float(np.abs(traces.view(np.float32)).max())
        if not np.isfinite(peak):
            spoilt = transmits[some][~np.isfinite(traces).all(axis=1)]
            raise InputError(f"data: transmit {int(spoilt[0])} holds NaN or infinity")
        loops("simfw.imaging", device).mix_down(samples[frame, some], resampled(traces), mixer, SILENCE)
        return peak

    runs = pieces(len(transmits), device.at_once(_SAMPLES_AT_ONCE // length, 40 * max(length, given_length)))
    peaks = device.map(convert, product(range(len(frames)), runs))
    return Baseband(samples, device.put(np.ascontiguousarray(rows.T)), start, rate, max(peaks))
