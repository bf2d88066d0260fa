"""The tolerance holds, against a float64 Rayleigh integral."""

import os

import numpy as np
import pytest

import simfw
from simfw.acoustics.reference import error_db, reference_traces

RANDOM_CASES = int(os.environ.get("SIMFW_RANDOM_CASES", "30"))


def simulation_error(probe, pulse, scatterers, elements=None, medium=None, **options):
    medium = medium or simfw.Medium()
    sequence = simfw.synthetic_aperture(probe)
    data = simfw.Simulation(pulse=pulse, sequence=sequence, medium=medium, **options).run(scatterers)
    elements = np.arange(probe.elements) if elements is None else np.array(elements)
    truth = reference_traces(probe, pulse, scatterers, data.time, elements, medium)
    return error_db(data.values[np.ix_(elements, elements)], truth)


def cloud(random, low, high, count):
    return simfw.Scatterers(random.uniform(low, high, (count, 3)), random.normal(size=count))


@pytest.mark.parametrize("strategy", ["direct", "cells", "virtual"])
@pytest.mark.parametrize("tolerance_db", [-30, -50, -70])
def test_every_plan(probe, pulse, strategy, tolerance_db):
    scatterers = cloud(np.random.default_rng(1), [-4e-3, -2e-3, 12e-3], [4e-3, 2e-3, 18e-3], 3000)
    options = {"strategy": strategy, "tolerance_db": tolerance_db}
    assert simulation_error(probe, pulse, scatterers, [0, 9, 24, 37, 47], **options) < tolerance_db


@pytest.mark.parametrize("tolerance_db", [-50, -70])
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
def test_hard_places(pulse, position, focus, tolerance_db):
    probe = simfw.linear_array(elements=16, pitch=300e-6, width=270e-6, height=5e-3, elevation_focus=focus)
    assert simulation_error(probe, pulse, simfw.Scatterers([position], [1]), tolerance_db=tolerance_db) < tolerance_db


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
        probe, random_pulse(random, frequency), scatterers, elements, medium, tolerance_db=tolerance_db
    )
    assert error < tolerance_db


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
