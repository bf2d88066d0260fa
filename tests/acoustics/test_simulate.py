import numpy as np
import pytest
from scipy.signal import hilbert

import simfw
from simfw.acoustics.reference import error_db

POINTS = simfw.Scatterers([[1e-3, 0.5e-3, 15e-3], [-2e-3, 0, 18e-3]], [1, -0.5])


def full_matrix(probe, pulse, scatterers, **options):
    return simfw.simulate(probe, pulse, simfw.synthetic_aperture(probe), scatterers, **options)


def test_tiny_element_gives_the_closed_form(pulse):
    """a · (A / 2πR)² · (g ∗ g)(t − 2R/c), in microseconds and micrometres."""
    probe = simfw.linear_array(elements=1, pitch=2e-6, width=2e-6, height=2e-6)
    data = full_matrix(probe, pulse, simfw.Scatterers([[0, 0, 30e-3]], [-3]), tolerance_db=-70)
    sigma, time = np.sqrt(2 * np.log(2)) / (np.pi * 0.6 * 5), (data.time.values - 60e-3 / 1540) * 1e6
    carrier = np.cos(2 * np.pi * 5 * time) + np.exp(-((2 * np.pi * 5 * sigma) ** 2))
    two_way = sigma * np.sqrt(np.pi) / 2 * np.exp(-(time**2) / (4 * sigma**2)) * carrier
    assert error_db(data[0, 0], -3 * (4 / (2 * np.pi * 30e3)) ** 2 * two_way) < -70


@pytest.mark.parametrize(
    "drive",
    [
        simfw.Impulse(),
        simfw.SquareWave(frequency=5e6, cycles=2.5),
        simfw.Sampled(
            samples=np.sin(np.arange(200) * np.pi / 10) * np.exp(-np.arange(200) / 30), sampling_frequency=1e8
        ),
    ],
    ids=["impulse", "square", "ringing"],
)
def test_envelope_peaks_at_the_time_of_flight(drive):
    probe = simfw.linear_array(elements=8, pitch=1e-3, width=20e-6, height=20e-6)
    pulse, point = simfw.gaussian_pulse(frequency=5e6, bandwidth=0.6, drive=drive), [3e-3, 0, 12e-3]
    data = full_matrix(probe, pulse, simfw.Scatterers([point], [1]), sampling_frequency=1e9, tolerance_db=-70)
    flight = np.linalg.norm(probe.centers - point, axis=1) / 1540
    peaks = data.time.values[np.abs(hilbert(data.values)).argmax(axis=-1)]
    np.testing.assert_allclose(peaks, flight[:, None] + flight, atol=3e-9)


def test_record_is_labelled_reciprocal_and_whole(speckle_data):
    assert speckle_data.dims == ("transmit", "receive", "time")
    assert all("units" in coordinate.attrs for coordinate in speckle_data.coords.values())
    np.testing.assert_array_equal(speckle_data.values, speckle_data.values.swapaxes(0, 1))
    assert abs(speckle_data[..., [0, -1]]).max() < 1e-3 * abs(speckle_data).max()


def test_same_bits_on_any_number_of_cores(probe, pulse):
    random = np.random.default_rng(0)
    cloud = simfw.Scatterers(random.uniform([-5e-3, 0, 5e-3], [5e-3, 0, 15e-3], (5000, 3)), random.normal(size=5000))
    with simfw.use_cores(1):
        one = full_matrix(probe, pulse, cloud)
    with simfw.use_cores(5):
        assert full_matrix(probe, pulse, cloud).identical(one)


@pytest.mark.parametrize("factor", [0, 1e-20, 1e20])
def test_amplitudes_scale_the_data(probe, pulse, factor):
    scaled = full_matrix(probe, pulse, simfw.Scatterers(POINTS.positions, POINTS.amplitudes * factor))
    plain = full_matrix(probe, pulse, POINTS).values.astype(float)
    np.testing.assert_allclose(scaled, plain * factor, atol=1e-5 * factor * plain.max())


def test_plane_wave_is_the_delayed_sum_of_the_full_matrix(probe, pulse):
    rate = 1540 / (probe.pitch * np.sin(0.2)) * 2  # neighbours fire two samples apart
    matrix = full_matrix(probe, pulse, POINTS, sampling_frequency=rate, tolerance_db=-70)
    data = simfw.simulate(probe, pulse, simfw.plane_waves(probe, angles=[-0.2, 0.2]), POINTS, sampling_frequency=rate)
    for wave, order in zip(data.values, (slice(None, None, -1), slice(None)), strict=True):
        expected = np.zeros((probe.elements, 3000))
        for position, traces in enumerate(matrix.values[order]):
            start = round(float(matrix.time[0]) * rate) + 2 * position
            expected[:, start : start + traces.shape[1]] += traces
        assert error_db(wave, expected[:, np.rint(data.time.values * rate).astype(int)]) < -50


@pytest.mark.parametrize(
    ("scatterers", "options", "message"),
    [
        (simfw.Scatterers([[0, 0, -1e-3]], [1]), {}, "behind the probe"),
        (simfw.Scatterers(np.zeros((0, 3)), []), {}, "there are none"),
        (POINTS, {"tolerance_db": 50}, "between -70 and -20 dB"),
        (POINTS, {"sampling_frequency": 8e6}, "sampling_frequency.*aliases"),
    ],
)
def test_bad_input_is_named(probe, pulse, scatterers, options, message):
    with pytest.raises(ValueError, match=message):
        full_matrix(probe, pulse, scatterers, **options)


def test_request_that_cannot_fit_is_refused(pulse):
    probe = simfw.linear_array(elements=4000, pitch=3e-4, width=2e-4, height=5e-3)
    with pytest.raises(simfw.InputError, match="GB of memory"):
        full_matrix(probe, pulse, simfw.Scatterers([[0, 0, 0.01], [0, 0, 1.9]], [1, 1]))
