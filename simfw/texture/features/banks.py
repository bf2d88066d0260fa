"""Filter banks: the root filter set with its maximum responses (Varma and Zisserman, 2005), and Schmid's (2001)."""

from functools import cache, lru_cache
from typing import Literal

import numpy as np
from scipy import fft

from simfw.parameters import Complexes, Floats
from simfw.texture.grey import Shape, standardised

Bank = Literal["root", "schmid"]

REACH = 24
_ANGLES = 6
_SCHMID = [(sigma, tau) for sigma, most in ((2, 1), (4, 2), (6, 3), (8, 3), (10, 4)) for tau in range(1, most + 1)]


def _normalised(weights: Floats) -> Floats:
    centred = weights - weights.mean()
    return np.asarray(centred / np.abs(centred).sum())


@cache
def filters(bank: Bank) -> Floats:
    """(filter, row, column). The root set has edges and bars at three scales and six angles, and two round filters."""
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    radius = np.hypot(x, y)
    if bank == "schmid":
        return np.array(
            [_normalised(np.cos(np.pi * tau * radius / s) * np.exp(-0.5 * (radius / s) ** 2)) for s, tau in _SCHMID]
        )
    edges, bars = [], []
    for sigma in (1, 2, 4):
        for angle in np.pi * np.arange(_ANGLES) / _ANGLES:
            across, along = (np.cos(angle) * y - np.sin(angle) * x) / sigma, np.sin(angle) * y + np.cos(angle) * x
            gaussian = np.exp(-0.5 * (across**2 + (along / (3 * sigma)) ** 2))
            edges.append(_normalised(across * gaussian))
            bars.append(_normalised((across**2 - 1) * gaussian))
    blob = np.exp(-0.5 * (radius / 10) ** 2)
    return np.array([*edges, *bars, blob / blob.sum(), _normalised(((radius / 10) ** 2 - 2) * blob)])


@lru_cache(8)
def _spectra(bank: Bank, shape: Shape) -> Complexes:
    return np.asarray(fft.rfft2(filters(bank).astype(np.float32), shape))


def responses(image: Floats, bank: Bank) -> Floats:
    """(filter, row, column), of the standardised image mirrored at its borders."""
    padded = np.pad(standardised(image).astype(np.float32), REACH, "symmetric")
    shape = (fft.next_fast_len(padded.shape[0], real=True), fft.next_fast_len(padded.shape[1], real=True))
    filtered = fft.irfft2(fft.rfft2(padded, shape) * _spectra(bank, shape), shape)
    return np.asarray(filtered[:, 2 * REACH : padded.shape[0], 2 * REACH : padded.shape[1]])


def maximum_responses(root: Floats) -> Floats:
    """MR8: of the root set's responses, the strongest over the angles for each kind and scale, and the round two."""
    return np.concatenate([np.abs(root[:-2]).reshape(-1, _ANGLES, *root.shape[1:]).max(axis=1), root[-2:]])


def schmid(image: Floats) -> Floats:
    """The mean magnitude and the standard deviation of each of the 13 responses."""
    filtered = responses(image, "schmid")
    return np.concatenate([np.abs(filtered).mean(axis=(1, 2)), filtered.std(axis=(1, 2))], dtype=float)
