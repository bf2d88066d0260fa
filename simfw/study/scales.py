"""The Bradley-Terry scale: method i beats j with the probability 1 / (1 + exp(s_j − s_i))."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.sparse.csgraph import connected_components

from simfw.parameters import Floats, InputError, finite_reals


class BradleyTerry(NamedTuple):
    scale: Floats  # log-odds, with the mean 0
    margin: Floats  # the interval is scale ± margin
    deviance: float
    df: int
    smoothed: bool  # some methods never lost to the rest, so each compared pair got half a win either way


def bradley_terry(wins: ArrayLike, alpha: float = 0.05) -> BradleyTerry:
    """The maximum-likelihood fit to the wins of row over column: (method, method), or (participant, method, method).

    One person's choices are not independent. So the 1 − ``alpha`` intervals come from how the participants differ (a
    sandwich estimate, with Student's t), and are never narrower than those for independent choices.
    The scale is NaN if no chain of comparisons links every two methods.
    """
    each = finite_reals(wins, "wins")
    if each.ndim not in (2, 3) or not each.shape[-1] == each.shape[-2] > 1 or (each < 0).any():
        raise InputError("wins must be square tables of counts, for at least 2 methods")
    size = each.shape[-1]
    each = each.reshape(-1, size, size) * (1 - np.eye(size))
    each = each[each.any((1, 2))]
    total = each.sum(0)
    compared = total + total.T > 0
    df = int(compared.sum()) // 2 - (size - 1)
    if connected_components(compared)[0] > 1:
        return BradleyTerry(np.full(size, np.nan), np.full(size, np.nan), math.nan, 0, False)
    smoothed = connected_components(total > 0, connection="strong")[0] > 1
    total = total + smoothed * compared / 2

    scale = _maximize_likelihood(total)
    chance, covariance = _chance(scale), _covariance(total, scale)
    margin = special.ndtri(1 - alpha / 2) * np.sqrt(np.diag(covariance))
    if (count := len(each)) > 1:
        influence = _gradient(each, scale) @ covariance
        margin = np.maximum(
            margin, special.stdtrit(count - 1, 1 - alpha / 2) * np.sqrt(count * influence.var(0, ddof=1))
        )
    deviance = 2 * special.rel_entr(total, (total + total.T) * chance).sum()
    return BradleyTerry(scale, margin, max(float(deviance), 0.0), df, bool(smoothed))


def _chance(scale: Floats) -> Floats:
    return np.asarray(special.expit(scale[:, None] - scale))


def _gradient(wins: Floats, scale: Floats) -> Floats:
    """Of the log-likelihood: each method's wins, less those expected."""
    return np.asarray((wins - (wins + wins.swapaxes(-1, -2)) * _chance(scale)).sum(-1))


def _covariance(wins: Floats, scale: Floats) -> Floats:
    """The inverse of Fisher's information, among scales with the mean 0."""
    weights = (wins + wins.T) * _chance(scale) * _chance(-scale)
    level = weights.mean()
    return np.asarray(np.linalg.inv(np.diag(weights.sum(1)) - weights + level) - 1 / (level * weights.size))


def _maximize_likelihood(wins: Floats) -> Floats:
    """Newton's method. Far from the top its steps overshoot, so none is longer than 1."""
    scale: Floats = np.zeros(len(wins))
    for _ in range(500):
        step = _covariance(wins, scale) @ _gradient(wins, scale)
        scale = scale + step / max(np.ptp(step), 1)
        if np.ptp(step) < 1e-11:
            break
    return np.asarray(scale - scale.mean())
