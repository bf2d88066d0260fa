"""The tolerance holds, against a float64 Rayleigh integral."""

import os

import numpy as np
import pytest

import simfw
from simfw.acoustics.reference import error_db, reference_traces

RANDOM_CASES = int(os.environ.get("SIMFW_RANDOM_CASES", "30"))


def simulation_error(probe, pulse, scatterers, channels=None, sequence=None, **options):
    simulation = simfw.Simulation(pulse=pulse, sequence=sequence or simfw.synthetic_aperture(probe), **options)
    data = simulation.run(scatterers)
    ours = data.values if channels is None else data.values[:, channels]
    if channels is not None and simulation.sequence.scheme.kind == "synthetic_aperture":
        ours = ours[channels]
    return error_db(ours, reference_traces(simulation, scatterers, data.time, channels))


def cloud(random, low, high, count):
    return simfw.Scatterers(random.uniform(low, high, (count, 3)), random.normal(size=count))


@pytest.mark.parametrize("strategy", ["direct", "cells", "virtual"])
@pytest.mark.parametrize("tolerance_db", [-30, -50, -70])
def test_every_plan(probe, pulse, strategy, tolerance_db, device):
    scatterers = cloud(np.random.default_rng(1), [-4e-3, -2e-3, 12e-3], [4e-3, 2e-3, 18e-3], 3000)
    options = {"strategy": strategy, "tolerance_db": tolerance_db, "device": device}
    assert simulation_error(probe, pulse, scatterers, [0, 9, 24, 37, 47], **options) < tolerance_db


@pytest.mark.parametrize("tolerance_db", [-50, pytest.param(-70, marks=pytest.mark.slow)])
def test_dense_benchmark_scene(tolerance_db):
    probe = simfw.linear_array(elements=128, pitch=300e-6, width=270e-6, height=5e-3, elevation_focus=20e-3)
    pulse = simfw.gaussian_pulse(frequency=5.13e6, bandwidth=0.6)
    scatterers = cloud(np.random.default_rng(2), [-10e-3, -2.5e-3, 14e-3], [10e-3, 2.5e-3, 26e-3], 84_000)
    assert simulation_error(probe, pulse, scatterers, [2, 61, 110], tolerance_db=tolerance_db) < tolerance_db


@pytest.mark.parametrize("tolerance_db", [-50, -70])
@pytest.mark.parametrize("focus", [None, 20e-3])
@pytest.mark.parametrize(
    "position",
    [(0, 0, 1e-3), (1e-3, 2.4e-3, 1e-3), (0.1e-3, 0, 0.06e-3), (3e-3, 1e-3, 0.15), (60e-3, 0, 5e-3), (0, 25e-3, 10e-3)],
    ids=["1 mm", "1 mm at the edge", "at the limit", "150 mm", "far in azimuth", "far in elevation"],
)
def test_hard_places(pulse, position, focus, tolerance_db, device):
    probe = simfw.linear_array(elements=16, pitch=300e-6, width=270e-6, height=5e-3, elevation_focus=focus)
    assert (
        simulation_error(probe, pulse, simfw.Scatterers([position], [1]), tolerance_db=tolerance_db, device=device)
        < tolerance_db
    )


def random_pulse(random, frequency):
    rate = 25 * frequency
    burst = np.sin(2 * np.pi * np.arange(round(random.uniform(1.5, 4) * 25)) / 25)
    time = np.arange(500) / rate
    chirp = np.sin(2 * np.pi * frequency * time * (0.7 + 0.3 * time / time[-1])) * np.hanning(500)
    responses = [
        simfw.Gaussian(frequency=frequency, bandwidth=random.uniform(0.15, 1.2)),
        simfw.Sampled(samples=burst * np.hanning(len(burst)), sampling_frequency=rate),
    ]
    drives = [
        simfw.Impulse(),
        simfw.SquareWave(frequency=frequency, cycles=random.integers(1, 12) / 2),
        simfw.Sampled(samples=burst, sampling_frequency=rate),
        simfw.Sampled(samples=chirp, sampling_frequency=rate),
    ]
    return simfw.Pulse(impulse_response=responses[random.integers(2)], drive=drives[random.integers(4)])


