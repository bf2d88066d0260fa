"""The classic metrics. They take envelope or complex values, never decibels, and work on their power."""

import numpy as np
from numpy.typing import ArrayLike

from simfw.metrics.samples import pixel_values
from simfw.parameters import Floats, InputError


def _powers(inside: ArrayLike, outside: ArrayLike) -> tuple[Floats, Floats]:
    def power(values: ArrayLike, region: str) -> Floats:
        flat = pixel_values(values, region)
        if not np.isfinite(flat).all() or (np.isrealobj(flat) and flat.min() < 0):
            raise InputError(f"{region}: an envelope is finite and not negative; are these decibels?")
        return np.asarray(np.abs(flat), np.float64) ** 2

    return power(inside, "inside"), power(outside, "outside")


def _separation(inside: Floats, outside: Floats) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(abs(inside.mean() - outside.mean()) / np.sqrt(inside.var(ddof=1) + outside.var(ddof=1)))


def contrast(inside: ArrayLike, outside: ArrayLike) -> float:
    """C = μ_i / μ_o, eq. (1)."""
    power_in, power_out = _powers(inside, outside)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(power_in.mean() / power_out.mean())


def contrast_db(inside: ArrayLike, outside: ArrayLike) -> float:
    """10 log₁₀ C, eq. (4)."""
    with np.errstate(divide="ignore"):
        return float(10 * np.log10(contrast(inside, outside)))


def cnr(inside: ArrayLike, outside: ArrayLike) -> float:
    """|μ_i − μ_o| / √(σ_i² + σ_o²), eq. (5)."""
    return _separation(*_powers(inside, outside))


def smith_cnr(inside: ArrayLike, outside: ArrayLike) -> float:
    """|μ_i − μ_o| / √(μ_i² + μ_o²), eq. (8)."""
    mean_in, mean_out = (power.mean() for power in _powers(inside, outside))
    with np.errstate(invalid="ignore"):
        return float(abs(mean_in - mean_out) / np.hypot(mean_in, mean_out))


def log_cnr(inside: ArrayLike, outside: ArrayLike, *, dynamic_range_db: float | None = None) -> float:
    """Eq. (5) on the pixels' decibels, clipped ``dynamic_range_db`` below the brightest of them if that is given."""
    powers = _powers(inside, outside)
    floor = 0 if dynamic_range_db is None else max(p.max() for p in powers) * 10 ** (-dynamic_range_db / 10)
    clipped = [np.maximum(power, floor) for power in powers]
    if not all(power.all() for power in clipped):
        raise InputError("dynamic_range_db: it is needed, since a pixel of zero has no level in dB")
    return _separation(*(10 * np.log10(power) for power in clipped))
