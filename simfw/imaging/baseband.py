"""RF or IQ traces at baseband, at a rate at which linear interpolation is accurate."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from simfw.acquisition.channel_data import Geometry
from simfw.compute.jit import kernel
from simfw.compute.lanes import LANES
from simfw.compute.phasors import phasor
from simfw.compute.threads import thread_map
from simfw.imaging.filters import offset_blocker
from simfw.parameters import Complexes, Floats, InputError, Integers, Mask

SILENCE = LANES
"""Zeros at each end of a trace: a read that is clamped to the trace finds nothing else."""


class Baseband(NamedTuple):
    samples: Floats  # (frame, trace, real or imaginary, sample)
    rows: Integers  # (receive, transmit): the trace of each pair
    start: float  # the time of sample 0, at which the carrier's phase is zero
    rate: float
    peak: float  # the largest input value


def to_baseband(frames: list[Floats], geometry: Geometry, wanted: Mask, *, add_reciprocal: bool) -> Baseband:
    """The ``wanted`` pairs of each (transmit, receive, time) frame, each plus its reciprocal if asked."""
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

    onset = offset_blocker(geometry, given_length)

    def resampled(traces: NDArray[Any]) -> Complexes:
        if is_iq:
            spectrum, half = fft.fft(traces), (min(given_length, length) - 1) // 2
            resized = np.zeros((len(traces), length), np.complex64)
            resized[:, : half + 1], resized[:, -half:] = spectrum[:, : half + 1], spectrum[:, -half:]
            return fft.ifft(resized, norm="forward", overwrite_x=True)
        # The analytic signal, over two, of what lies within half the new rate of the carrier.
        spectrum = fft.rfft(traces)
        spectrum[:, : len(onset)] *= onset
        if zone:
            lowest = (zone * given_length + 1) // 2
            spectrum = np.pad(spectrum[:, ::-1].conj() if zone % 2 else spectrum, ((0, 0), (lowest, 0)))
        return fft.ifft(spectrum[:, : length // 2 + round(carrier / rate * length)], length, norm="forward")

    mixer *= 1 if is_iq else 2
    ends = np.cumsum(wanted.sum(axis=1))
    samples = np.zeros((len(frames), ends[-1] + 1, 2, count + 2 * SILENCE), np.float32)
    rows = np.full(wanted.shape, ends[-1], np.int32)
    rows[wanted] = np.arange(ends[-1])

    def convert(task: tuple[int, int]) -> float:
        frame, transmit = task
        receivers = np.flatnonzero(wanted[transmit])
        traces = np.zeros((len(receivers), given_length), np.complex64 if is_iq else np.float32)
        traces[:, :duration] = frames[frame][transmit, receivers]
        if add_reciprocal:
            traces[:, :duration] += frames[frame][receivers, transmit]
            traces[receivers == transmit] /= 2
        peak = float(np.abs(traces.view(np.float32)).max())
        if not np.isfinite(peak):
            raise InputError(f"data: transmit {transmit} holds NaN or infinity")
        _mix(samples[frame, ends[transmit] - len(receivers) : ends[transmit]], resampled(traces), mixer)
        return peak

    peaks = thread_map(
        convert, [(k, t) for k in range(len(frames)) for t in np.flatnonzero(wanted.any(axis=1)).tolist()]
    )
    return Baseband(samples, np.ascontiguousarray(rows.T), start, rate, max(peaks))


@kernel
def _mix(samples: Floats, signals: Complexes, mixer: Complexes) -> None:
    for trace in range(len(samples)):
        real, imag = samples[trace, 0, SILENCE:], samples[trace, 1, SILENCE:]
        for k in range(len(mixer)):
            value = signals[trace, k] * mixer[k]
            real[k], imag[k] = value.real, value.imag
