"""How far questionnaires, and participants, agree with each other."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from simfw.parameters import Floats
from simfw.study.scores import Tally, mean_of_known


class Correlation(NamedTuple):
    pearson: float
    spearman: float


class Agreement(NamedTuple):
    patch_pearson: float  # of the patches' mean scores
    patch_spearman: float
    method_kendall: float  # τ of the methods' mean scores
    same_preference: float  # how often one person prefers the same of two patches in both, ties apart


def correlation(first: Floats, second: Floats) -> Correlation:
    """Over the values known in both. NaN if there are under 3, or either does not vary."""
    known = np.isfinite(first + second)
    a, b = first[known], second[known]
    if len(a) < 3 or any(np.ptp(values) <= 1e-12 * np.abs(values).max() for values in (a, b)):
        return Correlation(math.nan, math.nan)
    return Correlation(float(np.corrcoef(a, b)[0, 1]), float(np.corrcoef(stats.rankdata(a), stats.rankdata(b))[0, 1]))


def agreement(first: Tally, second: Tally) -> Agreement:
    """Positive where they agree, also with a ranking."""
    # Rounded, so that equal means are ties whatever the order in which they were summed.
    patches = [one.sign * mean_of_known(one.patch_scores, 0).round(12) for one in (first, second)]
    a, b = (one.sign * mean_of_known(one.scores, 0).round(12) for one in (first, second))
    same = np.sum(first.wins * second.wins)
    both = same + np.sum(first.wins * second.wins.swapaxes(-1, -2))
    return Agreement(
        *correlation(*patches), float(stats.kendalltau(a, b).statistic), float(same / both) if both else math.nan
    )


def concordance(scores: Floats) -> float:
    """Kendall's W of a (participant, method) table, corrected for ties: 1 if all put the methods in the same order."""
    ranks = stats.rankdata(scores.round(12), axis=1) - (scores.shape[1] + 1) / 2
    return float(np.sum(ranks.sum(0) ** 2) / (len(ranks) * np.sum(ranks**2))) if ranks.any() else math.nan
