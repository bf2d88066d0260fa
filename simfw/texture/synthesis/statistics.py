"""The statistics by which Portilla and Simoncelli describe a texture."""

from typing import NamedTuple

import numpy as np

from simfw.parameters import Complexes, Floats
from simfw.texture.synthesis.projections import Moments, autocorrelation, mean_products, moments_of
from simfw.texture.synthesis.pyramid import Level, Pyramid, complex_image, decompose, real_image, resized, spectrum_of


class LowPass(NamedTuple):
    """Of a partial reconstruction, P_s."""

    moments: Moments
    autocorrelation: Floats


class Bands(NamedTuple):
    """Of the oriented bands of one scale."""

    magnitude_means: Floats
    magnitude_autocorrelations: Floats
    magnitude_products: Floats  # between orientations
    magnitude_parent_products: Floats
    real_parent_products: Floats  # with the phase-doubled parents' real and imaginary parts


class Statistics(NamedTuple):
    high_pass_variance: float
    low_passes: list[LowPass]  # fine to coarse
    bands: list[Bands]


class Parents(NamedTuple):
    magnitudes: Floats  # without their means
    phase_doubled: Floats


def parents_on(level: Level, coarser_spectra: Complexes | None) -> Parents:
    """The next coarser bands p on this level's grid, as |p| and p²/|p|. The coarsest scale has none."""
    if coarser_spectra is None:
        return Parents(*np.zeros((2, 0, *level.shape), np.float32))
    parents = complex_image(resized(coarser_spectra, level.shape))
    magnitudes = np.abs(parents)
    doubled = parents * parents * (1 / (magnitudes + 1e-20))
    return Parents(centred(magnitudes), np.concatenate([doubled.real, doubled.imag]))


def centred(images: Floats) -> Floats:
    return np.asarray(images - images.mean(axis=(-2, -1), keepdims=True))


def coarsest_spectrum(pyramid: Pyramid) -> Complexes:
    """Of P_N: the residual without its mean, filtered as the partial reconstructions are."""
    spectrum = pyramid.low_pass * pyramid.levels[-1].outer_low
    spectrum[0, 0] = 0
    return np.asarray(spectrum)


def variance_of(spectrum: Complexes) -> float:
    return float(np.vdot(spectrum, spectrum).real)


def measure(image: Floats, scales: int, orientations: int, neighbourhood: int) -> Statistics:
    def reach(level: Level) -> int:
        return min(neighbourhood // 2, min(level.shape) // 2 - 1)

    def low_pass(partial: Floats, level: Level) -> LowPass:
        return LowPass(moments_of(partial), autocorrelation(partial, level, reach(level)))

    pyramid = decompose(image, scales, orientations)
    partial = real_image(coarsest_spectrum(pyramid))
    low_passes, bands, coarser = [low_pass(partial, pyramid.levels[-1])], [], None
    for level, spectra in zip(pyramid.levels[-2::-1], pyramid.bands[::-1], strict=True):
        images, parents = complex_image(spectra), parents_on(level, coarser)
        magnitudes = centred(np.abs(images))
        bands.append(
            Bands(
                np.abs(images).mean(axis=(1, 2), keepdims=True),
                autocorrelation(magnitudes, level, reach(level)),
                mean_products(magnitudes, magnitudes),
                mean_products(magnitudes, parents.magnitudes),
                mean_products(images.real, parents.phase_doubled),
            )
        )
        partial, coarser = real_image(level.add_bands(partial, spectrum_of(images.real))), spectra
        low_passes.append(low_pass(partial, level))
    return Statistics(variance_of(pyramid.high_pass), low_passes[::-1], bands[::-1])
