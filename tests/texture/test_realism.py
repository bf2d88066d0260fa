import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.ensemble import GradientBoostingRegressor

from simfw.parameters import InputError
from simfw.texture import FeatureSet
from simfw.texture.boosting import Boosting, boost
from simfw.texture.realism import FEATURES, RealismModel


def speckle(seed, grain):
    envelope = np.hypot(
        *ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 32, 32)), (0, grain, grain))
    )
    return (90 * envelope / envelope.mean()).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def model():
    """It has learnt that a patch is as good as its grain is right."""
    exemplar, grains = speckle(0, 1), np.linspace(1, 3, 8)
    features = FeatureSet.learn([exemplar])
    measured = [features.distances(exemplar, speckle(k + 1, grain)) for k, grain in enumerate(grains)]
    assert tuple(measured[0]) == FEATURES
    distances = {name: [patch[name] for patch in measured] for name in ("lbp", "glcm")}
    return RealismModel.fit(features, distances, 4 - 2 * grains, boosting=Boosting(smallest_leaf=2), simulated=True)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 6))
def test_boosting_agrees_with_scikit_learn(seed, depth, smallest_leaf):
    random = np.random.default_rng(seed)
    values = random.integers(0, 30, (44, 5)).astype(float)  # with ties
    targets = np.sin(values[:, 0] / 5) + values[:, 1] / 30 + random.normal(0, 0.3, 44)
    peer = GradientBoostingRegressor(n_estimators=50, max_depth=depth, min_samples_leaf=smallest_leaf, random_state=0)
    ours = boost(values, targets, Boosting(depth=depth, smallest_leaf=smallest_leaf))
    assert ours.predict(values) == pytest.approx(peer.fit(values, targets).predict(values), abs=1e-9)


def test_boosting_agrees_with_scikit_learn_on_new_samples():
    """With leaves so large that no two features split a node alike, which leaves the choice open."""
    random = np.random.default_rng(0)
    values, new = random.normal(size=(2, 400, 4)).astype(np.float32)
    targets = np.abs(values[:, 0]) * values[:, 1] + random.normal(0, 0.3, 400)
    peer = GradientBoostingRegressor(n_estimators=50, max_depth=2, min_samples_leaf=20).fit(values, targets)
    assert boost(values, targets, Boosting(smallest_leaf=20)).predict(new) == pytest.approx(peer.predict(new), abs=1e-9)


def test_a_saved_model_scores_new_patches(model, tmp_path):
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)
    loaded, exemplar = RealismModel.load(tmp_path / "model.npz"), speckle(20, 1)
    good, bad = ([one.score(exemplar, speckle(21, grain)) for one in (model, loaded)] for grain in (1, 3))
    assert good[0] == good[1] > 1
    assert bad[0] == bad[1] < 0
    assert loaded.simulated
    with pytest.raises(InputError, match="patch: must be 8-bit"):
        model.score(exemplar, exemplar / 255)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "version 2 is newer"),
        ({"columns": np.full((50, 4), 2)}, "trees are damaged"),
        ({"leaves": np.zeros((50, 8))}, "trees are damaged"),
        ({"features": np.array([{}, {}])}, "no realism model"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(model, tmp_path, change, message):
    model.save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | change)
    with pytest.raises(InputError, match=message):
        RealismModel.load(path)


@pytest.mark.parametrize(
    ("distances", "ratings", "message"),
    [
        ({"colour": range(8)}, range(8), "must have names from"),
        ({"lbp": range(8)}, range(7), "7 for 8 patches"),
        ({"lbp": range(5)}, range(5), "too few"),
        ({"lbp": [np.nan] * 8}, range(8), "NaN"),
    ],
)
def test_bad_training_data_is_refused(model, distances, ratings, message):
    with pytest.raises(InputError, match=message):
        RealismModel.fit(model.feature_set, distances, ratings)
