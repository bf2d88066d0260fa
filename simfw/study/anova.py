"""Tests on a (participant, method) table of scores. What the data cannot tell is NaN."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, special

from simfw.parameters import Floats, InputError, finite_reals


class FTest(NamedTuple):
    f: float
    df_effect: float
    df_error: float
    p: float
    epsilon: float = 1.0  # ``p`` is for the degrees of freedom times this


class RepeatedAnova(NamedTuple):
    method: FTest  # corrected after Greenhouse and Geisser
    p_uncorrected: float
    p_huynh_feldt: float
    ss_method: float
    ss_error: float
    mauchly_w: float
    mauchly_p: float

    @property
    def ms_error(self) -> float:
        return self.ss_error / self.method.df_error

    @property
    def partial_eta_squared(self) -> float:
        return _ratio(self.ss_method, self.ss_method + self.ss_error)


class MixedAnova(NamedTuple):
    group: FTest
    method: FTest
    interaction: FTest


UNTESTED = FTest(*[math.nan] * 5)


def repeated_anova(scores: ArrayLike) -> RepeatedAnova:
    """Do the methods differ?"""
    table = score_table(scores)
    contrasts = _contrasts(table)
    count, rank = contrasts.shape
    residuals = contrasts - contrasts.mean(0)
    ss_method, ss_error = _squares(contrasts - residuals, table), _squares(residuals, table)
    epsilon = _greenhouse_geisser(residuals) if ss_error else 1.0
    corrected, plain, milder = (
        _f_test(ss_method, rank, ss_error, rank * (count - 1), factor)
        for factor in (epsilon, 1, _huynh_feldt(epsilon, rank, count - 1))
    )
    mauchly = _mauchly(residuals) if ss_error and count > rank > 1 else (math.nan, math.nan)
    return RepeatedAnova(corrected, plain.p, milder.p, ss_method, ss_error, *mauchly)


def mixed_anova(scores: ArrayLike, groups: ArrayLike) -> MixedAnova:
    """With each participant's group as a between-subject factor; type II sums of squares.

    In paired comparison and ranking everyone has the same total, so ``group`` is NaN there. Whether the groups judge
    the methods differently is the ``interaction``. The correction is Huynh and Feldt's: with Greenhouse and Geisser's,
    a test of the interaction at 5 % would reject only about 3.5 % of true null hypotheses.
    """
    table = score_table(scores)
    names, index = np.unique(np.asarray(groups), return_inverse=True)
    if index.shape != table.shape[:1]:
        raise InputError(f"groups: there are {index.size} for {len(table)} participants")
    df_group, df_error = len(names) - 1, len(table) - len(names)
    if not df_group or not df_error:
        return MixedAnova(UNTESTED, UNTESTED, UNTESTED)

    def split(values: Floats) -> tuple[Floats, Floats, Floats]:
        """The grand mean, the groups' departures from it, and the participants' from their groups."""
        means = np.array([values[index == k].mean(0) for k in range(len(names))])[index]
        return np.broadcast_to(values.mean(0), values.shape), means - values.mean(0), values - means

    _, between, within = split(table.sum(1) / math.sqrt(table.shape[1]))
    method, interaction, residuals = split(_contrasts(table))
    rank, ss_error = table.shape[1] - 1, _squares(residuals, table)
    epsilon = _huynh_feldt(_greenhouse_geisser(residuals), rank, df_error) if ss_error else 1.0
    return MixedAnova(
        _f_test(_squares(between, table), df_group, _squares(within, table), df_error),
        _f_test(_squares(method, table), rank, ss_error, rank * df_error, epsilon),
        _f_test(_squares(interaction, table), rank * df_group, ss_error, rank * df_error, epsilon),
    )


def superiority(scores: ArrayLike, method: int | None = None) -> tuple[int, FTest]:
    """Does one method score higher than the mean of the others? One-sided, and needs no sphericity.

    By default it is the best one. Having been picked by its scores, its p is multiplied by the number of methods.
    """
    table = score_table(scores)
    chosen = int(table.mean(0).argmax()) if method is None else method
    lead = table[:, chosen] - np.delete(table, chosen, 1).mean(1)
    residuals = lead - lead.mean()
    test = _f_test(_squares(lead - residuals, table), 1, _squares(residuals, table), len(lead) - 1)
    one_sided = test.p / 2 if lead.mean() > 0 else 1 - test.p / 2
    return chosen, test._replace(p=float(np.minimum(one_sided * (table.shape[1] if method is None else 1), 1)))


def score_table(scores: ArrayLike) -> Floats:
    table = finite_reals(scores, "scores")
    if table.ndim != 2 or min(table.shape) < 2:
        raise InputError(f"scores must cover at least 2 participants and 2 methods, not the shape {table.shape}")
    return table


def _contrasts(table: Floats) -> Floats:
    """Each participant's orthonormal differences between the methods."""
    return np.asarray(table @ linalg.helmert(table.shape[1]).T)


def _squares(values: Floats, table: Floats) -> float:
    """Their sum, or 0 if it is only the table's rounding error: the ratio of two such sums could be anything."""
    total = float(np.sum(values**2))
    return total if total > 1e-24 * np.sum(table**2) else 0.0


def _ratio(above: float, below: float) -> float:
    return above / below if below else math.nan


def _f_test(ss_effect: float, df_effect: int, ss_error: float, df_error: int, epsilon: float = 1.0) -> FTest:
    f = _ratio(ss_effect / df_effect, ss_error / df_error)
    return FTest(f, df_effect, df_error, float(special.fdtrc(epsilon * df_effect, epsilon * df_error, f)), epsilon)


def _greenhouse_geisser(residuals: Floats) -> float:
    """ε = (tr S)² / ((k − 1) tr S²), with S the covariance of the contrasts."""
    scatter = residuals.T @ residuals
    return float(np.trace(scatter) ** 2 / (len(scatter) * np.sum(scatter**2)))


def _huynh_feldt(epsilon: float, rank: int, df: int) -> float:
    """Greenhouse and Geisser's ε, less its bias. ``df`` is the number of participants less that of the groups."""
    room = df - rank * epsilon
    return float(np.clip(((df + 1) * rank * epsilon - 2) / (rank * room), epsilon, 1)) if room > 1e-9 else epsilon


def _mauchly(residuals: Floats) -> tuple[float, float]:
    """W = det S / (tr S / (k − 1))^(k − 1), and its p by the χ² series to second order."""
    count, rank = residuals.shape
    scatter = residuals.T @ residuals
    w = float(np.clip(np.linalg.det(scatter * rank / np.trace(scatter)), 0, 1))
    size, df = count - 1 - (2 * rank**2 + rank + 2) / (6 * rank), rank * (rank + 1) / 2 - 1
    weight = (
        (rank + 2) * (rank - 1) * (rank - 2) * (2 * rank**3 + 6 * rank**2 + 3 * rank + 2) / 288 / (rank * size) ** 2
    )
    first, second = special.chdtrc([df, df + 4], -size * math.log(w) if w else math.inf)
    return w, min(float(first + weight * (second - first)), 1.0)
