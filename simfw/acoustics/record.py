"""The record's time and frequency grids, and the way from its spectrum to RF traces."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.acoustics.band import Band
from simfw.compute.devices import device_of
from simfw.parameters import Complexes, Floats


class TimeAxis(NamedTuple):
    """Samples at whole multiples of the sampling period."""

    first: int
    size: int
    sampling_frequency: float

    @classmethod
    def covering(cls, start: float, end: float, sampling_frequency: float) -> "TimeAxis":
        first = math.floor(start * sampling_frequency)
        return cls(first, math.ceil(end * sampling_frequency) - first + 1, sampling_frequency)

    @property
    def times(self) -> Floats:
        return (self.first + np.arange(self.size)) / self.sampling_frequency


class Record(NamedTuple):
    """Echoes are gathered in one period of a complex signal, mixed down by ``lowest`` and sampled at ``rate``."""

    axis: TimeAxis
    period_samples: int  # of RF
    first_bin: int
    bins: int

    @classmethod
    def holding(cls, axis: TimeAxis, band: Band) -> "Record":
        period_samples = fft.next_fast_len(axis.size, real=True)
        spacing = axis.sampling_frequency / period_samples
        # A cell's grid starts on the lowest frequency and stops one step short of the top: leave it room.
        low, high = band.window.low, band.window.high + (band.window.high - band.window.low) / 80
        first_bin = math.floor(low / spacing)
        return cls(axis, period_samples, first_bin, fft.next_fast_len(math.ceil(high / spacing) + 1 - first_bin))

    @property
    def spacing(self) -> float:
        return self.axis.sampling_frequency / self.period_samples

    @property
    def lowest(self) -> float:
        return self.first_bin * self.spacing

    @property
    def rate(self) -> float:
        return self.bins * self.spacing

    @property
    def frequencies(self) -> Floats:
        return (self.first_bin + np.arange(self.bins)) * self.spacing

    def traces(self, spectra: Complexes) -> Floats:
        """Samples of the real signals with these spectra, whose time zero is the first sample.

        The spectra vanish below zero. What lies above the Nyquist frequency folds back, as in a converter.
        """
        length, device = self.period_samples, device_of(spectra)
        half = device.xp.zeros((*spectra.shape[:-1], length // 2 + 1), np.complex64)
        first, end = max(self.first_bin, 0), self.first_bin + self.bins
        for multiple in range(0, end + length // 2, length):
            rising = range(max(first, multiple), min(end, multiple + length // 2 + 1))
            falling = range(max(first, multiple - length // 2), min(end, multiple + 1))
            if rising:
                part = spectra[..., rising.start - self.first_bin : rising.stop - self.first_bin]
                half[..., rising.start - multiple : rising.stop - multiple] += part
            if falling:
                part = spectra[..., falling.start - self.first_bin : falling.stop - self.first_bin]
                half[..., multiple - falling[-1] : multiple - falling.start + 1] += part[..., ::-1].conj()
        periods: Floats = device.fft.irfft(half, length, norm="forward", overwrite_x=True)
        return periods[..., : self.axis.size]