@pytest.mark.parametrize("seed", range(RANDOM_CASES))
def test_random_probes_pulses_and_scenes(seed):
    random = np.random.default_rng(seed)
    frequency, medium = 10 ** random.uniform(6.2, 7.2), simfw.Medium(sound_speed=random.uniform(1400, 1600))
    wavelength = medium.sound_speed / frequency
    pitch, height = wavelength * random.uniform(0.4, 1.8), wavelength * random.uniform(2, 25)
    probe = simfw.linear_array(
        elements=int(random.choice([1, 7, 24, 40, 64])),
        pitch=pitch,
        width=pitch * random.uniform(0.5, 1),
        height=height,
        elevation_focus=[None, height * random.uniform(2, 8)][random.integers(2)],
    )
    size = wavelength * 10 ** random.uniform(0, 1.6, 3) * [1, random.choice([0, 0.5]), 1]
    corner = wavelength * np.array([random.normal(0, 40), random.normal(0, 5), 10 ** random.uniform(0.5, 2.6)])
    count = int(random.choice([1, 3, 40, 600]))
    scatterers = simfw.Scatterers(
        corner + size * random.random((count, 3)), random.normal(size=count) * 10 ** random.normal(0, 1, count)
    )
    tolerance_db = random.choice([-35, -50, -60, -70])
    elements = np.unique(np.linspace(0, probe.elements - 1, 12).astype(int))
    error = simulation_error(
        probe, random_pulse(random, frequency), scatterers, elements, medium=medium, tolerance_db=tolerance_db
    )
    assert error < tolerance_db


def random_probe(random, wavelength):
    pitch = wavelength * random.uniform(0.5, 1.5)
    row = {"elements": int(random.choice([6, 16, 40])), "pitch": pitch, "width": pitch * random.uniform(0.6, 1)}
    height = wavelength * random.uniform(2, 16)
    focus = [None, height * random.uniform(2, 8)][random.integers(2)]
    radius = row["elements"] * pitch * random.uniform(0.8, 3)
    star = np.exp(2j * np.pi * np.arange(10) / 10) * np.tile([1, 0.4], 5) * 2 * wavelength
    outlines = [
        np.column_stack([c.real + 5 * k * wavelength, c.imag, 0.2 * k * c.real])
        for k, c in enumerate([star, star[::2], star[:8:3]])
    ]
    return [
        lambda: simfw.linear_array(**row, height=height, elevation_focus=focus),
        lambda: simfw.convex_array(**row, height=height, radius=radius, elevation_focus=focus),
        lambda: simfw.multirow_array(
            **row,
            heights=[height / 4, height / 2, height / 4],
            row_gap=pitch / 10,
            radius=[None, radius][random.integers(2)],
            elevation_focus=focus,
        ),
        lambda: simfw.matrix_array(
            columns=24, rows=14, pitch=pitch, width=row["width"], mask=random.random((14, 24)) < 0.8
        ),
        lambda: simfw.Round(radius=height / 2, focus=focus),
        lambda: simfw.polygon_aperture(
            outlines, elements=[0, 1, 1], weights=[1, 0.5, -1], delays=random.uniform(0, wavelength / 1500, 3)
        ),
    ][random.integers(6)]()


def random_sequence(random, probe, frequency, wavelength):
    angles, count = random.uniform(-0.5, 0.5, random.choice([1, 3, 12])), len(probe)
    delays, weights = random.uniform(-1, 3, (2, count)) / frequency, random.normal(size=(2, count))
    drives = random.normal(size=(count, 30)) * np.hanning(30)
    return [
        lambda: simfw.synthetic_aperture(probe),
        lambda: simfw.plane_waves(probe, angles, window="hamming"),
        lambda: simfw.diverging_waves(probe, angles, distance=30 * wavelength),
        lambda: simfw.focused_beams(probe, angles, focus=50 * wavelength),
        lambda: simfw.focused_lines(
            probe, focus=40 * wavelength, elements=min(count, 4) if count > 2 else 1, lines=len(angles)
        ),
        lambda: simfw.custom_sequence(probe, delays, weights, waveforms=drives, sampling_frequency=12 * frequency),
    ][random.integers(6)]()


