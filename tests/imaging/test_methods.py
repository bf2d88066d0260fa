"""Each method against its definition, written out pixel by pixel in float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import simfw
from simfw.acoustics.reference import error_db
from simfw.imaging.methods import METHODS
from simfw.imaging.methods.base import Grid
from simfw.imaging.methods.s_das import s_curve

GRID = Grid(axial_step=25e-6, wavelength=300e-6, elements=64, lateral_step=50e-6, sound_speed=1500)


@pytest.fixture
def block():
    """Partly coherent signals under an aperture that widens with depth."""
    random = np.random.default_rng(0)
    real, imag = random.normal(size=(2, 40, 2, 37)) + random.normal(size=(2, 40, 2, 1))
    weights = (abs(np.arange(37) - 17) <= 4 + np.arange(40)[:, None, None] // 3) * np.ones((1, 2, 1))
    return ((real + 1j * imag) * weights).astype(np.complex64), weights.astype(np.float32)


def textbook_pcf(s):
    phases = np.angle(s)
    shifted = np.where(phases > 0, phases - np.pi, phases + np.pi)
    return max(0, 1 - 0.7 * min(phases.std(), shifted.std()) / (np.pi / np.sqrt(3)))


def low_share(s, length, m0):
    energy = np.abs(np.fft.fft(s, length)) ** 2
    return energy[np.arange(-m0, m0 + 1)].sum() / energy.sum()


def pair_products(s):
    products = np.triu(np.outer(s.real, s.real), 1)
    return np.sum(np.sign(products) * np.sqrt(np.abs(products)))


@pytest.mark.parametrize(
    ("method", "definition"),
    [
        (simfw.DAS(), np.sum),
        (simfw.CF(), lambda s: abs(s.mean()) ** 2 / np.mean(abs(s) ** 2)),
        (simfw.CF(weight_das=True, form="textbook"), lambda s: s.sum() * abs(s.mean()) ** 2 / np.mean(abs(s) ** 2)),
        (simfw.PCF(), lambda s: 1 - np.sqrt(np.cos(np.angle(s)).var() + np.sin(np.angle(s)).var())),
        (simfw.PCF(form="textbook", gamma=0.7), textbook_pcf),
        (simfw.GCF(), lambda s: low_share(s, 64, 4)),
        (simfw.GCF(form="textbook", m0=2), lambda s: low_share(s, len(s), 2)),
        (simfw.DMAS(), pair_products),
    ],
)
def test_pixelwise_methods(block, method, definition):
    signals, weights = block
    expected = [definition(signals[pixel][weights[pixel] > 0].astype(complex)) for pixel in np.ndindex(40, 2)]
    np.testing.assert_allclose(method.combine(signals, weights, GRID).ravel(), expected, rtol=2e-4, atol=2e-5)


def test_slsc_even_below_a_bright_target(block):
    signals, weights = block
    signals[3] *= 1e5
    expected = np.zeros((40, 2))
    for z, x in np.ndindex(40, 2):
        window = signals[max(z - 6, 0) : z + 7, x][:, weights[z, x] > 0].real.astype(float)
        window /= np.linalg.norm(window, axis=0)
        expected[z, x] = sum((window.T @ window).diagonal(lag).mean() for lag in range(1, min(15, window.shape[1])))
    np.testing.assert_allclose(simfw.SLSC().combine(signals, weights, GRID), expected, atol=1e-4)


def test_s_curve_has_the_published_shape():
    np.testing.assert_allclose(s_curve()([-60, -30, -54.07, -5.94]), [-61.103, -30, -61.53, 1.53], atol=5e-3)


@pytest.mark.parametrize(("carrier", "actual"), [("nominal", 1), ("estimated", 0.7)])
def test_dmas_keeps_the_second_harmonic(carrier, actual):
    """Ten equal channels give 45·|cos φ|, whose second harmonic is 45·4/3π."""
    z = np.arange(600) * GRID.axial_step
    signals = np.tile(np.exp(4j * np.pi * actual * z / GRID.wavelength)[:, None, None], (1, 1, 10)).astype(np.complex64)
    method = simfw.DMAS(carrier=carrier)
    image = method.finish(method.combine(signals, np.ones(signals.shape, np.float32), GRID), GRID)
    # Higher harmonics of |cos| alias onto the second on this grid, so allow for them.
    assert np.abs(image[200:400]).mean() == pytest.approx(45 * 4 / (3 * np.pi), rel=0.25)
    spectrum = np.abs(np.fft.fft(image[:, 0]))
    assert spectrum.argmax() == round(600 * 4 * actual / 12)
    assert spectrum[0] < 0.01 * spectrum.max()


@pytest.mark.parametrize("name", METHODS)
def test_silence_is_dark(name):
    method, signals = METHODS[name](), np.zeros((30, 2, 9), np.complex64)
    image = method.finish(method.combine(signals, np.ones(signals.shape, np.float32), GRID), GRID)
    assert not np.abs(image).any()


def test_grids_that_axial_methods_refuse(speckle_data):
    with pytest.raises(simfw.InputError, match=r"scan\.z: DMAS needs steps"):
        simfw.DMAS().check(GRID._replace(axial_step=30e-6))
    with pytest.raises(simfw.InputError, match="equal steps"):
        simfw.beamform(speckle_data, simfw.linear_scan([0], [1e-3, 2e-3, 4e-3]), method="slsc")
    with pytest.raises(simfw.InputError, match="plane of x"):
        simfw.beamform(speckle_data, simfw.sector_scan([0, 0.1], [1e-3, 2e-3]), method="smoothed_das")


def test_dmas_edges_in_hertz_equal_the_default_filter(block):
    """The carrier of this grid is 5 MHz."""
    default, same, other = (
        (method := simfw.DMAS(edges=edges)).finish(method.combine(*block, GRID), GRID)
        for edges in (None, (7.5e6, 8.75e6, 12.5e6, 13.75e6), (4e6, 5e6, 12e6, 13e6))
    )
    np.testing.assert_allclose(same, default, atol=1e-3)
    assert error_db(other, default) > -10


def capon(signals, weights, method, reach):
    """Returns the image, and how near any eigenvalue comes to the threshold, where float32 may decide otherwise."""
    image, margin = np.zeros(signals.shape[:2], complex), np.zeros(signals.shape[:2])
    for z, x in np.ndindex(image.shape):
        active = weights[z, x] > 0
        length = max(int(method.subarray * active.sum()), 1)
        subarrays = sliding_window_view(signals[:, x][:, active].astype(complex), length, axis=1)
        near = subarrays[max(z - reach, 0) : z + reach + 1].reshape(-1, length)
        covariance = near.T @ near.conj()
        if method.forward_backward:
            covariance = covariance + covariance[::-1, ::-1].conj()
        loaded = covariance + method.loading / length * np.trace(covariance) * np.eye(length)
        w = np.linalg.solve(loaded, np.ones(length))
        values, vectors = np.linalg.eigh(covariance)
        threshold = getattr(method, "threshold", -1)
        kept = vectors[:, values >= threshold * values.max()]
        image[z, x] = active.sum() * np.vdot(kept @ kept.conj().T @ w / w.sum(), subarrays[z].mean(axis=0))
        margin[z, x] = abs(values / values.max() - threshold).min()
    return image, margin


@pytest.mark.parametrize(
    ("method", "reach"),
    [
        (simfw.MV(), 19),
        (simfw.MV(kernel_wavelengths=0, subarray=0.3, forward_backward=True, loading=0.1), 0),
        (simfw.MV(kernel_wavelengths=10, loading=1e-3), 121),
        (simfw.EigenspaceMV(kernel_wavelengths=0.25), 5),
        (simfw.EigenspaceMV(threshold=0.1, forward_backward=True), 19),
    ],
)
def test_minimum_variance_even_below_a_bright_target(block, method, reach):
    signals, weights = block
    signals[3] *= 1e4
    expected, margin = capon(signals, weights, method, reach)
    clear = margin > 1e-4
    assert clear.mean() > 0.9
    scale = abs(signals).sum(axis=-1)
    assert (abs(method.combine(signals, weights, GRID) - expected) / scale)[clear].max() < 1e-3


@given(st.integers(0, 2**32), st.integers(1, 70), st.integers(1, 4), st.sampled_from([0, 1e-4, 1]))
def test_minimum_variance_on_a_few_plane_waves(seed, elements, waves, noise):
    """Covariances of low rank, with eigenvalues that repeat, are the hard ones for QR."""
    random = np.random.default_rng(seed)
    arrivals = np.exp(1j * np.outer(random.choice([0, 0.05, 1, np.pi], waves), np.arange(elements)))
    signals = random.normal(size=(18, 1, 2 * waves)).view(complex) @ arrivals
    signals = (signals + noise * random.normal(size=(18, 1, 2 * elements)).view(complex)).astype(np.complex64)
    weights, method = np.ones(signals.shape, np.float32), simfw.MV(kernel_wavelengths=0.2)
    error = abs(method.combine(signals, weights, GRID) - capon(signals, weights, method, 3)[0])
    assert error.max() < 5e-3 * abs(signals).sum(axis=-1).max()


def test_compounding(block):
    signals, weights = block
    expected = np.zeros((40, 2))
    for pixel in np.ndindex(40, 2):
        s = signals[pixel][weights[pixel] > 0]
        n = round(0.4 * len(s))
        expected[pixel] = (abs(s[:n].sum()) + abs(s[-n:].sum())) / 2 * len(s) / n
    method = simfw.Compounding(looks=2, fraction=0.4)
    np.testing.assert_allclose(method.combine(signals, weights, GRID), expected, rtol=1e-4)


def test_smoothing_has_its_width_and_keeps_the_power():
    power = np.zeros((201, 101))
    power[100, 50] = 9
    smooth = simfw.SmoothedDAS(wavelengths=2).finish(power, GRID) ** 2
    assert smooth.sum() == pytest.approx(9, rel=1e-4)
    np.testing.assert_allclose([smooth[112, 50], smooth[100, 56]], smooth.max() / 2, rtol=1e-3)


def test_lag_one_coherence_gives_back_the_snr(speckle_data):
    scan = simfw.linear_scan(np.linspace(-3e-3, 3e-3, 40), np.linspace(11e-3, 17e-3, 120))
    aperture = simfw.Aperture(elements=21)
    speckle = simfw.focus(speckle_data, scan, aperture=aperture)
    noise = simfw.focus(simfw.channel_noise(speckle_data, (2e6, 8e6), seed=0), scan, aperture=aperture)
    everywhere, unit = speckle.weight.sum("receive") > 0, np.sqrt((abs(speckle) ** 2).sum() / (abs(noise) ** 2).sum())
    for snr_db in (-10, 0, 5):
        mixed = speckle + noise * np.float32(unit * 10 ** (-snr_db / 20))
        coherence = simfw.lag_one_coherence(mixed, everywhere)
        assert simfw.implied_snr_db(coherence, 21) == pytest.approx(snr_db, abs=0.7)
        # A short kernel gives dark speckle, where noise prevails, as much say as bright.
        assert coherence - 0.12 < simfw.form_images(mixed, {"loc": "loc"}).mean() < coherence + 0.06
    assert simfw.implied_snr_db([-0.1, 0.99], 21).tolist() == [-np.inf, np.inf]
