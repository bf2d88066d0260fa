"""Small changes that give images a chosen autocorrelation, skewness, kurtosis or covariance."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.parameters import Complexes, Floats, Integers
from simfw.texture.synthesis.pyramid import Level

_RIDGE = 1e-8
_TINY = 1e-30


class Moments(NamedTuple):
    mean: float
    variance: float
    skewness: float
    kurtosis: float


def _standard(image: Floats) -> tuple[Floats, Floats, Moments]:
    """The standardised pixels z, their squares, and the moments."""
    z = image.astype(float).ravel()
    mean = z.sum() / len(z)
    z -= mean
    variance = z @ z / len(z)
    z *= 1 / math.sqrt(variance + _TINY)
    squares = z * z
    return z, squares, Moments(mean, variance, squares @ z / len(z), squares @ squares / len(z))


def moments_of(image: Floats) -> Moments:
    return _standard(image)[2]


def with_moments(image: Floats, target: Moments) -> Floats:
    """Moved along the gradient of the skewness, then along that of the kurtosis, and rescaled."""
    z, squares, now = _standard(image)
    z, squares, now = _standard(_along(z, squares, squares - now.skewness * z - 1, 3, target.skewness))
    z = _along(z, squares, (squares - now.kurtosis) * z - now.skewness, 4, target.kurtosis)
    z *= math.sqrt(target.variance / (z @ z / len(z) + _TINY))
    return np.asarray(z + target.mean, image.dtype).reshape(image.shape)


def _along(z: Floats, squares: Floats, g: Floats, order: int, target: float) -> Floats:
    """z + λg, with the λ nearest 0 for which mean((z + λg)^order) / (1 + λ² mean(g²))^(order/2) is the target."""
    gg, zg = g * g, z * g
    if order == 3:
        moment = np.array([gg @ g, 3 * (gg @ z), 3 * (squares @ g), squares @ z]) / len(z)
    else:
        moment = np.array([gg @ gg, 4 * (gg @ zg), 6 * (zg @ zg), 4 * (squares @ zg), squares @ squares]) / len(z)
    v = gg.sum() / len(z)
    if order == 3:
        roots = np.roots(np.convolve(moment, moment) - target**2 * np.array([v**3, 0, 3 * v**2, 0, 3 * v, 0, 1]))
    else:
        roots = np.roots(moment - target * np.array([v**2, 0, 2 * v, 0, 1]))
    # Squaring adds roots with the wrong sign, and a double root may come out slightly complex: so test them all.
    steps = roots.real
    reached = np.polyval(moment, steps) / (1 + v * steps**2) ** (order / 2)
    steps = steps[np.abs(reached - target) < 1e-5 * (1 + abs(target))]
    return np.asarray(z + steps[np.abs(steps).argmin()] * g) if len(steps) else z


class _Lags(NamedTuple):
    down: Complexes  # exp(iωl), (frequency, lag) for lags up to twice the reach
    across: Complexes  # likewise, for the half of the spectrum that a real image needs
    counted: Complexes  # ``across``, doubled where it stands for two frequencies
    differences: Integers  # (lag i, lag j): the flat place of the lag i − j


@lru_cache(64)
def _lags(level: Level, reach: int) -> _Lags:
    lags, columns = np.arange(-2 * reach, 2 * reach + 1), np.arange(level.shape[1] // 2 + 1)
    down, across = (np.exp(1j * np.outer(f, lags)) for f in (level.down, level.across[columns]))
    counted = across * np.where(2 * columns % level.shape[1], 2, 1)[:, None]
    places = np.ravel_multi_index(tuple(np.indices((2 * reach + 1,) * 2)), (len(lags),) * 2).ravel()
    return _Lags(down, across, counted, places[:, None] - places + len(lags) ** 2 // 2)


def _wide_autocorrelation(half_spectra: Complexes, lags: _Lags) -> Floats:
    """Two thin matrix products cost less than an inverse FFT, and suit a grid that is no exact halving."""
    power = np.square(np.abs(half_spectra), dtype=float)
    return np.asarray((lags.down.T @ (power @ lags.counted.view(float)).view(complex)).real)


def autocorrelation(images: Floats, level: Level, reach: int) -> Floats:
    """Circular, for lags from −reach to reach on the last two axes."""
    wide = _wide_autocorrelation(fft.rfft2(images, norm="forward"), _lags(level, reach))
    return wide[..., reach : 3 * reach + 1, reach : 3 * reach + 1]


def with_autocorrelation(half_spectra: Complexes, level: Level, target: Floats) -> Floats:
    """The images, filtered by √|H|, where h solves Σ_j c(i − j) h(j) = target(i) for their own autocorrelation c."""
    side, leading = target.shape[-1], target.shape[:-2]
    lags, central = _lags(level, side // 2), slice(side // 2, side // 2 + side)
    system = _wide_autocorrelation(half_spectra, lags).reshape(*leading, -1)[..., lags.differences]
    system += (_RIDGE * system[..., :1, :1] + _TINY) * np.eye(side**2)
    taps = np.linalg.solve(system, target.reshape(*leading, -1, 1)).reshape(target.shape)
    response = (lags.down[:, central] @ taps).view(float) @ lags.across[:, central].conj().view(float).T
    gain = np.sqrt(np.abs(response).astype(np.float32))
    return np.asarray(fft.irfft2(half_spectra * gain, level.shape, norm="forward"))


def mean_products(first: Floats, second: Floats) -> Floats:
    """(i, j): the mean of first[i] · second[j]."""
    pixels = math.prod(first.shape[1:])
    return np.asarray(first.reshape(-1, pixels) @ second.reshape(-1, pixels).T / pixels, float)


def _power(symmetric: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(symmetric)
    floor = 1e-6 * np.abs(values).max(initial=0) + _TINY
    return np.asarray((vectors * np.maximum(values, floor) ** exponent) @ vectors.T)


def _mixed(weights: Floats, images: Floats) -> Floats:
    return np.asarray(weights.astype(images.dtype) @ images.reshape(len(images), -1)).reshape(-1, *images.shape[1:])


def with_products(x: Floats, parents: Floats, own: Floats | None, with_parents: Floats) -> Floats:
    """The images x, mixed with each other and the fixed parents Y so that their mean products are the given ones.

    x becomes A·R + D·Y, where R is what Y does not predict of x, and D = with_parents · (YY')⁻¹.
    If ``own`` is None, the images are not mixed with each other, and each keeps its variance.
    """
    now, now_with_parents = mean_products(x, x), mean_products(x, parents)
    inverse = _power(mean_products(parents, parents), -1)
    predicted, wanted = now_with_parents @ inverse, with_parents @ inverse
    rest, wanted_rest = now - predicted @ now_with_parents.T, (now if own is None else own) - wanted @ with_parents.T
    if own is None:
        mix = np.diag(np.sqrt(np.diag(wanted_rest).clip(0) / np.maximum(np.diag(rest), 1e-6 * np.diag(now) + _TINY)))
    else:
        mix = _power(wanted_rest, 0.5) @ _power(rest, -0.5)
    mixed = _mixed(mix, x)
    return mixed + _mixed(wanted - mix @ predicted, parents) if len(parents) else mixed
