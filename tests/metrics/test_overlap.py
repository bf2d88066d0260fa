import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import simfw

samples = st.lists(st.integers(-40, 40), min_size=1, max_size=300).map(np.array)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@given(samples, samples)
def test_depends_on_ranks_alone(inside, outside):
    value = simfw.gcnr(inside, outside)
    assert 0 <= value <= 1
    assert value == simfw.gcnr(outside, inside) == simfw.gcnr(np.exp(inside), np.exp(outside))
    assert value == simfw.gcnr(-(inside**3), -(outside**3))


@given(samples)
def test_extremes(values):
    assert simfw.gcnr(values, values) == 0
    assert simfw.gcnr(values, values + 100) == 1


@pytest.mark.parametrize("bins", [None, 100])
@pytest.mark.parametrize("contrast", [0.01, 0.3, 4])
def test_rayleigh_pixels_follow_the_closed_form(random, contrast, bins):
    inside, outside = random.rayleigh([[np.sqrt(contrast)], [1]], (2, 50_000))
    assert simfw.gcnr(inside, outside, bins=bins) == pytest.approx(simfw.theory.gcnr(contrast), abs=0.01)
    assert simfw.max_success(inside, outside, bins=bins) == pytest.approx(simfw.theory.max_success(contrast), abs=0.01)
    threshold = simfw.optimal_threshold(inside**2 / 2, outside**2 / 2)
    assert threshold == pytest.approx(simfw.theory.optimal_threshold(contrast, 1), rel=0.12)


def test_one_distribution_scores_little(random):
    assert np.mean([simfw.gcnr(*random.rayleigh(size=(2, 1000))) for _ in range(500)]) <= 0.06


def test_densities_that_cross_twice(random):
    crossing = np.sqrt(18 * np.log(3) / 8)
    truth = 2 * (stats.norm.cdf(crossing) - stats.norm.cdf(crossing / 3))
    assert simfw.gcnr(random.normal(0, 1, 20_000), random.normal(0, 3, 30_000)) == pytest.approx(truth, abs=0.015)


def test_densities_that_cross_often(random):
    inside, outside = 2 * random.integers(4, size=(2, 50_000)) + [[0], [0.75]] + random.random((2, 50_000))
    assert simfw.overlap(inside, outside) == pytest.approx(0.25, abs=0.02)


def test_outlier_infinite_decibels_and_ties(random):
    inside, outside = random.rayleigh([[0.3], [1]], (2, 5000))
    value = simfw.gcnr(inside, outside)
    assert simfw.gcnr(np.append(inside, 1e9), outside) == pytest.approx(value, abs=1e-3)
    decibels = [np.where(v < 0.05, -np.inf, 20 * np.log10(v)) for v in (inside, outside)]
    assert simfw.gcnr(*decibels) == pytest.approx(value, abs=2e-3)
    assert simfw.gcnr(*((4 * v + 200).clip(0, 255).astype(np.uint8) for v in decibels)) == pytest.approx(
        value, abs=5e-3
    )


def test_histogram_bins_are_centred_on_the_limits():
    assert simfw.gcnr([0.24, 0.74], [0.26, 0.0], bins=3, limits=(0, 1)) == 0
    assert simfw.gcnr([0.24, 0.76], [0.26, 0.74], bins=3, limits=(0, 1)) == 1


@pytest.mark.parametrize(("inside", "message"), [([], "no pixels"), ([1, np.nan], "NaN"), ([1j], "envelope")])
def test_bad_pixels(inside, message):
    with pytest.raises(simfw.InputError, match=message):
        simfw.gcnr(inside, [1, 2])
