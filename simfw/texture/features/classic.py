"""SSIM, local binary patterns, grey-level co-occurrence and the Bhattacharyya distance."""

from typing import Literal

import numpy as np
from skimage.feature import graycomatrix, local_binary_pattern
from skimage.metrics import structural_similarity

from simfw.parameters import Floats, Integers
from simfw.texture.features.textons import shares

_LBP_CODES = {"nri_uniform": 59, "uniform": 10}
_GLCM_LEVELS, _HISTOGRAM_BINS = 32, 64


def _levels(image: Floats, count: int) -> Integers:
    return (np.rint(image) * (count / 256)).astype(np.uint8)


def ssim(first: Floats, second: Floats) -> float:
    """With the Gaussian window of Wang et al., 2004."""
    return float(
        structural_similarity(first, second, gaussian_weights=True, use_sample_covariance=False, data_range=255)
    )


def lbp(image: Floats, codes: Literal["nri_uniform", "uniform"]) -> Floats:
    """The histogram of the uniform patterns of 8 neighbours at radius 1; "uniform" pools their rotations."""
    patterns = local_binary_pattern(_levels(image, 256), 8, 1, codes)
    return shares(patterns[1:-1, 1:-1].astype(int), _LBP_CODES[codes])


def glcm(image: Floats) -> Floats:
    """Contrast Σ p (i − j)², energy Σ p² and homogeneity Σ p / (1 + |i − j|), at 1, 2 and 4 pixels in 4 directions."""
    pairs = graycomatrix(
        _levels(image, _GLCM_LEVELS), [1, 2, 4], np.arange(4) * np.pi / 4, _GLCM_LEVELS, symmetric=True, normed=True
    )
    gap = np.abs(np.subtract.outer(np.arange(_GLCM_LEVELS), np.arange(_GLCM_LEVELS)))[..., None, None]
    return np.asarray(np.sum([pairs * gap**2, pairs**2, pairs / (1 + gap)], axis=(1, 2)).ravel())


def grey_histogram(image: Floats) -> Floats:
    return shares(_levels(image, _HISTOGRAM_BINS), _HISTOGRAM_BINS)


def bhattacharyya(first: Floats, second: Floats) -> float:
    """−ln Σ √(p q). Histograms that share no bin are 27.6 apart."""
    return float(abs(np.log(np.clip(np.sqrt(first * second).sum(), 1e-12, 1))))
