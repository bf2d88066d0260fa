"""The classic metrics, the regions and the closed forms."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import simfw
from simfw import theory


def test_metrics_by_hand():
    inside, outside = np.sqrt([1, 3]), np.sqrt([4, 8, 12]) * 1j
    assert simfw.contrast_db(inside, outside) == pytest.approx(-6.0206, abs=1e-4)
    assert simfw.cnr(inside, outside) == pytest.approx(6 / np.sqrt(2 + 16))
    assert simfw.smith_cnr(inside, outside) == pytest.approx(6 / np.sqrt(4 + 64))
    assert simfw.log_cnr([1, 10], [100, 1000]) == pytest.approx(2)
    assert simfw.log_cnr([0, 10], [100, 1000], dynamic_range_db=60) == pytest.approx(2)


def test_integer_pixels_do_not_overflow_and_decibels_are_refused():
    assert simfw.contrast(np.uint8([100]), np.uint8([200])) == 0.25
    with pytest.raises(simfw.InputError, match="decibels"):
        simfw.cnr([-20, -30], [-3, -5])


def test_the_papers_regions_hold_the_papers_pixel_counts():
    image = xr.Dataset(coords={"x": np.linspace(-6e-3, 6e-3, 128), "z": np.linspace(17e-3, 23e-3, 320)})
    assert simfw.Disc(x=-3e-3, z=20e-3, radius=2.47e-3).mask(image).sum() == 10_788
    assert simfw.Rectangle(x=3e-3, z=20e-3, width=4.378e-3, height=4.378e-3).mask(image).sum() == 10_672
    with pytest.raises(simfw.InputError, match="outside the scan"):
        simfw.Disc(x=-5e-3, z=20e-3, radius=2e-3).mask(image)


@given(st.floats(0.01, 0.99))
def test_closed_forms_against_integrals(c):
    threshold = theory.optimal_threshold(c, 1)
    assert theory.power_density(threshold, c) == pytest.approx(theory.power_density(threshold, 1))
    overlap, _ = quad(lambda x: min(np.exp(-x / c) / c, np.exp(-x)), 0, 50, points=[threshold, 10 * threshold])
    assert theory.gcnr(c) == pytest.approx(1 - overlap, abs=1e-5) == theory.gcnr(1 / c)
    assert theory.min_error(c) == pytest.approx(theory.error_probability(threshold, c, 1))


def test_closed_forms_at_their_limits():
    np.testing.assert_array_equal(theory.gcnr([0, 1]), [1, 0])
    assert theory.optimal_threshold(2, 2) == 2
    assert theory.contrast(1, 45) == pytest.approx(3 / 93)
    assert theory.contrast(1e9, 45, lesion_power=0.1) == pytest.approx(0.1)


@given(st.integers(1, 128), st.integers(1, 128))
def test_speckle_gain_is_the_sum_of_the_coherence(m_r, m_t):
    lags = np.subtract.outer(np.arange(m_r), np.arange(m_r))
    assert theory.speckle_gain(m_r, m_t) == pytest.approx(theory.speckle_coherence(lags, m_t).sum())
    assert theory.beamformer_gain(m_r, m_r) == pytest.approx(2 * m_r / 3 + 1 / (3 * m_r))
    assert theory.speckle_gain(m_r, m_r) == pytest.approx(theory.approximate_speckle_gain(m_r) + 1 / 3)
