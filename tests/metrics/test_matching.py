"""Histogram matching."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import simfw

RANDOM = np.random.default_rng(0)
BACKGROUND = np.broadcast_to(np.arange(60) >= 20, (50, 60))
ENVELOPE = RANDOM.rayleigh(size=(50, 60)) * np.where(BACKGROUND, 1, 0.01)
ENVELOPE[0, 0] = 100


@pytest.mark.parametrize("where", [None, BACKGROUND])
def test_a_power_law_is_undone_also_beyond_the_fitted_values(where):
    error = abs(simfw.match_histogram(3 * ENVELOPE**2.5, ENVELOPE, where) / ENVELOPE - 1)
    is_between = ~BACKGROUND & (ENVELOPE[BACKGROUND].min() < ENVELOPE) & (ENVELOPE < 100)  # where it interpolates
    assert error[~is_between].max() < 1e-9
    assert error.max() < 0.05
    level_db = 20 * np.log10(ENVELOPE)
    np.testing.assert_allclose(simfw.match_histogram(2 * level_db - 7, level_db, where), level_db, atol=1e-9)


def test_another_size_gives_the_same_quantiles():
    matched = simfw.match_histogram(ENVELOPE, RANDOM.uniform(size=100_000))
    np.testing.assert_allclose(np.quantile(matched, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.01)


@given(*[arrays(float, 30, elements=st.integers(-3, 20))] * 2, arrays(bool, 30).filter(np.any))
def test_the_map_is_monotone_and_keeps_ties(image, reference, where):
    order = image.argsort()
    steps = np.diff(simfw.match_histogram(image, reference, where)[order])
    assert (steps >= -1e-12).all()
    assert not steps[np.diff(image[order]) == 0].any()


def test_labelled_images_are_matched_one_by_one():
    reference = xr.DataArray(ENVELOPE, {"z": np.arange(50.0), "x": np.arange(60.0)}, ("z", "x"))
    images = (reference ** xr.DataArray([1, 2], {"method": ["a", "b"]}) * 1j).transpose("x", "method", "z")
    matched = simfw.match_histogram(images, images.sel({"method": "a"}), reference.copy(data=BACKGROUND))
    xr.testing.assert_allclose(matched, reference.broadcast_like(images).transpose(*images.dims), rtol=0.05)


def test_nan_stays_and_bad_masks_are_refused():
    np.testing.assert_array_equal(simfw.match_histogram([2, np.nan, 1], [10, 20]), [20, np.nan, 10])
    for where, message in ((BACKGROUND.T, "shape"), (BACKGROUND * 1, "boolean"), (BACKGROUND & False, "no finite")):
        with pytest.raises(simfw.InputError, match=message):
            simfw.match_histogram(ENVELOPE, ENVELOPE, where)
