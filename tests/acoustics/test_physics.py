"""The geometry, the medium and the reference integral itself, against formulas written out here."""

import numpy as np
import pytest

import simfw
from simfw.acoustics.reference import error_db

POINT = np.array([2e-3, 1e-3, 14e-3])
PULSE = simfw.gaussian_pulse(frequency=3e6, bandwidth=0.6)


def by_midpoints(sources, areas, time, factor=lambda frequency, distance: 1):
    """One element's echo from POINT, with the Rayleigh integral as a plain sum."""
    frequencies, distance = np.arange(1, 330) * 20e3, np.linalg.norm(POINT - sources, axis=-1).ravel()
    rays = areas.ravel() / (2 * np.pi * distance) * np.exp(-2j * np.pi * np.outer(frequencies, distance) / 1540)
    spectrum = (rays * factor(frequencies[:, None], distance)).sum(axis=1) ** 2 * PULSE.spectrum(frequencies)
    return 2 * 20e3 * 1e24 * (spectrum @ np.exp(2j * np.pi * np.outer(frequencies, time))).real


def echo(probe, **options):
    data = simfw.simulate(probe, PULSE, simfw.synthetic_aperture(probe), simfw.Scatterers(POINT, [1]), **options)
    return data[-1, -1]


def midpoints(low, high, count):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def rectangle():
    x, y = np.meshgrid(midpoints(-0.2e-3, 0.2e-3, 30), midpoints(-2e-3, 2e-3, 300))
    probe = simfw.linear_array(elements=1, pitch=0.4e-3, width=0.4e-3, height=4e-3)
    return probe, np.stack([x, y, 0 * x], axis=-1), np.full(x.shape, 1.6e-6 / x.size)


def test_attenuation_acts_along_each_path():
    """Linear in frequency, with the minimum phase whose group delay is zero at the centre frequency."""
    probe, sources, areas = rectangle()
    ours, per_hertz = echo(probe, medium=simfw.Medium(attenuation_db_per_m=70)), 70e-6 * np.log(10) / 20

    def loss(f, r):
        return np.exp(r * per_hertz * f * (-1 + 2j / np.pi * (np.log(f / 3e6) - 1)))

    assert error_db(ours, by_midpoints(sources, areas, ours.time, loss)) < -50


@pytest.mark.parametrize("exponent", [0.7, 1, 1.001, 1.5, 2])
def test_attenuation_is_causal_and_keeps_the_group_velocity(exponent):
    medium = simfw.Medium(attenuation_db_per_m=100, attenuation_exponent=exponent)
    gamma = medium.propagation(2e6).gamma
    assert gamma(np.array([4e6])).real * 20 / np.log(10) == pytest.approx(100 * 4**exponent)
    assert np.diff(gamma(np.array([1.999e6, 2.001e6])).imag) == pytest.approx(0, abs=1e-6)
    response = np.fft.fftshift(np.fft.irfft(np.exp(-gamma(np.arange(2**15 + 1) * 1e4) * 0.1)))
    before, after = np.split(response**2, [response.argmax()])
    assert after.sum() > (0.95 if exponent == 2 else 1.1) * before.sum()  # a steep front, and a long tail


def test_soft_baffle():
    probe, sources, areas = rectangle()
    ours = echo(probe, medium=simfw.Medium(baffle="soft"))
    assert error_db(ours, by_midpoints(sources, areas, ours.time, lambda f, r: POINT[2] / r)) < -50


def test_bowl():
    angle, around = np.meshgrid(midpoints(0, np.arcsin(0.3), 150), midpoints(0, 2 * np.pi, 64))
    sources = 10e-3 * np.stack([np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around), 1 - np.cos(angle)], -1)
    areas = 1e-4 * np.sin(angle) * np.arcsin(0.3) * 2 * np.pi / angle.size
    ours = echo(simfw.concave(radius=3e-3, focus=10e-3))
    assert error_db(ours, by_midpoints(sources, areas, ours.time)) < -50


