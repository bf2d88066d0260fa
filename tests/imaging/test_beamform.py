import numpy as np
import pytest
import xarray as xr
from scipy.signal import get_window

import simfw
from simfw.acoustics.reference import error_db
from simfw.imaging.methods import METHODS
from simfw_experiments.benchmark.beamforming import F_NUMBER, exact_pixels

SCAN = simfw.linear_scan(np.linspace(-2e-3, 2e-3, 9), np.linspace(13e-3, 15e-3, 101))


@pytest.mark.parametrize("step", [20e-6, 150e-6, 900e-6, -70e-6], ids=["fine", "coarse", "sparse", "upwards"])
def test_das_matches_sinc_interpolation(speckle_data, step):
    x, z = np.array([-4.01e-3, 0.2e-3, 3.3e-3]), 14.01e-3 + step * np.arange(-9, 10)
    data = speckle_data * (1 + 0.5 * np.sin(speckle_data.transmit))  # no longer reciprocal
    truth = exact_pixels(data, *(axis.ravel() for axis in np.meshgrid(x, z))).reshape(len(z), len(x))
    scan = simfw.linear_scan(x, z)
    assert error_db(simfw.beamform(data, scan, f_number=F_NUMBER), truth) < -40
    assert error_db(simfw.focus(data, scan, f_number=F_NUMBER).sum("receive"), truth) < -40


@pytest.mark.parametrize("angles", [None, [0.0], [-0.25, 0.1]], ids=["synthetic aperture", "plane", "steered"])
@pytest.mark.parametrize("rate", [None, 100e6, 16e6])
def test_wire_is_found_where_it_is(pulse, angles, rate):
    probe = simfw.linear_array(elements=64, pitch=3e-4, width=2.7e-4, height=1e-3)
    sequence = simfw.synthetic_aperture(probe) if angles is None else simfw.plane_waves(probe, angles=angles)
    medium, wire = simfw.Medium(sound_speed=1480), simfw.Scatterers([[1e-3, 0, 14e-3]], [1])
    data = simfw.simulate(probe, pulse, sequence, wire, medium=medium, sampling_frequency=rate)
    image = abs(simfw.beamform(data, simfw.linear_scan(np.linspace(0, 2e-3, 101), np.linspace(13e-3, 15e-3, 201))))
    peak = image.isel(image.argmax(...))
    assert np.hypot(peak.x - 1e-3, peak.z - 14e-3) < 30e-6


def test_pixels_beyond_the_record_are_dark(speckle_data):
    image = simfw.beamform(speckle_data, simfw.linear_scan([0], [0, 1e-3, 14e-3, 0.5]))
    assert (image.values[:, 0] != 0).tolist() == [False, False, True, False]


def test_leading_dimensions_pass_through(speckle_data):
    frames = xr.concat([speckle_data, -2 * speckle_data], xr.DataArray([10, 20], dims="frame"))
    images = simfw.beamform(frames.transpose("time", "frame", ...), SCAN)
    assert images.dims == ("frame", "z", "x")
    assert error_db(images.sel(frame=20), -2 * simfw.beamform(speckle_data, SCAN)) < -100


def test_subsets_of_the_data_carry_their_geometry(speckle_data):
    parts = [simfw.beamform(speckle_data.isel(transmit=slice(k, None, 2)), SCAN) for k in (0, 1)]
    assert error_db(sum(parts), simfw.beamform(speckle_data, SCAN)) < -70


@pytest.mark.parametrize(
    ("window", "scipy_window"),
    [
        ("rectangular", "boxcar"),
        ("hann", "hann"),
        ("hamming", "hamming"),
        ("blackman", "blackman"),
        ("triangular", "bartlett"),
        ("tukey50", ("tukey", 0.5)),
    ],
)
def test_windows(speckle_data, window, scipy_window):
    aperture = simfw.Aperture(width=20 * 300e-6, window=window)
    weights = simfw.focus(speckle_data, simfw.linear_scan([150e-6], [14e-3]), aperture=aperture).weight.values.ravel()
    np.testing.assert_allclose(weights, np.pad(get_window(scipy_window, 21, fftbins=False), (14, 13)), atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_sweep_equals_adding_noise_to_the_channels(speckle_data, method):
    noise = simfw.channel_noise(speckle_data, (2e6, 8e6), seed=0)
    focused, focused_noise = simfw.focus(speckle_data, SCAN), simfw.focus(noise, SCAN)
    everywhere = xr.ones_like(focused.weight.isel(receive=0), bool)
    swept = simfw.sweep_snr(focused, focused_noise, {"it": method}, snr_db=[6], where=everywhere)
    gain = np.linalg.norm(focused) / np.linalg.norm(focused_noise) / 10 ** (6 / 20)
    assert error_db(swept[0, 0], abs(simfw.beamform(speckle_data + gain * noise, SCAN, method=method))) < -60


def test_plain_function_is_a_method(speckle_data):
    image = simfw.beamform(speckle_data, SCAN, method=lambda signals, weights: signals.sum(-1) / weights.sum(-1))
    focused = simfw.focus(speckle_data, SCAN)
    assert error_db(image, focused.sum("receive") / focused.weight.sum("receive")) < -100


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d, {"method": "dsa"}, "'dsa' is none of das"),
        (lambda d: d, {"aperture": simfw.Aperture(width=0.02)}, "aperture.width"),
        (lambda d: d, {"aperture": simfw.Aperture(), "f_number": 1}, "replaces f_number"),
        (lambda d: d.drop_vars("element_x"), {}, "element_x is missing"),
        (lambda d: d.isel(time=[0, 1, 5]), {}, "equal steps"),
        (lambda d: d.where(d.receive != 24), {}, "NaN"),
        (lambda d: d * 1e-24, {"method": "cf"}, "rescale"),
    ],
)
def test_bad_input_is_named(speckle_data, change, options, message):
    with pytest.raises(simfw.InputError, match=message):
        simfw.beamform(change(speckle_data), SCAN, **options)
