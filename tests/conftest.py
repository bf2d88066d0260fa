from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import simfw

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """Outputs of Field II, which may not be redistributed, and so live beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the Field II reference outputs are not at ../shared/data")
    return folder


@pytest.fixture(scope="session")
def probe():
    return simfw.linear_array(elements=48, pitch=300e-6, width=270e-6, height=3e-3)


@pytest.fixture(scope="session")
def pulse():
    return simfw.gaussian_pulse(frequency=5e6, bandwidth=0.6)


@pytest.fixture(scope="session")
def speckle_data(probe, pulse):
    random = np.random.default_rng(0)
    positions = random.uniform([-5e-3, -1e-3, 10e-3], [5e-3, 1e-3, 18e-3], (4000, 3))
    scatterers = simfw.Scatterers(positions, random.normal(size=4000))
    return simfw.simulate(probe, pulse, simfw.synthetic_aperture(probe), scatterers)
