"""Functions of time that serve as a drive or as an impulse response.

Each has a ``support``, the interval outside which it vanishes, and a ``spectrum``,
∫ w(t) exp(−2πi f t) dt, which vanishes above ``highest_frequency``.
"""

import math
from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from numpy.polynomial.polynomial import polyval
from pydantic import Field, field_validator
from scipy.special import ndtr, ndtri

from simfw.acquisition.patches import gauss_legendre
from simfw.acquisition.windows import WindowName, window_weights
from simfw.parameters import Complexes, Floats, Frequency, InputError, Parameters, SamplingFrequency, within

IMPULSE_AREA = 1e-6


class Impulse(Parameters):
    """A Dirac pulse with an area of one microsecond."""

    kind: Literal["impulse"] = "impulse"

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, 0.0

    @property
    def highest_frequency(self) -> float:
        return math.inf

    def spectrum(self, frequencies: Floats) -> Complexes:
        return np.full(frequencies.shape, IMPULSE_AREA, complex)


class Gaussian(Parameters):
    """exp(−t²/2σ²) cos(2π·frequency·t), whose spectrum is ``bandwidth``·frequency wide at −6 dB.

    Above a bandwidth of 0.8 it passes much at low frequencies, unlike a real element; ``BandPass`` does not.
    """

    kind: Literal["gaussian"] = "gaussian"
    frequency: Frequency
    bandwidth: Annotated[float, within(0.01, 2, "(a fraction of the frequency)")]

    @property
    def sigma(self) -> float:
        return math.sqrt(2 * math.log(2)) / (math.pi * self.bandwidth * self.frequency)

    @property
    def support(self) -> tuple[float, float]:
        return -4.5 * self.sigma, 4.5 * self.sigma  # all but 2e-10 of its energy

    @property
    def highest_frequency(self) -> float:
        return self.frequency + 4.5 / (2 * math.pi * self.sigma)

    def spectrum(self, frequencies: Floats) -> Complexes:
        offsets = np.stack([frequencies - self.frequency, frequencies + self.frequency])
        lobes = np.exp(-2 * (math.pi * self.sigma * offsets) ** 2)
        return np.asarray(lobes.sum(axis=0) * self.sigma * math.sqrt(math.pi / 2), complex)


class BandPass(Parameters):
    """An impulse response with a flat top and smooth slopes: a sinc under a Gaussian, with a peak near 1.

    ``bandwidth`` is that of the round trip at −6 dB, as data sheets give it.
    """

    kind: Literal["band_pass"] = "band_pass"
    frequency: Frequency
    bandwidth: Annotated[float, within(0.01, 1.5, "(a fraction of the frequency)")]

    @property
    def _slope(self) -> float:
        """In hertz. It is steep enough to reach the top, and to have fallen by 70 dB at zero."""
        return self.frequency * min(self.bandwidth / 5, (1 - self.bandwidth / 2) / 4)

    @property
    def support(self) -> tuple[float, float]:
        return -4.5 / (2 * math.pi * self._slope), 4.5 / (2 * math.pi * self._slope)

    @property
    def highest_frequency(self) -> float:
        return self.frequency * (1 + self.bandwidth / 2) + 5 * self._slope

    def spectrum(self, frequencies: Floats) -> Complexes:
        half = self.frequency * self.bandwidth / 2 + self._slope * ndtri(math.sqrt(0.5))
        offsets = np.abs([frequencies - self.frequency, frequencies + self.frequency])
        lobes = ndtr((half - offsets) / self._slope) - ndtr((-half - offsets) / self._slope)
        return np.asarray(lobes.sum(axis=0) / (4 * half), complex)


