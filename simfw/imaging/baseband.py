"""RF traces, mixed down to baseband, where linear interpolation is accurate."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.acquisition.channel_data import Geometry
from simfw.compute.jit import kernel
from simfw.compute.lanes import LANES
from simfw.compute.phasors import phasor
from simfw.compute.threads import thread_map
from simfw.parameters import Complexes, Floats, InputError, Integers, Mask

SILENCE = LANES + 1
"""Zeros at each end of a trace: a read that is clamped to the trace finds nothing else."""


class Baseband(NamedTuple):
    samples: Floats  # (trace, real or imaginary, sample)
    rows: Integers  # (receive, transmit): the trace of each pair
    start: float  # the time of sample 0, at which the carrier's phase is zero
    rate: float
    peak: float  # the largest RF value


def to_baseband(traces: Floats, geometry: Geometry, wanted: Mask, *, add_reciprocal: bool) -> Baseband:
    """The ``wanted`` pairs of the (transmit, receive, time) traces, each plus its reciprocal if asked."""
    rf_rate, carrier = geometry.sampling_frequency, geometry.center_frequency
    if rf_rate < 2 * carrier:
        raise InputError(f"data: RF sampled at {rf_rate:g} Hz cannot hold its center_frequency, {carrier:g} Hz")
    duration = len(geometry.time)
    rf_length = fft.next_fast_len(duration + round(4 * rf_rate / carrier), real=True)
    ratio = float(np.clip(rf_rate, 3.9 * carrier, 6 * carrier)) / rf_rate
    length = rf_length if ratio == 1 else fft.next_fast_len(round(rf_length * ratio))
    rate = rf_rate * length / rf_length
    count = (duration - 1) * length // rf_length + 1
    mixer = phasor(-carrier / rate * (SILENCE + np.arange(count))) * np.float32(2 / rf_length)
    bins = min(rf_length // 2 + 1, length // 2 + round(carrier / rate * length))

    ends = np.cumsum(wanted.sum(axis=1))
    samples = np.zeros((ends[-1] + 1, 2, count + 2 * SILENCE), np.float32)
    rows = np.full(wanted.shape, ends[-1], np.int32)
    rows[wanted] = np.arange(ends[-1])

    def demodulate(transmit: int) -> float:
        receivers = np.flatnonzero(wanted[transmit])
        rf = np.zeros((len(receivers), rf_length), np.float32)
        rf[:, :duration] = traces[transmit, receivers]
        if add_reciprocal:
            rf[:, :duration] += traces[receivers, transmit]
            rf[receivers == transmit] /= 2
        peak = float(np.abs(rf).max())
        if not np.isfinite(peak):
            raise InputError(f"data: transmit {transmit} holds NaN or infinity")
        spectrum = fft.rfft(rf)[:, :bins]
        spectrum[:, 0] /= 2
        analytic = fft.ifft(spectrum, length, norm="forward")
        _mix(samples[ends[transmit] - len(receivers) : ends[transmit]], analytic, mixer)
        return peak

    peaks = thread_map(demodulate, np.flatnonzero(wanted.any(axis=1)).tolist())
    return Baseband(samples, np.ascontiguousarray(rows.T), geometry.time[0] - SILENCE / rate, rate, max(peaks))


@kernel
def _mix(samples: Floats, analytic: Complexes, mixer: Complexes) -> None:
    for trace in range(len(samples)):
        real, imag = samples[trace, 0, SILENCE:], samples[trace, 1, SILENCE:]
        for k in range(len(mixer)):
            value = analytic[trace, k] * mixer[k]
            real[k], imag[k] = value.real, value.imag
