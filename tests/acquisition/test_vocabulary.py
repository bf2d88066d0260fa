import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import simfw


def test_import_loads_nothing_heavy():
    code = "import simfw, sys; print(sorted({'numba', 'xarray', 'hydra', 'matplotlib', 'zarr'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("name", simfw.__all__)
def test_public_name_resolves(name):
    assert getattr(simfw, name).__doc__


@given(st.floats(0.2, 0.9))
def test_gaussian_bandwidth_is_one_way_at_half_amplitude(bandwidth):
    spectrum = simfw.Gaussian(frequency=1e6, bandwidth=bandwidth).spectrum(1e6 * np.array([1, 1 + bandwidth / 2]))
    assert abs(spectrum[1] / spectrum[0]) == pytest.approx(0.5, abs=1e-4)


def test_square_wave_spectrum_is_its_fourier_integral():
    time, frequencies = (np.arange(50_000) + 0.5) * 5e-11, np.array([0, 0.3e6, 1e6, 3e6])
    integral = np.exp(-2j * np.pi * np.outer(frequencies, time)) @ np.sign(np.sin(2e6 * np.pi * time)) * 5e-11
    np.testing.assert_allclose(simfw.SquareWave(frequency=1e6, cycles=2.5).spectrum(frequencies), integral, rtol=1e-6)


def test_long_burst_is_centred_on_its_middle():
    pulse = simfw.gaussian_pulse(frequency=5e6, bandwidth=0.8, drive=simfw.SquareWave(frequency=5e6, cycles=20))
    assert pulse.lag == pytest.approx(2e-6, abs=1e-9)


def test_lens_is_a_cylinder_around_its_focus():
    probe = simfw.linear_array(elements=2, pitch=1e-3, width=1e-3, height=10e-3, elevation_focus=10e-3)
    (offsets,), (areas,), _ = probe.surface.patches.nodes(2, 9)
    np.testing.assert_allclose(np.hypot(offsets[:, 1], offsets[:, 2] - 10e-3), 10e-3)
    assert areas.sum() == pytest.approx(1e-3 * 10e-3 * np.pi / 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pitch": 300}, "(?s)pitch.*metres"),
        ({"width": 4e-4}, "overlap"),
        ({"height": np.nan}, "height"),
        ({"elements": 0}, "elements"),
    ],
)
def test_bad_probe(change, message):
    with pytest.raises(ValueError, match=message):
        simfw.linear_array(**{"elements": 8, "pitch": 3e-4, "width": 2e-4, "height": 5e-3} | change)


@pytest.mark.parametrize(
    ("positions", "amplitudes", "message"),
    [
        ([[0, 0, 0.01], [0, np.nan, 0.01]], [1, 1], "positions hold NaN.*index 1"),
        ([[0, 0, 0.01]], [np.inf], "amplitudes hold NaN"),
        ([[0, 0.01]], [1], r"\(n, 3\)"),
        ([[0, 0, 0.01]], [1, 2], "amplitudes must have the shape"),
        ([[0, 0, 20]], [1], "in metres"),
        ([[0, 0, 0.01]], [1j], "real"),
    ],
)
def test_bad_scatterers(positions, amplitudes, message):
    with pytest.raises(simfw.InputError, match=message):
        simfw.Scatterers(positions, amplitudes)


@pytest.mark.parametrize(
    ("waveform", "formula"),
    [
        (simfw.ToneBurst(frequency=1e6, cycles=2.5), lambda t: np.sin(2e6 * np.pi * t)),
        (
            simfw.Chirp(frequency=1e6, bandwidth=1, duration=2.5e-6, window="hann"),
            lambda t: scipy.signal.chirp(t, 0.5e6, 2.5e-6, 1.5e6, phi=-90) * np.sin(np.pi * t / 2.5e-6) ** 2,
        ),
    ],
    ids=["burst", "chirp"],
)
def test_sweeps_have_their_fourier_integrals(waveform, formula):
    time, frequencies = (np.arange(50_000) + 0.5) * 5e-11, np.array([0.1e6, 0.3e6, 1e6, 2.9e6])
    integral = np.exp(-2j * np.pi * np.outer(frequencies, time)) @ formula(time) * 5e-11
    np.testing.assert_allclose(waveform.spectrum(frequencies), integral, rtol=1e-5)


def test_preset_has_the_round_trip_band_of_its_data_sheet():
    _, pulse = simfw.preset("l11-4v")
    zero, low, middle, high = np.abs(pulse.spectrum(np.array([0, 3.85e6, 7.24e6, 10.63e6])))
    np.testing.assert_allclose([zero, low, high] / middle, [0, 0.5, 0.5], atol=0.01)


@given(st.floats(-0.6, 0.6), st.floats(-0.4, 0.4), st.sampled_from([-0.01, 0.02, np.inf]))
def test_custom_delays_reveal_their_wavefront(azimuth, elevation, distance):
    probe = simfw.matrix_array(columns=9, rows=7, pitch=1e-3, width=1e-3)
    direction = np.array([np.sin(azimuth) * np.cos(elevation), np.sin(elevation), np.cos(azimuth) * np.cos(elevation)])
    paths = (
        probe.centers @ direction
        if np.isinf(distance)
        else -np.sign(distance) * np.linalg.norm(probe.centers - distance * direction, axis=1)
    )
    _, waves = simfw.custom_sequence(probe, paths / 1540).transmits(simfw.Medium())
    np.testing.assert_allclose(waves.directions[0], direction, atol=1e-4)
    assert 1 / waves.focal_distances[0] == pytest.approx(1 / distance, abs=0.02)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda probe: simfw.plane_waves(probe, 10), "radians"),
        (lambda probe: simfw.plane_waves(probe, elevations=0.1), "cannot steer in elevation"),
        (lambda probe: simfw.focused_lines(probe, focus=0.02, elements=49), "more than the array's 48"),
        (lambda probe: simfw.custom_sequence(probe, np.zeros(47)), "must have 48 elements"),
        (lambda probe: simfw.custom_sequence(probe, np.zeros(48), np.zeros(48)), "no element fires"),
        (lambda probe: simfw.polygon_aperture([np.eye(4, 3) * 1e-3]), "one plane"),
    ],
)
def test_bad_sequences_and_apertures(probe, make, message):
    with pytest.raises(ValueError, match=message):
        make(probe)
