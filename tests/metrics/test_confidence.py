"""Speckle size, and confidence intervals with their coverage."""

import os

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

import simfw
from simfw import theory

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


def test_paired_intervals_cover_although_the_realizations_differ_widely():
    random = np.random.default_rng(1)
    numbers = 10 * random.normal(size=(4, 4000)) + random.normal([[[0]], [[0.3]]], 0.1, (2, 4, 4000))
    values = xr.DataArray(numbers, {"method": ["das", "cf"]}, ("method", "realization", "trial"))
    found = simfw.paired_difference(values).sel({"method": "cf"})
    assert ((found.low < 0.3) & (found.high > 0.3)).mean() == pytest.approx(0.95, abs=0.012)
    assert (found.high - found.low).median() < 0.5


def halves(random, trials, size, widths, contrast_db):
    """Images whose left and right halves are independent, and ``widths`` speckle sizes wide and high."""
    rows, columns = (np.multiply(size, widths)).astype(int)
    fields = abs(speckle(random, (2 * trials, rows + 4 * size[0], columns + 4 * size[1]), size)[:, :rows, :columns])
    images = xr.concat([fields[:trials] * 10 ** (contrast_db / 20), fields[trials:]], "x")
    inside = np.broadcast_to(np.arange(2 * columns) < columns, images.shape[1:])
    return images, inside, ~inside


def coverage(images, inside, outside, truth, **options):
    """Of C, CNR and gCNR, and the intervals' widths over those that the estimates' true scatter calls for."""
    found = [simfw.bootstrap_interval(image, inside, outside, **options).to_dataarray() for image in images]
    estimate, low, high = np.moveaxis(found, -1, 0)
    covered = (low <= truth) & (truth <= high)
    return covered.mean(0), np.median(high - low, 0) / (2 * 1.96 * estimate.std(0))


def rayleigh_truth(contrast_db):
    return np.array([contrast_db, theory.cnr(10 ** (contrast_db / 10)), theory.gcnr(10 ** (contrast_db / 10))])


def test_the_bootstrap_allows_for_correlated_pixels():
    covered, width = coverage(*halves(np.random.default_rng(0), 120, (5, 3), 11, -8), rayleigh_truth(-8))
    assert (covered > 0.9).all()
    assert ((width > 0.85) & (width < 1.35)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "widths", "contrast_db"),
    [
        ((4, 3), 6, 0),
        ((4, 3), 6, -6),
        ((8, 2), 12, -2),
        ((2, 3), 12, 6),
        ((3, 3), 12, -35),
        ((2, 3), 20, -20),
        ((1, 1), 30, 0),
    ],
)
def test_bootstrap_coverage(size, widths, contrast_db):
    trials = halves(np.random.default_rng(1), int(os.environ.get("SIMFW_RANDOM_CASES", 300)), size, widths, contrast_db)
    covered, width = coverage(*trials, rayleigh_truth(contrast_db))
    print(size, widths, contrast_db, covered, width.round(2))
    assert (covered > 0.91).all()
    assert (covered[:2] < 0.99).all()
    assert (width[: 3 if 3 < abs(contrast_db) < 30 else 2] < 1.5).all()


def test_gcnr_is_covered_where_the_distributions_cross_twice():
    images, inside, outside = halves(np.random.default_rng(2), 80, (3, 3), 14, 0)
    normal = stats.norm.ppf(-np.expm1(-(images**2)))
    crossing = np.sqrt(9 * np.log(3) / 4)
    truth = 2 * (stats.norm.cdf(crossing) - stats.norm.cdf(crossing / 3))
    covered, width = coverage(images.copy(data=30 + normal * np.where(inside, 1, 3)), inside, outside, truth)
    assert covered[2] > 0.9
    assert width[2] < 1.5


@pytest.mark.slow
def test_coverage_on_simulated_channel_data(probe, pulse):
    lesion = simfw.Cylinder(x=-2.2e-3, z=12e-3, radius=2e-3, contrast_db=-9)
    phantom = simfw.Speckle(x=(-5e-3, 5e-3), y=(0, 0), z=(9.5e-3, 14.5e-3), lesions=[lesion])
    sequence = simfw.plane_waves(probe, angles=[-0.1, 0, 0.1])
    scan = simfw.linear_scan(np.linspace(-4e-3, 4e-3, 64), np.linspace(10e-3, 14e-3, 64))
    clouds = (phantom.scatterers(probe, pulse, seed=0, realization=k) for k in range(100))
    images = [simfw.beamform(simfw.simulate(probe, pulse, sequence, cloud), scan, f_number=1) for cloud in clouds]
    regions = simfw.Disc(x=-2.2e-3, z=12e-3, radius=1.6e-3), simfw.Rectangle(x=2.2e-3, z=12e-3, width=3e-3, height=3e-3)
    pooled = [abs(region.values(xr.concat(images, "realization"))) for region in regions]
    covered, width = coverage(images, *regions, [simfw.contrast_db(*pooled), simfw.cnr(*pooled), simfw.gcnr(*pooled)])
    assert (covered >= 0.89).all()
    assert (width < 1.5).all()


@given(st.integers(0, 10**6), st.floats(-50, 50), st.sampled_from([None, 100]), st.sampled_from([0, 0.3, 1, 3]))
def test_bounds_hold_the_estimate_of_measure_even_in_a_clipped_picture(seed, contrast_db, bins, floor):
    (image,), *_ = halves(np.random.default_rng(seed), 1, (2, 2), 12, contrast_db)
    image = (image - floor).clip(0)
    regions = [simfw.Disc(x=x, z=11.5, radius=11, units="px") for x in (11.5, 35.5)]
    found = simfw.bootstrap_interval(image, *regions, bins=bins)
    xr.testing.assert_equal(found.sel(bound="estimate", drop=True), simfw.measure(image, *regions, bins=bins))
    estimate, low, high = found.to_dataarray().values.T
    assert not ((low > estimate) | (high < estimate) | (low < [-np.inf, 0, 0])).any()
    assert not high[2] > 1
    assert floor or np.isfinite([low, high]).all()


def test_options_and_limits_of_the_bootstrap():
    (image,), inside, outside = halves(np.random.default_rng(3), 1, (4, 4), 15, -6)

    def bounds(image=image, inside=inside, **options):
        return simfw.bootstrap_interval(image, inside, outside, **options).to_dataarray().values[:, 1:]

    np.testing.assert_allclose(bounds(image.T * 1e-24j), bounds(), rtol=1e-4)
    np.testing.assert_allclose(bounds(image**3)[2], bounds()[2], rtol=1e-4)
    assert (np.ptp(bounds(confidence=0.6), 1) < 0.6 * np.ptp(bounds(), 1)).all()
    for options in ({"block": (10, 12)}, {"seed": 1}):
        assert (bounds(**options) != bounds()).all()
        np.testing.assert_allclose(np.ptp(bounds(**options), 1), np.ptp(bounds(), 1), rtol=0.25)
    assert np.isnan(bounds(inside=simfw.Disc(x=9, z=9, radius=2, units="px"))).all()
    separated = bounds(image.where(outside, 0))
    assert 0.95 < separated[2, 0] < separated[2, 1] == 1
    for options, message in (
        ({"inside": outside}, "overlap"),
        ({"inside": inside.T}, "boolean mask"),
        ({"image": image.expand_dims("frame")}, "one image"),
        ({"resamples": 20}, "needs 200"),
    ):
        with pytest.raises(simfw.InputError, match=message):
            bounds(**options)
