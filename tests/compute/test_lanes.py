import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from simfw.compute.lanes import LANES, load, pick, store
from simfw.compute.phasors import cos_sin


@numba.njit
def apply(rows):
    cos, sin = cos_sin(load(rows, (0, 0)))
    store(rows, (2, 0), cos)
    store(rows, (3, 0), sin)
    store(rows, (4, 0), pick(load(rows, (0, 0)), load(rows, (1, 0))))


def test_lanes_agree_with_numpy():
    random = np.random.default_rng(0)
    for _ in range(200):
        rows = random.uniform(0, 3 * LANES, (5, LANES)).astype(np.float32)
        apply(rows)
        np.testing.assert_allclose(rows[2] + 1j * rows[3], np.exp(2j * np.pi * rows[0].astype(float)), atol=1.5e-6)
        np.testing.assert_array_equal(rows[4], rows[0, rows[1].astype(int) % LANES])


IMAGE = """
import sys, numpy as np, simfw
probe = simfw.linear_array(elements=20, pitch=3e-4, width=2e-4, height=2e-3)
pulse = simfw.gaussian_pulse(frequency=5e6, bandwidth=0.6)
cloud = simfw.Speckle(x=(-2e-3, 2e-3), y=(0, 0), z=(8e-3, 11e-3)).scatterers(probe, pulse, seed=0)
data = simfw.simulate(probe, pulse, simfw.synthetic_aperture(probe), cloud)
scan = simfw.linear_scan(np.linspace(-1e-3, 1e-3, 5), np.linspace(9e-3, 10e-3, 21))
np.save(sys.argv[1], simfw.beamform(data, scan, method="slsc").values)
"""


@pytest.mark.slow
def test_a_processor_without_wide_vectors_gives_the_same_image(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    for name, settings in (("host", {}), ("plain", plain)):
        subprocess.run([sys.executable, "-c", IMAGE, tmp_path / name], env=os.environ | settings, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "plain.npy"), np.load(tmp_path / "host.npy"), atol=2e-3)
