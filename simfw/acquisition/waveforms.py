"""Functions of time that serve as a drive or as an impulse response.

Each has a ``support``, the interval outside which it vanishes, and a ``spectrum``,
∫ w(t) exp(−2πi f t) dt, which vanishes above ``highest_frequency``.
"""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.polynomial.polynomial import polyval
from pydantic import Field, field_validator

from simfw.parameters import Complexes, Floats, Frequency, InputError, Parameters, SamplingFrequency, within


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
        return np.full(frequencies.shape, 1e-6, complex)


class Gaussian(Parameters):
    """exp(−t²/2σ²) cos(2π·frequency·t), whose spectrum is ``bandwidth``·frequency wide at −6 dB."""

    kind: Literal["gaussian"] = "gaussian"
    frequency: Frequency
    bandwidth: Annotated[float, within(0.01, 2, "(a fraction of the frequency)")]

    @property
    def sigma(self) -> float:
        return math.sqrt(2 * math.log(2)) / (math.pi * self.bandwidth * self.frequency)

    @property
    def support(self) -> tuple[float, float]:
        # Alone it has fallen to 3e-4 here; convolved with itself, to 1e-7 at twice the time.
        return -4 * self.sigma, 4 * self.sigma

    @property
    def highest_frequency(self) -> float:
        return self.frequency + 4.5 / (2 * math.pi * self.sigma)

    def spectrum(self, frequencies: Floats) -> Complexes:
        offsets = np.stack([frequencies - self.frequency, frequencies + self.frequency])
        lobes = np.exp(-2 * (math.pi * self.sigma * offsets) ** 2)
        return np.asarray(lobes.sum(axis=0) * self.sigma * math.sqrt(math.pi / 2), complex)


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


ImpulseResponse = Annotated[Gaussian | Sampled, Field(discriminator="kind")]
Drive = Annotated[Impulse | Gaussian | SquareWave | Sampled, Field(discriminator="kind")]
