import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from simfw.study import predictor
from simfw.texture.boosting import Boosting

EXEMPLARS, PATCHES = np.repeat(np.arange(11), 4), np.arange(44)


@pytest.mark.parametrize("groups", [EXEMPLARS, PATCHES])
def test_linear_validation_agrees_with_scikit_learn(groups):
    random = np.random.default_rng(0)
    distances, ratings = random.normal(size=(44, 5)) * [1, 1e-3, 100, 1, 0], random.normal(size=44)
    expected = cross_val_predict(LinearRegression(), distances, ratings, groups=groups, cv=LeaveOneGroupOut())
    assert predictor.left_out(predictor.linear(distances, ratings), groups) == pytest.approx(expected)


def test_only_leaving_out_exemplars_sees_through_an_offset_per_exemplar():
    correlations = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        distances = random.normal(size=(11, 8))[EXEMPLARS] + random.normal(0, 0.1, (44, 8))
        ratings = random.normal(size=11)[EXEMPLARS] + random.normal(0, 0.3, 44)
        trees = predictor.boosted(distances, ratings, Boosting())
        correlations.append([np.corrcoef(predictor.left_out(trees, g), ratings)[0, 1] for g in (PATCHES, EXEMPLARS)])
    by_patch, by_exemplar = np.mean(correlations, 0)
    assert by_patch > 0.6
    assert by_exemplar < 0.15


def test_selection_finds_what_matters_and_never_sees_the_ratings_that_it_predicts():
    random = np.random.default_rng(0)
    distances = random.normal(size=(44, 6))
    ratings = 2 * (distances[:, 4] > 0) + distances[:, 1] / 2

    def predictions(ratings):
        selections = predictor.selections_without_each(distances, ratings, EXEMPLARS, Boosting())
        return predictor.left_out(predictor.nested(distances, ratings, EXEMPLARS, selections, Boosting()), EXEMPLARS)

    assert predictor.select_features(distances, ratings, EXEMPLARS, Boosting())[:2] == [4, 1]
    honest, changed = predictions(ratings), predictions(np.where(EXEMPLARS == 0, 50 * distances[:, 0], ratings))
    assert np.corrcoef(honest, ratings)[0, 1] > 0.9
    assert np.array_equal(honest[:4], changed[:4])
    assert not np.allclose(honest[4:], changed[4:])
