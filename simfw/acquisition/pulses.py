"""The two-way pulse: drive ∗ impulse response ∗ impulse response."""

import math
from abc import abstractmethod
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.acquisition.waveforms import Drive, Gaussian, Impulse, ImpulseResponse, Waveform
from simfw.parameters import Complexes, Floats, InputError, Parameters

_NEGLIGIBLE = 1e-12  # share of the pulse's energy, far below the tightest tolerance


class Signal(Parameters):
    """A convolution of waveforms, moved earlier in time by ``lag``."""

    @property
    @abstractmethod
    def waveforms(self) -> tuple[Waveform, ...]: ...

    def spectrum(self, frequencies: Floats) -> Complexes:
        """∫ p(t) exp(−2πi f t) dt."""
        return np.asarray(_uncentred_spectrum(self, frequencies) * np.exp(2j * np.pi * frequencies * self.lag))

    def energy_spectrum(self) -> tuple[Floats, Floats]:
        """Even frequencies from zero to the end of the spectrum, and the share of the energy at each."""
        analysis = _analyse(self)
        return analysis.frequencies, analysis.energy

    @property
    def lag(self) -> float:
        """When the envelope would peak without the move: what to add to reach the waveforms' own clock."""
        return _analyse(self).lag

    @property
    def correlation_time(self) -> float:
        """∫|P|⁴ / (∫|P|²)² in seconds: the axial size of a speckle, whatever the pulse's phase."""
        frequencies, energy = self.energy_spectrum()
        return float(energy @ energy / frequencies[1])

    @property
    def support(self) -> tuple[float, float]:
        """The first and last time."""
        start, end = _uncentred_support(self)
        return start - self.lag, end - self.lag

    @property
    def center_frequency(self) -> float:
        """The mean frequency of the pulse's energy, to six digits."""
        frequencies, energy = self.energy_spectrum()
        return float(f"{frequencies @ energy:.6g}")

    def energy_above(self, frequency: float) -> float:
        """The share of the pulse's energy above ``frequency``."""
        frequencies, energy = self.energy_spectrum()
        return float(energy[frequencies > frequency].sum())

    @property
    def sampling_frequency(self) -> float:
        """The default RF rate: 4, 6, 8, … times the centre frequency, the first that aliases under −60 dB."""
        nyquist = 2 * self.center_frequency
        while self.energy_above(nyquist) > 1e-6:
            nyquist += self.center_frequency
        return 2 * nyquist

    def checked_sampling_frequency(self, rate: float | None) -> float:
        """The rate asked for, unless it is too low; by default ``sampling_frequency``."""
        if rate is not None and (aliased := self.energy_above(rate / 2)) > 0.01:
            raise InputError(
                f"sampling_frequency: {rate:g} Hz aliases {aliased:.0%} of the pulse's energy; "
                f"the default is {self.sampling_frequency:g} Hz"
            )
        return rate or self.sampling_frequency


class Convolution(Signal):
    """Any waveforms; unless ``centred``, on their own clock."""

    parts: tuple[Waveform, ...]
    centred: bool = True

    @property
    def waveforms(self) -> tuple[Waveform, ...]:
        return self.parts

    @property
    def lag(self) -> float:
        return super().lag if self.centred else 0.0


class Pulse(Signal):
    """A drive, and the impulse response that shapes it on transmit and again on receive.

    ``receive_response`` replaces the second. The pulse is moved by ``lag``, so that its envelope peaks at t = 0.
    """

    impulse_response: ImpulseResponse
    drive: Drive = Impulse()
    receive_response: ImpulseResponse | None = None

    @property
    def waveforms(self) -> tuple[Waveform, ...]:
        return self.drive, self.impulse_response, self.receive_response or self.impulse_response

    @property
    def emitted(self) -> Signal:
        """The one-way pulse, centred in the same way."""
        return Convolution(parts=(self.drive, self.impulse_response))


def gaussian_pulse(*, frequency: float, bandwidth: float, drive: Drive | None = None) -> Pulse:
    """A Gaussian impulse response, ``bandwidth`` wide (one way, −6 dB), driven by an impulse by default."""
    return Pulse(impulse_response=Gaussian(frequency=frequency, bandwidth=bandwidth), drive=drive or Impulse())


class _Analysis(NamedTuple):
    frequencies: Floats
    energy: Floats
    lag: float


def _uncentred_spectrum(pulse: Signal, frequencies: Floats) -> Complexes:
    return np.asarray(np.prod([waveform.spectrum(frequencies) for waveform in pulse.waveforms], axis=0))


def _uncentred_support(pulse: Signal) -> tuple[float, float]:
    start, end = np.sum([waveform.support for waveform in pulse.waveforms], axis=0)
    return float(start), float(end)


@lru_cache(maxsize=64)
def _analyse(pulse: Signal) -> _Analysis:
    start, end = _uncentred_support(pulse)
    highest = min(waveform.highest_frequency for waveform in pulse.waveforms)
    count = max(512, math.ceil(2 * (end - start) * highest))
    if count > 500_000:
        raise InputError(f"pulse: it lasts {end - start:.3g} s, too long for frequencies up to {highest:.3g} Hz")
    frequencies = np.arange(count) * (highest / count)
    energy = np.abs(_uncentred_spectrum(pulse, frequencies)) ** 2
    # Finely sampled waveforms reach far beyond their band, so look again at the band alone.
    remaining = np.cumsum(energy[::-1])[::-1]
    count = int(np.count_nonzero(remaining > _NEGLIGIBLE * remaining[0]))
    frequencies = np.linspace(0, frequencies[count - 1], max(512, 2 * count))
    spectrum = _uncentred_spectrum(pulse, frequencies)
    energy = np.abs(spectrum) ** 2

    length = fft.next_fast_len(16 * len(frequencies))
    period = 1 / frequencies[1]
    first = (start + end - period) / 2
    envelope = np.abs(fft.ifft(spectrum * np.exp(2j * np.pi * frequencies * first), length))
    envelope /= envelope.max()
    step = period / length
    return _Analysis(frequencies, energy / energy.sum(), float(first + step * _peak_position(envelope)))


def _peak_position(envelope: Floats) -> float:
    """The peak, between samples; for the rippled top of a long burst, the middle of its outermost peaks."""
    before, here, after = envelope[:-2], envelope[1:-1], envelope[2:]
    outermost = np.flatnonzero((here > before) & (here >= after) & (here > 0.9))[[0, -1]]
    left, top, right = before[outermost], here[outermost], after[outermost]
    return float(np.mean(outermost + 1 + (right - left) / (2 * (2 * top - left - right))))
