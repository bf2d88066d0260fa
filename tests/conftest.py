import importlib
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import simfw
from simfw.compute.devices import cards

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """Field II's outputs and real data, which may not be redistributed, and so live beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not at ../shared/data")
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


STAND_IN = Path(__file__).parent / "cuda" / "stand_in"
HAS_CUPY, HAS_NUMBA_CUDA = (find_spec(name) is not None for name in ("cupy", "numba_cuda"))


@pytest.fixture
def stand_in(monkeypatch):
    """The state of a made-up card. Processes that the test starts find it too."""
    if HAS_CUPY:
        pytest.skip("it needs the stand-in for CuPy, and the real one is installed")
    folders = [str(STAND_IN), *[str(STAND_IN / "if_absent")] * (not HAS_NUMBA_CUDA)]
    for folder in folders:
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(folders))
    card = importlib.import_module("cupy").card
    for name, value in (vars(card) | {"launches": [], "fetched_bytes": 0}).items():
        monkeypatch.setattr(card, name, value)
    return card


@pytest.fixture
def cuda(request):
    """The real card where CuPy is installed, and otherwise the stand-in."""
    if not HAS_CUPY:
        request.getfixturevalue("stand_in")
    elif not cards():
        pytest.skip("CuPy finds no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.slow)])
def device(request):
    return request.param if request.param == "cpu" else request.getfixturevalue("cuda")