@pytest.mark.parametrize("seed", range(RANDOM_CASES))
def test_random_apertures_sequences_and_media(seed, device):
    random = np.random.default_rng([1, seed])
    frequency = 10 ** random.uniform(6.3, 7)
    wavelength = 1540 / frequency
    probe, responses = random_probe(random, wavelength), [simfw.Gaussian, simfw.BandPass]
    drives = [
        simfw.Impulse(),
        simfw.ToneBurst(frequency=frequency, cycles=random.uniform(1, 6), window="hann"),
        simfw.Chirp(frequency=frequency, bandwidth=0.7, duration=15 / frequency),
    ]
    response, other = (
        responses[random.integers(2)](frequency=frequency, bandwidth=random.uniform(0.4, 1)) for _ in range(2)
    )
    pulse = simfw.Pulse(impulse_response=response, receive_response=other, drive=drives[random.integers(3)])
    lossy = random.random() < 0.3
    medium = simfw.Medium(
        attenuation_db_per_m=lossy * random.uniform(20, 100),
        attenuation_exponent=random.choice([1, 1.3, 2]) if frequency < 4e6 else 1,
        baffle=random.choice(["rigid", "soft"]),
    )
    count = int(random.choice([1, 3, 30] if lossy else [1, 3, 30, 500]))
    size = wavelength * 10 ** random.uniform(0, 1.5, 3) * [1, random.choice([0, 0.5]), 1]
    corner = wavelength * np.array([random.normal(0, 15), random.normal(0, 4), 10 ** random.uniform(0.7, 2.3)])
    scatterers = simfw.Scatterers(corner + size * random.random((count, 3)), random.normal(size=count))
    options = {
        "sequence": random_sequence(random, probe, frequency, wavelength),
        "receive": random_probe(random, wavelength) if random.random() < 0.25 else None,
        "medium": medium,
        "device": device,
        "tolerance_db": random.choice([-35, -50, -70]),
    }
    assert simulation_error(probe, pulse, scatterers, **options) < options["tolerance_db"]


@pytest.mark.parametrize("tolerance_db", [-50, -70])
def test_dense_scene_under_a_sparse_matrix_array(tolerance_db):
    random = np.random.default_rng(4)
    probe = simfw.matrix_array(columns=28, rows=24, pitch=300e-6, width=270e-6, mask=random.random((24, 28)) < 0.7)
    scatterers, pulse = (
        cloud(random, [0, -1e-3, 15e-3], [3e-3, 2e-3, 18e-3], 1000),
        simfw.gaussian_pulse(frequency=3e6, bandwidth=0.6),
    )
    sequence = simfw.plane_waves(probe, 0.1)
    assert simulation_error(probe, pulse, scatterers, sequence=sequence, tolerance_db=tolerance_db) < tolerance_db


@pytest.mark.parametrize("baffle", ["rigid", "soft"])
@pytest.mark.parametrize("shear", [0, 0.3], ids=["symmetric", "lopsided"])
def test_scatterers_in_the_plane_of_symmetry(pulse, shear, baffle):
    outline = np.array([[-1, -8, 0], [1, -8, 0], [1, 8, 0], [-1, 8, 0]]) * 2e-4 @ [[1, 0, 0], [shear, 1, 0], [0, 0, 1]]
    probe = simfw.polygon_aperture([outline]) if shear else simfw.Round(radius=2e-3, focus=9e-3)
    scatterers = cloud(np.random.default_rng(5), [-3e-3, 0, 2e-3], [3e-3, 0, 9e-3], 30)
    assert simulation_error(probe, pulse, scatterers, medium=simfw.Medium(baffle=baffle), tolerance_db=-70) < -70


def test_lattice_whose_echoes_cancel(probe, pulse):
    """Inside a fine lattice with a smooth edge, almost nothing is left of the echoes."""
    x, z = np.meshgrid(np.linspace(-0.5e-3, 0.5e-3, 21), np.linspace(10e-3, 13e-3, 101))
    amplitudes = np.outer(np.sin(np.linspace(0, np.pi, 101)), np.ones(21))
    lattice = simfw.Scatterers(np.stack([x, 0 * x, z], axis=-1).reshape(-1, 3), amplitudes.ravel())
    assert simulation_error(probe, pulse, lattice, [0, 13, 24, 40]) < -50


@pytest.mark.parametrize("sampling_frequency", [15e6, 33.3e6, 100e6])
def test_any_sampling_frequency_gives_samples_of_the_same_signal(probe, pulse, sampling_frequency):
    scatterers = cloud(np.random.default_rng(3), [-2e-3, 0, 12e-3], [2e-3, 1e-3, 14e-3], 20)
    assert simulation_error(probe, pulse, scatterers, [0, 20, 47], sampling_frequency=sampling_frequency) < -50
