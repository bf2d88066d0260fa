"""Tukey's honestly significant difference, for repeated measures."""

import itertools
import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import studentized_range

from simfw.parameters import Floats
from simfw.study.anova import repeated_anova, score_table


@dataclass(frozen=True)
class Tukey:
    means: Floats
    standard_error: float  # √(MS_error / n); NaN if all participants differ alike between the methods
    df_error: float
    critical_q: float

    @property
    def hsd(self) -> float:
        """Means further apart than this differ."""
        return self.critical_q * self.standard_error

    def p_values(self) -> Floats:
        """(method, method), adjusted for the number of comparisons."""
        count = len(self.means)
        p = np.ones((count, count))
        for a, b in itertools.combinations(range(count), 2):
            q = abs(self.means[a] - self.means[b]) / self.standard_error
            p[a, b] = p[b, a] = studentized_range.sf(q, count, self.df_error)
        return p

    def groups(self) -> list[str]:
        """Letters for each method, with A for the highest. Methods differ if they share none."""
        order = np.argsort(-self.means, kind="stable")
        letters, reached, used = [""] * len(order), 0, 0
        if math.isnan(self.hsd):
            return letters
        for start, top in enumerate(order):
            end = int(np.sum(self.means >= self.means[top] - self.hsd))
            if end > reached:  # otherwise this run lies within the last
                for method in order[start:end]:
                    letters[method] += chr(ord("A") + used)
                reached, used = end, used + 1
        return letters


def tukey_hsd(scores: ArrayLike, alpha: float = 0.05) -> Tukey:
    """On a (participant, method) table. The error is the repeated-measures ANOVA's, free of each person's level."""
    table = score_table(scores)
    anova = repeated_anova(table)
    error, df = math.sqrt(anova.ms_error / len(table)) or math.nan, anova.method.df_error
    return Tukey(table.mean(0), error, df, _critical_q(alpha, table.shape[1], df))


@cache
def _critical_q(alpha: float, methods: int, df: float) -> float:
    return float(studentized_range.isf(alpha, methods, df))