def test_last_element_of_a_convex_multirow_array():
    probe = simfw.multirow_array(
        elements=9, pitch=5e-4, width=4e-4, heights=[2e-3, 1e-3], row_gap=2e-4, radius=8e-3, elevation_focus=6e-3
    )
    tilt, cup = np.meshgrid(midpoints(1.8 / 8, 2.2 / 8, 40), midpoints(np.arcsin(0.6 / 6), np.arcsin(1.6 / 6), 100))
    reach = 8e-3 + 6e-3 * (1 - np.cos(cup))
    sources = np.stack([reach * np.sin(tilt), 6e-3 * np.sin(cup), reach * np.cos(tilt) - 8e-3], axis=-1)
    ours = echo(probe)
    assert error_db(ours, by_midpoints(sources, reach * 6e-3 * 0.05 * np.ptp(cup) / 99 / 40, ours.time)) < -50


def test_concave_polygon_equals_its_parts_in_either_direction():
    def flat(*corners):
        return np.pad(np.array(corners) * 1e-3, ((0, 0), (0, 1)))

    letter = flat((2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0))
    parts = [flat((0, 0), (2, 0), (2, 1), (0, 1)), flat((0, 1), (1, 2), (1, 1)), flat((0, 1), (0, 2), (1, 2))]
    expected = echo(simfw.polygon_aperture(parts, elements=[0, 0, 0]), tolerance_db=-70)
    for outline in (letter, letter[::-1]):
        ours = echo(simfw.polygon_aperture([outline]))
        assert error_db(ours.reindex(time=expected.time, fill_value=0), expected) < -50


def test_swapping_two_apertures_is_reciprocal():
    first, second = (
        simfw.Round(radius=2e-3, position=(5e-3, 0, 0)),
        simfw.matrix_array(columns=3, rows=2, pitch=5e-4, width=4e-4),
    )
    cloud = simfw.Scatterers([POINT, POINT * 1.3], [1, -2])
    there, back = (
        simfw.simulate(a, PULSE, simfw.synthetic_aperture(a), cloud, receive=b)
        for a, b in ((first, second), (second, first))
    )
    assert there.shape[:2] == (1, 6)
    assert error_db(there.values, back.values.swapaxes(0, 1)) < -50


def test_element_waveforms_act_as_their_drives():
    probe, cloud = simfw.linear_array(elements=2, pitch=5e-4, width=4e-4, height=1e-3), simfw.Scatterers(POINT, [1])
    drives = np.random.default_rng(0).normal(size=(2, 40))
    sequence = simfw.custom_sequence(probe, [0, 1e-6], [1, -2], waveforms=drives, sampling_frequency=40e6)
    ours = simfw.simulate(probe, PULSE, sequence, cloud, sampling_frequency=40e6)
    plain = simfw.simulate(
        probe, PULSE, simfw.synthetic_aperture(probe), cloud, sampling_frequency=40e6, tolerance_db=-70
    )
    plain = plain.reindex(time=ours.time, fill_value=0).values
    kernels = np.pad(drives[0], (0, 40)), np.pad(-2 * drives[1], (40, 0))
    expected = [sum(np.convolve(plain[k, r], kernels[k])[: plain.shape[-1]] for k in (0, 1)) / 40 for r in (0, 1)]
    assert error_db(ours[0], expected) < -50


def test_moving_scatterer_shifts_the_phase_by_doppler(probe, pulse):
    frames = simfw.Scatterers([0, 0, 30e-3], [1]).moving([0, 0, 0.1], np.arange(3) * 1e-4)
    iq = (
        simfw.demodulate(simfw.simulate(probe, pulse, simfw.plane_waves(probe), frames))
        .isel(receive=24, transmit=0)
        .values
    )
    assert np.angle(np.vdot(iq[:-1], iq[1:])) == pytest.approx(-4 * np.pi * 5e6 * 1e-5 / 1540, rel=0.05)
