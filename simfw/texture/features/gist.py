"""GIST: Oliva and Torralba, Modeling the shape of the scene, 2001. Without resizing, which would change the speckle."""

from functools import lru_cache

import numpy as np
from scipy import fft

from simfw.parameters import Floats
from simfw.texture.grey import Shape

_SCALES, _ANGLES, _CELLS = 4, 8, 4
_PREFILTER_MARGIN, _MARGIN = 5, 32


def _prefiltered(tile: Floats) -> Floats:
    """The logarithm, whitened and divided by its local contrast."""
    stretched = (tile - tile.min()) * (255 / (np.ptp(tile) or 1))
    image = np.pad(np.log1p(stretched), _PREFILTER_MARGIN, "symmetric")
    down, across = fft.fftfreq(len(image), 1 / len(image)), np.arange(image.shape[1] // 2 + 1)
    gaussian = np.exp(-(down[:, None] ** 2 + across**2) * np.log(2) / 16)

    def smooth(values: Floats) -> Floats:
        return np.asarray(fft.irfft2(fft.rfft2(values) * gaussian, image.shape))

    detail, inner = image - smooth(image), slice(_PREFILTER_MARGIN, -_PREFILTER_MARGIN)
    return np.asarray(detail / (0.2 + np.sqrt(np.abs(smooth(detail**2)))))[inner, inner]


@lru_cache(4)
def _gabors(shape: Shape) -> Floats:
    down, across = fft.fftfreq(shape[0])[:, None], fft.fftfreq(shape[1])
    centres = 0.3 / 1.85 ** np.arange(_SCALES)[:, None, None, None]
    turn = np.arctan2(down, across) - np.pi * np.arange(_ANGLES)[:, None, None] / _ANGLES
    exponent = 3.5 * (np.hypot(down, across) / centres - 1) ** 2 + 2 * np.pi * np.angle(np.exp(1j * turn)) ** 2
    # Cut off, since subnormal numbers would slow the FFTs.
    return np.where(exponent < 30, np.exp(-exponent.clip(0, 30)), 0).reshape(-1, *shape).astype(np.float32)


def _cell_means(side: int) -> Floats:
    members = np.arange(side) * _CELLS // side == np.arange(_CELLS)[:, None]
    return np.asarray(members / members.sum(axis=1, keepdims=True), np.float32)


def gist(tile: Floats) -> Floats:
    """The mean Gabor magnitudes, flattened from (scale, angle, cell row, cell column): 512 numbers."""
    padded, inner = np.pad(_prefiltered(tile).astype(np.float32), _MARGIN, "symmetric"), slice(_MARGIN, -_MARGIN)
    spectra = fft.fft2(padded) * _gabors(padded.shape)
    magnitudes = np.abs(fft.ifft(fft.ifft(spectra, axis=1, overwrite_x=True)[:, inner])[..., inner])
    return np.asarray(_cell_means(tile.shape[0]) @ magnitudes @ _cell_means(tile.shape[1]).T, float).ravel()
