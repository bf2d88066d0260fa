"""Each method against its definition, written out pixel by pixel in float64."""

import numpy as np
import pytest

import simfw
from simfw.imaging.methods import METHODS
from simfw.imaging.methods.base import Grid
from simfw.imaging.methods.s_das import s_curve

GRID = Grid(axial_step=25e-6, wavelength=300e-6, elements=64)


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


def test_grids_that_axial_methods_refuse():
    with pytest.raises(simfw.InputError, match=r"scan\.z: DMAS needs steps"):
        simfw.DMAS().check(GRID._replace(axial_step=30e-6))
    with pytest.raises(simfw.InputError, match="equal steps"):
        simfw.SLSC().check(Grid.of(np.array([1e-3, 2e-3, 4e-3]), 3e-4, 8))
