"""The complex steerable pyramid, on spectra. Boundaries are circular, and images may have any size."""

import math
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.parameters import Complexes, Floats
from simfw.texture.grey import Shape


def spectrum_of(image: Floats | Complexes) -> Complexes:
    """Scaled so that ``resized`` keeps the image's values."""
    return np.asarray(fft.fft2(image, norm="forward"))


def complex_image(spectrum: Complexes) -> Complexes:
    return np.asarray(fft.ifft2(spectrum, norm="forward"))


def real_image(spectrum: Complexes) -> Floats:
    return np.asarray(fft.irfft2(spectrum[..., : spectrum.shape[-1] // 2 + 1], spectrum.shape[-2:], norm="forward"))


def resized(spectrum: Complexes, shape: Shape) -> Complexes:
    """Cropped or padded with zeros, which resamples the image."""
    result = np.zeros((*spectrum.shape[:-2], *shape), spectrum.dtype)
    down, across = (_ends(min(old, new)) for old, new in zip(spectrum.shape[-2:], shape, strict=True))
    for rows in down:
        for columns in across:
            result[..., rows, columns] = spectrum[..., rows, columns]
    return result


@cache
def _ends(side: int) -> list[slice]:
    highest = (side - 1) // 2
    return [slice(highest + 1), slice(-highest, None)] if highest else [slice(1)]


def _low_pass(radius: Floats) -> Floats:
    """L(r) = cos(π/2 · log₂(4r/π)), from 1 at r = π/4 to 0 at π/2."""
    return np.asarray(np.cos(np.pi / 2 * np.log2(np.clip(4 * radius / np.pi, 1, 2))))


class Level:
    """The grid of one scale, and its filters. Frequencies are in radians per 2^scale pixels."""

    def __init__(self, image_shape: Shape, scale: int, orientations: int) -> None:
        self.shape: Shape = (-(-image_shape[0] >> scale), -(-image_shape[1] >> scale))
        self.down, self.across = (
            2 * np.pi * fft.fftfreq(side) * (side << scale) / whole
            for side, whole in zip(self.shape, image_shape, strict=True)
        )
        radius, angle = np.hypot(self.down[:, None], self.across), np.arctan2(self.down[:, None], self.across)
        low, outer_low, order = _low_pass(radius), _low_pass(radius / 2), orientations - 1
        gain = 2**order * math.factorial(order) / math.sqrt(orientations * math.factorial(2 * order))
        radial = (-1j) ** order * gain * np.sqrt(1 - low**2)
        cosines = np.cos(angle - np.pi * np.arange(orientations)[:, None, None] / orientations).round(12)

        self.low = low.astype(np.float32)
        self.outer_low = outer_low.astype(np.float32)
        self.outer_high = np.sqrt(1 - outer_low**2).astype(np.float32)
        self.half_planes = (1 + np.sign(cosines)).astype(np.float32)
        self.analysis = (radial * cosines**order * self.half_planes).astype(np.complex64)
        self.synthesis = (np.conj(radial) * cosines**order * outer_low).astype(np.complex64)

    def add_bands(self, coarser: Floats, real_spectra: Complexes) -> Complexes:
        """The spectrum of the partial reconstruction P_s, from P_(s+1) and the spectra of the bands' real parts."""
        return np.asarray(resized(spectrum_of(coarser), self.shape) + (self.synthesis * real_spectra).sum(axis=0))


class Pyramid(NamedTuple):
    levels: list[Level]  # fine to coarse, the residual's last
    high_pass: Complexes  # spectra, all three
    bands: list[Complexes]  # each (orientation, row, column)
    low_pass: Complexes


@lru_cache(4)
def levels_of(shape: Shape, scales: int, orientations: int) -> list[Level]:
    return [Level(shape, scale, orientations) for scale in range(scales + 1)]


def decompose(image: Floats, scales: int, orientations: int) -> Pyramid:
    levels, spectrum = levels_of(image.shape, scales, orientations), spectrum_of(image)
    rest, bands = spectrum * levels[0].outer_low, []
    for level, coarser in pairwise(levels):
        bands.append(rest * level.analysis)
        rest = resized(rest * level.low, coarser.shape)
    return Pyramid(levels, spectrum * levels[0].outer_high, bands, rest)
