import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft, stats

from simfw.texture import Param, synthesize
from simfw.texture.grey import standardised
from simfw.texture.synthesis import projections
from simfw.texture.synthesis.param import periodic_component
from simfw.texture.synthesis.pyramid import Level, complex_image, decompose, real_image, spectrum_of
from simfw.texture.synthesis.statistics import coarsest_spectrum, measure


def autocovariance(image, reach=3):
    x, lags = image - image.mean(), range(-reach, reach + 1)
    return np.array([[np.mean(x * np.roll(x, (i, j), (0, 1))) for j in lags] for i in lags])


def assert_matches(output, analysed):
    output = output.astype(float)
    assert output.mean() == pytest.approx(analysed.mean(), rel=0.03)
    assert output.var() == pytest.approx(analysed.var(), rel=0.03)
    assert stats.skew(output, None) == pytest.approx(stats.skew(analysed, None), abs=0.03)
    assert stats.kurtosis(output, None, False) == pytest.approx(stats.kurtosis(analysed, None, False), rel=0.03)
    assert np.abs(autocovariance(output) - autocovariance(analysed)).max() < 0.03 * analysed.var()


@pytest.mark.parametrize("orientations", [3, 4])
def test_pyramid_agrees_with_pyrtools(speckle, orientations):
    from pyrtools.pyramids import SteerablePyramidFreq

    image = standardised(speckle((64, 96)))
    ours = decompose(image, 3, orientations)
    theirs = SteerablePyramidFreq(image, 3, orientations - 1, is_complex=True).pyr_coeffs
    pairs = [(ours.high_pass, theirs["residual_highpass"]), (ours.low_pass, theirs["residual_lowpass"] / 4**3)]
    pairs += [(ours.bands[s][k], theirs[s, k] / 4**s) for s in range(3) for k in range(orientations)]
    for spectrum, expected in pairs:
        # pyrtools interpolates its filters from tables.
        assert np.abs(complex_image(spectrum) - expected).max() < 1e-3 * np.abs(expected).max()


@settings(max_examples=20)
@given(shape=st.tuples(st.integers(32, 70), st.integers(32, 70)), scales=st.integers(1, 3), count=st.integers(2, 6))
def test_pyramid_of_any_size_reconstructs(shape, scales, count):
    image = np.random.default_rng(0).normal(size=shape)
    pyramid = decompose(image, scales, count)
    partial = real_image(coarsest_spectrum(pyramid))
    for level, spectra in zip(pyramid.levels[-2::-1], pyramid.bands[::-1], strict=True):
        partial = real_image(level.add_bands(partial, spectrum_of(complex_image(spectra).real)))
    rebuilt = partial + real_image(pyramid.high_pass * pyramid.levels[0].outer_high) + image.mean()
    assert np.abs(rebuilt - image).max() < 1e-5


