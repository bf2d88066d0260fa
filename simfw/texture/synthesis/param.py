"""PARAM: Portilla and Simoncelli, A parametric texture model based on joint statistics of complex wavelet
coefficients, 2000."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy import fft

from simfw.parameters import Complexes, Floats
from simfw.texture.grey import Grey, Shape, as_grey, on_scale_of, standardised
from simfw.texture.synthesis.base import Synthesis, require_room
from simfw.texture.synthesis.projections import (
    Moments,
    autocorrelation,
    moments_of,
    with_autocorrelation,
    with_moments,
    with_products,
)
from simfw.texture.synthesis.pyramid import Level, complex_image, decompose, real_image, spectrum_of
from simfw.texture.synthesis.statistics import (
    Bands,
    LowPass,
    Parents,
    Statistics,
    centred,
    coarsest_spectrum,
    measure,
    parents_on,
    variance_of,
)

_MOMENTUM = 0.8
_NEGLIGIBLE_VARIANCE = 1e-4
_CLOSING_ROUNDS, _SETTLED = 100, 5e-4
_MOST_ROUNDING = 0.2


class Param(Synthesis):
    """Gives noise the exemplar's statistics in a complex steerable pyramid, one projection after another.

    ``scales`` is by default 4, or fewer for an exemplar under 64 pixels. Autocorrelations span ``neighbourhood``
    lags each way. With ``periodic``, the exemplar's periodic component is analysed; without it, the jumps
    between its opposite borders are learnt too, and come out as straight edges.
    """

    kind: Literal["param"] = "param"
    scales: Annotated[int, Field(ge=1, le=8)] | None = None
    orientations: Annotated[int, Field(ge=2, le=16)] = 4
    neighbourhood: Literal[3, 5, 7, 9, 11, 13, 15] = 7
    iterations: Annotated[int, Field(ge=1, le=10_000)] = 50
    periodic: bool = True

    def check(self, exemplar_shape: Shape) -> None:
        if self.scales:
            require_room(exemplar_shape, 4 << self.scales, f"PARAM with {self.scales} scales")

    def analysed(self, exemplar: ArrayLike) -> Floats:
        """The image whose statistics the output gets."""
        image = as_grey(exemplar, "exemplar").astype(float)
        return periodic_component(image).clip(image.min(), image.max()) if self.periodic else image

    def grow(self, exemplar: Grey, shape: Shape, random: np.random.Generator) -> Grey:
        analysed = self.analysed(exemplar)
        model, scales = standardised(analysed), self.scales or min(4, min(exemplar.shape).bit_length() - 3)
        pixels, low, high = moments_of(model), np.float32(model.min()), np.float32(model.max())
        # A little noise keeps every band from being empty.
        dithered = model + random.normal(0, (high - low) / 1000, model.shape)
        target = measure(dithered.astype(np.float32), scales, self.orientations, self.neighbourhood)

        canvas = (max(shape[0], 8 << scales), max(shape[1], 8 << scales))
        start = output = random.standard_normal(canvas, np.float32)
        for _ in range(self.iterations):
            previous, output = output, with_moments(_with_statistics(start, target), pixels).clip(low, high)
            start = output + _MOMENTUM * (output - previous)

        output = output[: shape[0], : shape[1]]
        if (reach := min(self.neighbourhood // 2, min(*shape, *model.shape) // 2 - 1)) > 0:
            rounding = 0.0 if exemplar.dtype.kind == "f" else min(1 / 12 / analysed.var(), _MOST_ROUNDING)
            output = _with_pixel_statistics(output, model, reach, rounding)
        return on_scale_of(analysed, output)


def _with_pixel_statistics(image: Floats, model: Floats, reach: int, rounding: float) -> Floats:
    """Clipping and cropping undo some of the pixels' statistics, which matter most. So those have the last word.

    They leave room for the variance that ``rounding`` will add.
    """
    wanted, pixels = autocorrelation(model, Level(model.shape, 0, 1), reach), moments_of(model)
    wanted[reach, reach] = variance = 1 - rounding
    pixels = Moments(0, variance, pixels.skewness / variance**1.5, 3 + (pixels.kurtosis - 3) / variance**2)
    level = Level(image.shape, 0, 1)
    for _ in range(_CLOSING_ROUNDS):
        filtered = with_autocorrelation(fft.rfft2(centred(image), norm="forward"), level, wanted)
        image = with_moments(filtered, pixels).clip(float(model.min()), float(model.max()))
        if np.std(image - filtered) < _SETTLED:
            break
    return image


def periodic_component(image: Floats) -> Floats:
    """The image without the smooth part that its borders' jumps cause (Moisan, 2011). It keeps the mean."""
    jumps = np.zeros(image.shape)
    for source, target in ((image, jumps), (image.T, jumps.T)):
        target[0] += source[-1] - source[0]
        target[-1] += source[0] - source[-1]
    down, across = (2 * np.cos(2 * np.pi * fft.fftfreq(side)) for side in image.shape)
    laplacian = down[:, None] + across - 4
    laplacian[0, 0] = np.inf
    return image - real_image(spectrum_of(jumps) / laplacian)


def _with_statistics(image: Floats, target: Statistics) -> Floats:
    """One pass from the coarsest scale to the finest."""
    pyramid = decompose(image, len(target.bands), len(target.bands[0].magnitude_means))
    levels, coarser = pyramid.levels, None
    partial = _with_low_pass(coarsest_spectrum(pyramid), levels[-1], target.low_passes[-1])
    for scale in reversed(range(len(target.bands))):
        level = levels[scale]
        bands = complex_image(pyramid.bands[scale])
        real_spectra = spectrum_of(_with_bands(bands, parents_on(level, coarser), level, target.bands[scale]))
        coarser = real_spectra * level.half_planes if scale else None
        partial = _with_low_pass(level.add_bands(partial, real_spectra), level, target.low_passes[scale])
    gain = math.sqrt(min(target.high_pass_variance / (variance_of(pyramid.high_pass) + 1e-30), 1))
    return partial + real_image(pyramid.high_pass * (gain * levels[0].outer_high))


def _with_bands(bands: Complexes, parents: Parents, level: Level, target: Bands) -> Floats:
    """The real parts of the adjusted bands."""
    old = np.abs(bands)
    new = with_products(centred(old), parents.magnitudes, target.magnitude_products, target.magnitude_parent_products)
    new = with_autocorrelation(fft.rfft2(new, norm="forward"), level, target.magnitude_autocorrelations)
    real = bands.real * np.maximum(new + target.magnitude_means, 0) / (old + 1e-20)
    return with_products(real, parents.phase_doubled, None, target.real_parent_products)


def _with_low_pass(spectrum: Complexes, level: Level, target: LowPass) -> Floats:
    if target.moments.variance < _NEGLIGIBLE_VARIANCE:
        return real_image(spectrum) * math.sqrt(target.moments.variance / (variance_of(spectrum) + 1e-30))
    half = spectrum[:, : level.shape[1] // 2 + 1]
    return with_moments(with_autocorrelation(half, level, target.autocorrelation), target.moments)