class SquareWave(Parameters):
    """Half cycles of +1 and −1 in turn, from t = 0."""

    kind: Literal["square"] = "square"
    frequency: Frequency
    cycles: Annotated[float, Field(ge=0.5, le=1000, multiple_of=0.5)]

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, self.cycles / self.frequency

    @property
    def highest_frequency(self) -> float:
        return math.inf

    def spectrum(self, frequencies: Floats) -> Complexes:
        half = 0.5 / self.frequency
        half_cycle = half * np.sinc(frequencies * half) * np.exp(-1j * np.pi * frequencies * half)
        signs = (-1.0) ** np.arange(round(2 * self.cycles))
        return np.asarray(half_cycle * polyval(np.exp(-2j * np.pi * frequencies * half), signs))


class _Sweep(Parameters):
    """A sine from t = 0, whose frequency changes evenly, under a window."""

    window: WindowName = "rectangular"

    @abstractmethod
    def _sweep(self) -> tuple[float, float, float]:
        """The first and the last frequency, and the duration."""

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, self._sweep()[2]

    @property
    def highest_frequency(self) -> float:
        return math.inf

    def spectrum(self, frequencies: Floats) -> Complexes:
        """By Gauss-Legendre quadrature, on panels that are at most two cycles of the integrand long."""
        first, last, duration = self._sweep()
        fastest = max(first, last) + np.abs(frequencies).max()
        panels = 8 * math.ceil(duration * fastest / 16)  # the windows' kinks fall on eighths
        (nodes, weights), length = gauss_legendre(12), duration / panels
        offsets = (nodes + 1) / 2 * length
        time = np.arange(panels)[:, None] * length + offsets
        values = np.sin(2 * np.pi * time * (first + (last - first) * time / (2 * duration)))
        values *= window_weights(self.window, np.abs(time - duration / 2), duration / 2) * weights * length / 2
        over_panels = polyval(np.exp(-2j * np.pi * frequencies * length), values)
        return np.asarray((over_panels * np.exp(-2j * np.pi * np.outer(offsets, frequencies))).sum(axis=0))


class ToneBurst(_Sweep):
    """``cycles`` of sin(2π·frequency·t) under a ``window``."""

    kind: Literal["tone_burst"] = "tone_burst"
    frequency: Frequency
    cycles: Annotated[float, Field(ge=0.5, le=1000)]

    def _sweep(self) -> tuple[float, float, float]:
        return self.frequency, self.frequency, self.cycles / self.frequency


class Chirp(_Sweep):
    """A linear sweep through ``bandwidth``·frequency around ``frequency``; downwards if that is negative."""

    kind: Literal["chirp"] = "chirp"
    frequency: Frequency
    bandwidth: Annotated[float, within(-2, 2, "(a fraction of the frequency)")]
    duration: Annotated[float, within(1e-9, 1e-3, "seconds")]

    def _sweep(self) -> tuple[float, float, float]:
        return self.frequency * (1 - self.bandwidth / 2), self.frequency * (1 + self.bandwidth / 2), self.duration


class Sampled(Parameters):
    """The band-limited function through ``samples``, the first of which is at t = 0."""

    kind: Literal["sampled"] = "sampled"
    samples: Annotated[tuple[float, ...], Field(min_length=1, max_length=200_000, repr=False)]
    sampling_frequency: SamplingFrequency

    @field_validator("samples")
    @classmethod
    def _not_silent(cls, samples: tuple[float, ...]) -> tuple[float, ...]:
        if not any(samples):
            raise InputError("all are zero")
        return samples

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, (len(self.samples) - 1) / self.sampling_frequency

    @property
    def highest_frequency(self) -> float:
        return self.sampling_frequency / 2

    def spectrum(self, frequencies: Floats) -> Complexes:
        delay = np.exp(-2j * np.pi * frequencies / self.sampling_frequency)
        below_nyquist = np.abs(frequencies) < self.highest_frequency
        return np.asarray(polyval(delay, self.samples) * below_nyquist / self.sampling_frequency)


Waveform = Impulse | Gaussian | BandPass | SquareWave | ToneBurst | Chirp | Sampled
ImpulseResponse = Annotated[Gaussian | BandPass | Sampled, Field(discriminator="kind")]
Drive = Annotated[Waveform, Field(discriminator="kind")]
