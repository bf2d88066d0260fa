import numpy as np
import pytest

import simfw
from simfw.acoustics.reference import error_db

POINTS = np.array([[0, 0, 15e-3], [3e-3, 1e-3, 9e-3], [-1e-3, -4e-3, 25e-3]])


def integral_over_samples(cumulative, time):
    step = time[1] - time[0]
    return (cumulative(time + step / 2) - cumulative(time - step / 2)) / step


def test_piston_on_its_axis_is_a_box():
    probe = simfw.piston(radius=5e-3)
    h = simfw.spatial_impulse_response(probe, simfw.plane_waves(probe), [0, 0, 8e-3], tolerance_db=-70)[0, 0]
    expected = integral_over_samples(lambda t: np.clip(1540 * t, 8e-3, np.hypot(8e-3, 5e-3)), h.time.values)
    assert error_db(h, expected) < -60


def test_piston_off_its_axis_follows_the_arc():
    probe, x, z = simfw.piston(radius=5e-3), 7e-3, 8e-3
    h = simfw.spatial_impulse_response(probe, simfw.plane_waves(probe), [x, 0, z], sampling_frequency=1e9)[0, 0]
    arc = np.sqrt(np.maximum((1540 * h.time.values) ** 2 - z**2, 1e-20))
    assert error_db(h, 1540 / np.pi * np.arccos(np.clip((arc**2 + x**2 - 25e-6) / (2 * arc * x), -1, 1))) < -50


@pytest.mark.parametrize("baffle", ["rigid", "soft"])
@pytest.mark.parametrize(
    "probe",
    [
        simfw.convex_array(elements=12, pitch=5e-4, width=4e-4, height=6e-3, radius=20e-3, elevation_focus=15e-3),
        simfw.concave(radius=4e-3, focus=12e-3),
        simfw.polygon_aperture(
            [[[0, 0, 0], [2e-3, 0, 3e-4], [0, 3e-3, 0]], [[0, 0, 0], [-2e-3, 0, 0], [0, -3e-3, 0]]], delays=[0, 2e-7]
        ),
    ],
    ids=["convex", "bowl", "triangles"],
)
def test_time_and_frequency_domain_agree(probe, pulse, baffle):
    """The two share no numerics: pressure is the emitted pulse convolved with h."""
    sequence, medium = simfw.plane_waves(probe, [0, 0.2]), simfw.Medium(baffle=baffle)
    pressure = simfw.emitted_pressure(probe, pulse, sequence, POINTS, medium=medium)
    h = simfw.spatial_impulse_response(probe, sequence, POINTS, medium=medium, sampling_frequency=1e9)
    frequencies = np.arange(1, 450) * 30e3
    spectra = (
        h.values @ np.exp(-2j * np.pi * np.outer(h.time, frequencies)) * 1e-9 * pulse.emitted.spectrum(frequencies)
    )
    expected = 2 * 30e3 * 1e12 * (spectra @ np.exp(2j * np.pi * np.outer(frequencies, pressure.time))).real
    assert error_db(pressure, expected) < -50


def test_pulse_echo_is_the_beamformed_channel_data(probe, pulse):
    sequence = simfw.focused_beams(probe, 0.1, focus=15e-3)
    echoes = simfw.pulse_echo(probe, pulse, sequence, POINTS, receive=simfw.plane_waves(probe))
    data = simfw.simulate(probe, pulse, sequence, simfw.Scatterers(POINTS, [1, 1, 1]), tolerance_db=-70)
    assert error_db(echoes.sum("point"), data.sum("receive").reindex(time=echoes.time, fill_value=0)) < -50


def test_dense_map_holds_the_tolerance(probe, pulse):
    points = np.stack(np.meshgrid(np.linspace(-8e-3, 8e-3, 60), 0, np.linspace(2e-3, 30e-3, 60)), axis=-1).reshape(
        -1, 3
    )
    sequence = simfw.focused_beams(probe, focus=15e-3)
    ours = simfw.emitted_pressure(probe, pulse, sequence, points)[0, ::97]
    alone = simfw.emitted_pressure(probe, pulse, sequence, points[::97], tolerance_db=-70)[0]
    assert error_db(ours, alone.reindex(time=ours.time, fill_value=0)) < -50
