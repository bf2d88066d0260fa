"""A region cut into blocks, which a bootstrap draws in place of its correlated pixels."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from simfw.compute.random import random_stream
from simfw.metrics.speckle import bounding_box
from simfw.parameters import Floats, Integers, Mask

BLOCK_WIDTHS = 1.5
"""A block's side, in full widths at half maximum of the autocorrelation."""

_REACH_WIDTHS = 2.0  # beyond this lag, the autocorrelation is taken for noise
_FEWEST_BLOCKS, _MOST_BLOCKS = 12, 200


class Blocks(NamedTuple):
    values: Floats  # of the region's pixels
    block: Integers  # of each pixel, counted from 0
    sizes: Floats  # of each block, in pixels
    cells: float  # how many independent values the region is worth
    inflation: float  # the true variance of a mean, over that which resampling the blocks finds

    @property
    def freedom(self) -> float:
        """The degrees of freedom of a variance that comes from these blocks."""
        return float(self.sizes.sum() ** 2 / (self.sizes**2).sum() - 1)

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.block, values).astype(float)


def cut_into_blocks(image: Floats, mask: Mask, shape: tuple[int, int] | None = None) -> Blocks:
    """Blocks of ``shape`` pixels or, by default, of a size that follows from the region's autocorrelation."""
    box = bounding_box(mask)
    mask, values = mask[box], image[box][mask[box]].astype(float)
    correlation = _rank_correlation(values, mask)
    widths = np.array([_width(correlation[:, 0]), _width(correlation[0])])
    if shape is None:
        sides = BLOCK_WIDTHS * widths
        count = len(values) / sides.prod()
        sides *= math.sqrt(count / np.clip(count, _FEWEST_BLOCKS, _MOST_BLOCKS))
    else:
        sides = np.array(shape, float)
    counts = np.clip(np.rint(mask.shape / sides), 1, mask.shape).astype(int)
    rows, columns = (np.arange(length) * count // length for length, count in zip(mask.shape, counts, strict=True))
    tile = (rows[:, None] * counts[1] + columns)[mask]
    held = np.bincount(tile)
    block, sizes = (np.cumsum(held > 0) - 1)[tile], held[held > 0].astype(float)

    # Blocks keep the correlation of the pairs of pixels that they hold, and lose that of the pairs that they part.
    reach = np.minimum(np.rint(_REACH_WIDTHS * widths).astype(int), np.array(mask.shape) - 1)
    lags = [np.arange(-most, most + 1) for most in reach]
    near = correlation[np.ix_(*lags)]
    # Negative lobes come partly from noise and partly from taking out the mean. In simulations, keeping them whole
    # makes the intervals too narrow, and dropping them too wide.
    near = np.maximum(near, near / 2)
    down, across = (np.maximum(1 - abs(lag) / side, 0) for lag, side in zip(lags, mask.shape / counts, strict=True))
    kept = max(down @ near @ across, 1e-3)
    area = max(near.sum(), kept)
    lost_to_the_mean = area * (sizes**2).sum() / len(values) ** 2
    inflation = area / max(kept - lost_to_the_mean, kept / 4)
    return Blocks(values, block, sizes, len(values) / area, float(inflation))


@lru_cache(maxsize=64)
def draws(blocks: int, resamples: int, seed: int, region: int) -> Floats:
    """How often each block is drawn, (resample, block)."""
    drawn = random_stream("bootstrap", seed, region).integers(blocks, size=(resamples, blocks))
    drawn += blocks * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float32)


def _rank_correlation(values: Floats, mask: Mask) -> Floats:
    """Over (z, x) lags, with the negative ones at the ends. Ranks make it blind to outliers and to the grey map."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.zeros(mask.shape, np.float32)
    ranks[mask] = (np.cumsum(counts) - counts / 2)[level] / len(values) - 0.5
    if len(counts) == 1:
        ranks[0, 0] = 1  # a constant has no scatter, and so no correlation to allow for
    shape = [fft.next_fast_len(2 * length, real=True) for length in mask.shape]
    covariance = fft.irfft2(np.abs(fft.rfft2(ranks, shape)) ** 2, shape)
    return np.asarray(covariance / covariance[0, 0], float)


def _width(correlation: Floats) -> float:
    """The full width at half maximum, in pixels."""
    lag = int(np.argmax(correlation < 0.5))
    return max(2 * float(lag - (0.5 - correlation[lag]) / (correlation[lag - 1] - correlation[lag])), 1.0)
