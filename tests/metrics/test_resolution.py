"""Resolution and the dynamic range test against closed forms."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import simfw

X, Z = np.linspace(-3e-3, 3e-3, 301), np.linspace(19e-3, 21e-3, 201)
PIXELS = xr.DataArray(np.ones((201, 301)), {"z": Z, "x": X}, ("z", "x"))


@given(st.floats(2e-4, 1e-3), st.floats(1e-4, 8e-4), st.floats(-1e-4, 1e-4), st.floats(1e-6, 1e6))
def test_a_gaussian(lateral, axial, offset, height):
    image = height * 2 ** -(4 * ((PIXELS.z - 20e-3) / axial) ** 2 + 4 * ((PIXELS.x - offset) / lateral) ** 2)
    found = simfw.point_resolution(image * np.exp(1e4j * PIXELS.z))
    np.testing.assert_allclose([found.lateral_fwhm, found.axial_fwhm], [lateral, axial], rtol=0.01)
    assert float(found.cell_area) == pytest.approx(np.pi / 4 * lateral * axial, rel=0.1)
    assert float(found.side_lobe_db) < -90  # it has none, and is at −96 dB two widths out


def test_a_sinc():
    profile = abs(np.sinc(X / 5e-4))
    assert simfw.fwhm(X, profile) == pytest.approx(1.2067 * 5e-4, rel=1e-3)
    assert simfw.side_lobe_db(X[::-1], profile) == pytest.approx(-13.26, abs=0.02)
    assert np.isnan(simfw.fwhm(X[145:], profile[145:]))
    with pytest.raises(simfw.InputError, match="decibels"):
        simfw.fwhm(X, profile - 1)


def test_a_simulated_point_is_as_wide_as_its_aperture_allows(probe):
    """Both ways together give sinc², whose half height is 0.886 λF wide, with side lobes at −26.5 dB."""
    pulse, point = simfw.gaussian_pulse(frequency=5e6, bandwidth=0.15), simfw.Scatterers([0, 0, 40e-3], [1])
    data = simfw.simulate(probe, pulse, simfw.synthetic_aperture(probe), point)
    found = simfw.point_resolution(simfw.beamform(data, simfw.linear_scan(X, 3 * Z - 20e-3), f_number=0))
    assert float(found.lateral_fwhm) == pytest.approx(0.886 * 308e-6 * 40 / 14.4, rel=0.04)
    assert float(found.side_lobe_db) == pytest.approx(-26.5, abs=1.5)


def test_cells_in_a_region():
    mask = simfw.Disc(x=0, z=20e-3, radius=0.9e-3).mask(PIXELS)
    assert float(simfw.resolution_cells(mask, 1e-7)) == pytest.approx(np.pi * 0.81 * 10, rel=0.01)


@pytest.mark.parametrize("axis", ["x", "z"])
def test_the_slope_is_the_exponent_of_a_power_law(axis):
    true_db = 50 * PIXELS[axis] / np.ptp(PIXELS[axis].values)
    true_db = true_db - true_db.mean()
    speckle = PIXELS * np.random.default_rng(0).rayleigh(size=PIXELS.shape) * 10 ** (true_db / 20)
    exponents = xr.DataArray([0, 0.5, 1, 1.5], dims="method")
    np.testing.assert_allclose(simfw.dynamic_range_slope(speckle**exponents, true_db), exponents, atol=0.01)
    with pytest.raises(simfw.InputError, match="must be a level that varies"):
        simfw.dynamic_range_slope(speckle, 0 * true_db)
