"""How far the pixels of an image are correlated."""

import numpy as np
from scipy import fft

from simfw.parameters import Floats, Mask


def correlation_widths(pixels: Floats, mask: Mask) -> tuple[float, float]:
    """The autocovariance's full widths at half maximum, down and across, in pixels. NaN if it never falls so far.

    ``pixels`` are the values on the ``mask``. Leading axes hold more samples of the same texture.
    """
    deviations = np.zeros((*pixels.shape[:-1], *mask.shape))
    deviations[..., mask] = (pixels - pixels.mean(-1, keepdims=True)) * (np.ptp(pixels, -1)[..., None] > 0)
    down, across = (_width_at_half(_autocovariance(deviations, mask, axis)) for axis in (-2, -1))
    return down, across


def _autocovariance(deviations: Floats, mask: Mask, axis: int) -> Floats:
    """From lag 0, for as long as a quarter of the pixels have a partner in the region."""
    size = fft.next_fast_len(2 * mask.shape[axis], real=True)

    def sums(values: Floats) -> Floats:
        power = np.abs(fft.rfft(np.moveaxis(values, axis, -1), size)) ** 2
        return np.asarray(fft.irfft(power.reshape(-1, power.shape[-1]).sum(0), size))

    pairs = sums(mask.astype(float))
    lags = np.argmax(pairs < pairs[0] / 4)
    return sums(deviations)[:lags] / pairs[:lags]


def _width_at_half(covariance: Floats) -> float:
    from scipy.interpolate import CubicSpline  # slow to import

    if len(covariance) < 2 or covariance[0] <= 0:
        return np.nan
    curve = CubicSpline(np.arange(len(covariance)), covariance / covariance[0], bc_type=("clamped", "natural"))
    crossings = curve.solve(0.5, extrapolate=False)
    return 2 * float(crossings[0]) if len(crossings) else np.nan
