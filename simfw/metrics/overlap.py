"""gCNR and its relatives, from the overlap of two distributions of pixel values in any units."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simfw.compute.jit import kernel
from simfw.metrics.samples import pixel_values
from simfw.parameters import Floats, InputError, Integers

_KUIPER_5_PERCENT = 1.747


def gcnr(
    inside: ArrayLike, outside: ArrayLike, *, bins: int | None = None, limits: tuple[float, float] | None = None
) -> float:
    """The generalized contrast-to-noise ratio, 1 − OVL, eq. (19).

    By default it comes from ranks alone. The difference D of the two cumulative distributions rises where
    one density is the larger and falls where the other is, so gCNR is the sum of its rises. The largest
    always counts; a further one counts if sampling noise alone would rarely make it (Kuiper's test).

    With ``bins`` it comes from histograms, as in the paper: that many bins, whose centres run evenly
    over ``limits``, by default from the least to the greatest of the values.
    """
    first, second = _real(inside, "inside"), _real(outside, "outside")
    if bins is not None:
        _, shares_in, shares_out = histograms(first, second, bins, limits)
        return float(np.abs(shares_in - shares_out).sum() / 2)
    if limits is not None:
        raise InputError("limits: they belong to the histogram estimator, so give bins as well")
    _, difference = cumulative_difference(first, second)
    pairs = len(first) * len(second)
    return float(total_rises(difference[None], kuiper_noise(len(first), len(second)) * pairs)[0] / pairs)


def overlap(inside: ArrayLike, outside: ArrayLike, **estimator: Any) -> float:
    """OVL = ∫ min(p_i, p_o), in eq. (15). The options are those of ``gcnr``."""
    return 1 - gcnr(inside, outside, **estimator)


def max_success(inside: ArrayLike, outside: ArrayLike, **estimator: Any) -> float:
    """P_max = 1 − OVL/2, eq. (17): the share of pixels that an ideal observer gets right."""
    return 1 - overlap(inside, outside, **estimator) / 2


def optimal_threshold(inside: ArrayLike, outside: ArrayLike) -> float:
    """The pixel value ε₀ at which the rule "≤ ε₀ or above" separates the regions best, eq. (13)."""
    values, difference = cumulative_difference(_real(inside, "inside"), _real(outside, "outside"))
    return float(values[np.abs(difference).argmax()])


def histograms(
    inside: Floats, outside: Floats, bins: int, limits: tuple[float, float] | None = None
) -> tuple[Floats, Floats, Floats]:
    """The bins' centres, and each region's share in them. A value goes to the nearest centre."""
    if bins < 2:
        raise InputError(f"bins: must be at least 2, not {bins}")
    if limits is None:
        pooled = np.concatenate([inside, outside])
        finite = pooled[np.isfinite(pooled)]
        limits = (finite.min(), finite.max()) if len(finite) else (0, 0)
    low, high = map(float, limits)
    if not -math.inf < low <= high < math.inf:
        raise InputError(f"limits: must be finite and rise, not {low:g} to {high:g}")
    step = (high - low) / (bins - 1) or 1.0

    def shares(values: Floats) -> Floats:
        nearest = np.rint((values.astype(np.float64) - low) / step).clip(0, bins - 1).astype(np.intp)
        return np.bincount(nearest, minlength=bins) / len(values)

    return low + step * np.arange(bins), shares(inside), shares(outside)


def _real(values: ArrayLike, region: str) -> NDArray[Any]:
    flat = pixel_values(values, region)
    if np.iscomplexobj(flat):
        raise InputError(f"{region}: complex values have no order; pass their envelope, abs(values)")
    return flat


def cumulative_difference(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The distinct values, and D at each. It is scaled by both counts, so that it is exact."""
    first, second = np.sort(first), np.sort(second)
    pooled = np.sort(np.concatenate([first, second]))
    values = pooled[np.append(pooled[1:] != pooled[:-1], True)]
    return values, np.searchsorted(first, values, "right") * len(second) - np.searchsorted(
        second, values, "right"
    ) * len(first)


def kuiper_noise(first: float, second: float) -> float:
    """The swing of D that two samples of one distribution, of these sizes, exceed once in twenty times."""
    return _KUIPER_5_PERCENT * math.sqrt(1 / first + 1 / second)


@kernel
def total_rises(cycles: NDArray[Any], noise: float) -> Floats:
    """The rises of each row, a closed curve. Swings smaller than ``noise`` are ignored, but never the largest."""
    totals = np.zeros(len(cycles))
    for row in range(len(cycles)):
        cycle = cycles[row]
        start = cycle.argmin()
        valley = peak = cycle[start]
        least, rising = min(noise, cycle.max() - valley), False
        for k in range(start + 1 - len(cycle), start + 1):
            value = cycle[k]
            if rising:
                peak = max(peak, value)
                if peak - value >= least:
                    totals[row] += peak - valley
                    valley, rising = value, False
            else:
                valley = min(valley, value)
                if value - valley >= least:
                    peak, rising = value, True
    return totals
