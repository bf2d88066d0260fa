"""Intervals for C, CNR and gCNR, from two regions whose blocks are drawn with replacement."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from simfw.metrics.blocks import Blocks
from simfw.metrics.overlap import cumulative_difference, kuiper_noise, total_rises
from simfw.parameters import Floats

# Where the cumulative distributions are compared: closest in the tails, where well separated regions meet.
_SHARES = np.sin(np.linspace(0, np.pi / 2, 33)) ** 2


def classic_bounds(regions: Sequence[Blocks], draws: Sequence[Floats], tail: float) -> Floats:
    """(low, high) of C in dB and of CNR. The bootstrap is studentized, since the power's moments are skewed."""
    unit = max(float(region.values.max()) for region in regions) or 1.0
    moments = [_Moments(region, drawn, unit) for region, drawn in zip(regions, draws, strict=True)]
    inside, outside = moments
    deviation = np.sqrt(inside.variance + outside.variance)
    separation = (inside.mean - outside.mean) / deviation
    decibels = 10 / math.log(10)

    def bounds(values: Floats, by_mean: Sequence[Floats], by_variance: Floats) -> Floats:
        """The other arguments are the derivatives of ``values``."""
        parts = [part.scatter(slope, by_variance) for part, slope in zip(moments, by_mean, strict=True)]
        error = np.sqrt(sum(part[0] * region.inflation for part, region in zip(parts, regions, strict=True)))
        if not error > 0:
            return np.full(2, values[0])
        pivots = ((values - values[0]) / np.sqrt(sum(parts)))[1:]
        pivots = pivots[np.isfinite(pivots)]
        if not len(pivots):
            return np.full(2, np.nan)
        return np.asarray(values[0] - error * np.quantile(pivots, [1 - tail, tail]))

    contrast_db = bounds(
        decibels * np.log(inside.mean / outside.mean), [decibels / inside.mean, decibels / outside.mean], np.zeros(1)
    )
    low, high = bounds(separation, [1 / deviation, -1 / deviation], -separation / (2 * deviation**2))
    return np.array([contrast_db, [np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)]])


class _Moments:
    """The power's mean and variance: first of the region itself, then of each resample."""

    def __init__(self, region: Blocks, draws: Floats, unit: float) -> None:
        power = (region.values / unit) ** 2
        centre = power.mean() if np.ptp(power) else power[0]
        sums = np.stack([region.sizes, region.sums(power - centre), region.sums((power - centre) ** 2)], 1)
        columns = np.hstack([sums, (sums[:, :, None] * sums[:, None]).reshape(-1, 9)])
        totals = np.vstack([columns.sum(0), draws @ columns])
        self._pixels, self._products = totals[:, 0], totals[:, 3:].reshape(-1, 3, 3)
        self._shift, self._square = totals[:, 1] / self._pixels, totals[:, 2] / self._pixels
        self.mean, self.variance = centre + self._shift, self._square - self._shift**2

    def scatter(self, by_mean: Floats, by_variance: Floats) -> Floats:
        """The variance, from block to block, of a function with these derivatives."""
        by_shift = by_mean - 2 * self._shift * by_variance
        by_size = -by_shift * self._shift - by_variance * self._square
        slopes = np.stack(np.broadcast_arrays(by_size, by_shift, by_variance), 1) / self._pixels[:, None]
        return np.asarray(np.einsum("ri,rij,rj->r", slopes, self._products, slopes).clip(0))


def gcnr_bounds(regions: Sequence[Blocks], draws: Sequence[Floats], tail: float) -> tuple[float, float]:
    """Noise adds to gCNR near 0 and fades near 1, so a plain bootstrap would fail at both ends.

    For the lower bound, the observed difference of the cumulative distributions is scaled down to a trial gCNR, and
    the resamples' noise is added. The bound is the least trial that still reaches the observed value often enough.
    """
    levels, exact = cumulative_difference(*(region.values for region in regions))
    quantiles = [np.sort(region.values)[(_SHARES * (len(region.values) - 1)).astype(int)] for region in regions]
    edges = np.unique(np.concatenate([*quantiles, levels[[exact.argmin(), exact.argmax()]]]))
    (shares_in, noise_in), (shares_out, noise_out) = (
        _cumulative(region, drawn, edges, tail) for region, drawn in zip(regions, draws, strict=True)
    )
    difference, noise = shares_in - shares_out, noise_in - noise_out
    least = kuiper_noise(*(region.cells for region in regions))
    observed = min(float(total_rises(difference[None], least)[0]), 1.0)
    # Even with no overlap in sight, this share of a region may have gone unsampled.
    ceiling = tail ** (1 / min(region.cells for region in regions))
    if observed > 1 - 1e-6:
        return ceiling, 1.0

    @cache
    def excess(trial: float) -> float:
        outcomes = total_rises(difference * np.float32(trial / (observed or 1)) + noise, least)
        rank = round((1 - tail) * (len(outcomes) - 1))
        return float(np.partition(outcomes, rank)[rank]) - observed

    def bound(step: float) -> float:
        """Wilson's: the noise shrinks towards 1 as it does for a share of (1 + gCNR) / 2."""
        ratio = step**2 / (1 - observed**2)
        return (observed + math.copysign(math.sqrt(ratio * (1 + ratio - observed**2)), step)) / (1 + ratio)

    if excess(0) >= 0:
        low = 0.0
    elif excess(observed) <= 0:
        low = observed
    else:
        low = max(bound(brentq(excess, 0, observed, xtol=1e-3 * (1 - observed)) - observed), 0)
    # Noise only helps the best threshold, so the upper bound needs no trials: just the scatter at fixed thresholds.
    at_each = (abs(difference) - ndtri(tail) * noise.std(0)).max() - observed
    at_extremes = -ndtri(tail) * (noise[:, difference.argmax()] - noise[:, difference.argmin()]).std()
    is_two_sided = min(difference.max(), -difference.min()) > least / 2
    return min(low, ceiling), bound(float(max(at_each, at_extremes * is_two_sided, 0)))


def _cumulative(region: Blocks, draws: Floats, edges: Floats, tail: float) -> tuple[Floats, Floats]:
    """The share of the pixels up to each edge, and how far each resample strays from it."""
    cell = region.block * len(edges) + np.searchsorted(edges, region.values)
    counts = np.bincount(cell, minlength=len(region.sizes) * len(edges)).reshape(-1, len(edges)).cumsum(1)
    shares = counts.sum(0) / len(region.values)
    students = stdtrit(region.freedom, tail) / ndtri(tail)  # few blocks leave the noise's own size uncertain
    strays = (counts - region.sizes[:, None] * shares) * (students * math.sqrt(region.inflation) / len(region.values))
    return shares.astype(np.float32), draws @ strays.astype(np.float32)
