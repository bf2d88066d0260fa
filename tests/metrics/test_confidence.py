"""Speckle size, and confidence intervals with their coverage."""

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage, stats

import simfw

FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))


def speckle(random, shape, size):
    """Complex, of unit power. Its intensity has a Gaussian autocovariance, ``size`` pixels wide at half maximum."""
    sigma = np.divide(size, FWHM_PER_SIGMA)
    impulse = np.zeros(shape[-2:])
    impulse[0, 0] = 1
    gain = np.linalg.norm(ndimage.gaussian_filter(impulse, sigma, mode="wrap"))
    real, imaginary = ndimage.gaussian_filter(random.normal(size=(2, *shape)), sigma, mode="wrap", axes=(-2, -1))
    return xr.DataArray((real + 1j * imaginary) / gain / np.sqrt(2), dims=("realization", "z", "x")[-len(shape) :])


@pytest.mark.parametrize("size", [(2.2, 9), (7, 3)])
def test_speckle_size_against_the_closed_form(size):
    image = speckle(np.random.default_rng(0), (8, 200, 200), size)
    image = image.assign_coords(z=np.arange(200) * 1e-5, x=np.arange(200) * -1e-4).transpose("x", ...)
    ring = simfw.Ring(x=100, z=100, inner_radius=30, outer_radius=95, units="px")
    found = simfw.speckle_size(image.where(ring.mask(image)), ring)
    assert (found.axial, found.lateral) == pytest.approx((size[0] * 1e-5, size[1] * 1e-4), rel=0.03)
    assert np.isnan(simfw.speckle_size(xr.full_like(abs(image), 0.3), ring)).all()
    with pytest.raises(simfw.InputError, match="decibels"):
        simfw.speckle_size(np.log(abs(image)), ring)


def test_paired_difference_against_scipy():
    numbers = np.random.default_rng(0).normal(size=(6, 2, 3))
    values = xr.DataArray(numbers, {"method": ["cf", "das"]}, ("realization", "method", "snr_db"))
    found = simfw.paired_difference(values, confidence=0.9).sel({"method": "cf"})
    expected = stats.ttest_rel(numbers[:, 0], numbers[:, 1]).confidence_interval(0.9)
    np.testing.assert_allclose([found.low, found.high, found["mean"]], [*expected, np.mean(expected, axis=0)])
    single = simfw.paired_difference(values[:1])
    assert single["mean"].notnull().all()
    assert single.low.isnull().all()
    for options, message in (({"reference": "mv"}, "none of cf, das"), ({"confidence": 95}, "0.95")):
        with pytest.raises(simfw.InputError, match=message):
            simfw.paired_difference(values, **options)