def test_there_are_710_statistics(speckle):
    found = measure(standardised(speckle((128, 128))), 4, 4, 7)
    low_passes = sum(2 + (part.autocorrelation.size + 1) // 2 for part in found.low_passes)
    bands = sum(
        (part.magnitude_autocorrelations.size + 4) // 2
        + np.count_nonzero(np.triu(part.magnitude_products, 1))
        + part.magnitude_parent_products.size
        + part.real_parent_products.size
        for part in found.bands
    )
    assert 6 + 1 + low_passes + bands == 710


@given(skewness=st.floats(-1, 1), kurtosis=st.floats(3, 6), seed=st.integers(0, 99))
def test_moments_are_imposed(skewness, kurtosis, seed):
    image = np.random.default_rng(seed).normal(size=(40, 40))
    for _ in range(30):
        image = projections.with_moments(image, projections.Moments(2, 9, skewness, kurtosis))
    found = image.mean(), image.var(), stats.skew(image, None), stats.kurtosis(image, None, False)
    assert found == pytest.approx((2, 9, skewness, kurtosis), abs=0.01)


def test_autocorrelation_is_measured_and_imposed(speckle):
    model, image = (standardised(speckle((48, 51), seed)) for seed in (0, 1))
    level, target = Level(model.shape, 0, 4), autocovariance(model)
    assert np.allclose(projections.autocorrelation(model, level, 3), target)
    imposed = projections.with_autocorrelation(fft.rfft2(image, norm="forward"), level, target)
    assert np.allclose(autocovariance(imposed), target, atol=1e-4)


def test_products_are_imposed():
    random = np.random.default_rng(0)
    model, x = np.einsum("aij,ajrc->airc", random.normal(size=(2, 7, 7)), random.normal(size=(2, 7, 20, 20)))
    parents, flat = model[4:], model.reshape(7, -1)
    target = flat @ flat.T / 400
    mixed = projections.with_products(x[:4], parents, target[:4, :4], target[:4, 4:]).reshape(4, -1)
    assert np.allclose(mixed @ np.vstack([mixed, flat[4:]]).T / 400, target[:4])
    alone = projections.with_products(5 * x[:4], parents, None, target[:4, 4:]).reshape(4, -1)
    assert np.allclose(alone @ flat[4:].T / 400, target[:4, 4:])
    assert np.allclose((alone**2).mean(axis=1), 25 * (x[:4] ** 2).mean(axis=(1, 2)))


def test_periodic_component_has_the_images_inner_laplacian(speckle):
    image = speckle((20, 27)) + 5.0 * np.arange(27)
    periodic, mirrored = periodic_component(image), np.pad(image, 1, "edge")
    inner = mirrored[2:, 1:-1] + mirrored[:-2, 1:-1] + mirrored[1:-1, 2:] + mirrored[1:-1, :-2] - 4 * image
    assert np.allclose(sum(np.roll(periodic, k, axis) - periodic for k in (1, -1) for axis in (0, 1)), inner)
    assert periodic.mean() == pytest.approx(image.mean())


@pytest.mark.parametrize("case", ["plain", "odd sizes", "few greys", "mostly black", "not periodic"])
def test_pixel_statistics_match(speckle, case):
    exemplar = {
        "odd sizes": speckle((45, 77)),
        "few greys": speckle() // 16,
        "mostly black": speckle().clip(160) - 160,
    }.get(case, speckle()[:, ::-1])
    method = Param(periodic=case != "not periodic", iterations=20)
    assert method.periodic or np.array_equal(method.analysed(exemplar), exemplar)
    assert_matches(synthesize(exemplar, (101, 90), method), method.analysed(exemplar))


def test_pyramid_statistics_converge():
    """Scattered discs, whose magnitudes go together across orientations and scales as those of noise do not."""
    y, x = np.indices((64, 64))
    centres = np.random.default_rng(0).uniform(4, 60, (20, 2))
    exemplar = np.max([1 / (1 + np.exp(2 * (np.hypot(y - a, x - b) - 3))) for a, b in centres], axis=0)
    method = Param(scales=3, periodic=False)
    noise = np.real(fft.ifft2(abs(fft.fft2(exemplar)) * np.exp(1j * np.angle(fft.fft2(np.sin((x * 64 + y) ** 2))))))
    target, found, gaussian = (
        measure(standardised(image), 3, 4, 7) for image in (exemplar, synthesize(exemplar, (128, 128), method), noise)
    )
    for group in target.bands[0]._fields:
        wanted, ours, theirs = (
            np.concatenate([getattr(part, group).ravel() for part in statistics.bands])
            for statistics in (target, found, gaussian)
        )
        assert np.linalg.norm(ours - wanted) < 0.5 * np.linalg.norm(theirs - wanted), group
    for wanted, ours in zip(target.low_passes, found.low_passes, strict=True):
        assert ours.moments.kurtosis == pytest.approx(wanted.moments.kurtosis, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("periodic", [True, False])
def test_real_exemplars_match(real_regions, periodic):
    method = Param(periodic=periodic)
    for _, _, exemplar in real_regions:
        assert_matches(synthesize(exemplar, (128, 128), method), method.analysed(exemplar))
