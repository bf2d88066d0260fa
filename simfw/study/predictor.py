"""How well feature distances predict the mean ratings of patches that the predictor has not seen."""

from collections.abc import Callable, Sequence

import numpy as np

from simfw.compute.threads import thread_map
from simfw.parameters import Floats, Integers, Mask
from simfw.texture.boosting import Boosting, boost

DAI_FEATURES = ("lbp", "schmid", "gist", "textureness", "homogeneity", "repetitiveness", "irregularity")
INNER_FOLDS = 5

Predictor = Callable[[Mask, Mask], Floats]
"""Learns from the first set of patches, and predicts the second."""


def left_out(predictor: Predictor, groups: Integers) -> Floats:
    """Each group's predictions, as learnt from all the others."""
    predictions = np.empty(len(groups))
    members = [groups == group for group in np.unique(groups)]
    for unseen, predicted in zip(members, thread_map(lambda test: predictor(~test, test), members), strict=True):
        predictions[unseen] = predicted
    return predictions


def linear(distances: Floats, ratings: Floats) -> Predictor:
    """Least squares, with an intercept."""

    def predict(known: Mask, unseen: Mask) -> Floats:
        varies = np.ptp(distances[known], axis=0) > 0
        scaled = (distances - distances[known].mean(0))[:, varies] / distances[known].std(0)[varies]
        level = ratings[known].mean()
        return np.asarray(level + scaled[unseen] @ np.linalg.lstsq(scaled[known], ratings[known] - level)[0])

    return predict


def boosted(distances: Floats, ratings: Floats, settings: Boosting) -> Predictor:
    return lambda known, unseen: boost(distances[known], ratings[known], settings).predict(distances[unseen])


def select_features(distances: Floats, ratings: Floats, exemplars: Integers, settings: Boosting) -> list[int]:
    """Forward selection: add the best column while that lowers the error on exemplars left out."""
    folds = np.unique(exemplars, return_inverse=True)[1] % INNER_FOLDS

    def error(columns: list[int]) -> float:
        return float(np.mean((left_out(boosted(distances[:, columns], ratings, settings), folds) - ratings) ** 2))

    chosen: list[int] = []
    lowest = np.inf
    while rest := [column for column in range(distances.shape[1]) if column not in chosen]:
        best, column = min((error([*chosen, column]), column) for column in rest)
        if best >= lowest:
            break
        chosen, lowest = [*chosen, column], best
    return chosen


def selections_without_each(
    distances: Floats, ratings: Floats, exemplars: Integers, settings: Boosting
) -> list[list[int]]:
    """For each exemplar, numbered from 0, the columns selected without any of its patches."""

    def without(exemplar: int) -> list[int]:
        others = exemplars != exemplar
        return select_features(distances[others], ratings[others], exemplars[others], settings)

    return thread_map(without, range(exemplars.max() + 1))


def nested(
    distances: Floats, ratings: Floats, exemplars: Integers, selections: Sequence[list[int]], settings: Boosting
) -> Predictor:
    """Boosted trees on the columns that were selected without the unseen patches' one exemplar."""

    def predict(known: Mask, unseen: Mask) -> Floats:
        [exemplar] = np.unique(exemplars[unseen])
        return boosted(distances[:, selections[exemplar]], ratings, settings)(known, unseen)

    return predict
