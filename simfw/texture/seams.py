"""Joining a synthesized texture to the pixels around it."""

import numpy as np
from scipy import fft, ndimage, signal
from scipy.sparse.linalg import LinearOperator, cg

from simfw.parameters import Floats, Mask

_LEVEL_SCALE = 6  # pixels
_CORRELATION_REACH, _BORDER = 24, 3
_NUGGET = 0.01  # of the variance; it keeps noise at the border from being extrapolated


def spread(values: Floats, known: Mask) -> Floats:
    """A smooth surface: near the known values their local mean, and between them an interpolation by distance⁻³."""
    down, across = (np.arange(1 - side, side) for side in values.shape)
    weights = (down[:, None] ** 2 + across**2 + _LEVEL_SCALE**2) ** -1.5
    mean = values[known].mean()
    sums, shares = (signal.fftconvolve(part, weights, "same") for part in ((values - mean) * known, 1.0 * known))
    return np.asarray(mean + sums / shares)


def kriged(mismatch: Floats, known: Mask, hole: Mask, texture: Floats) -> Floats:
    """The best linear guess of the mismatch in the hole from its border, if it has the covariance of ``texture``.

    Added to the texture, it carries each speckle that the border cuts on into the hole, and keeps the variance
    there. This is conditional simulation; a cross-fade would lose contrast instead.
    """
    border = known & ndimage.maximum_filter(hole, 2 * _BORDER + 1)
    if not border.any() or not texture.any():
        return np.zeros(hole.shape)
    shape = [fft.next_fast_len(side + 2 * _CORRELATION_REACH, real=True) for side in hole.shape]
    covariance = fft.irfft2(np.abs(fft.rfft2(texture / np.abs(texture).max(), shape)) ** 2, shape)
    down, across = (np.exp(-0.5 * (3 * fft.fftfreq(side, 1 / side) / _CORRELATION_REACH) ** 2) for side in shape)
    spectrum = fft.rfft2(covariance / covariance[0, 0] * down[:, None] * across).real.clip(0) + _NUGGET

    def convolved(values: Floats, response: Floats) -> Floats:
        image = np.zeros(hole.shape)
        image[border] = values
        return np.asarray(fft.irfft2(fft.rfft2(image, shape) * response, shape)[: hole.shape[0], : hole.shape[1]])

    def on_border(response: Floats) -> "LinearOperator[np.float64]":
        return LinearOperator((int(border.sum()),) * 2, matvec=lambda x: convolved(x, response)[border], dtype=float)

    weights, _ = cg(on_border(spectrum), mismatch[border], rtol=0.01, maxiter=200, M=on_border(spectrum**-0.5))
    return convolved(weights, spectrum)
