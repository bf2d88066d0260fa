import numpy as np
import pytest

import simfw

BOX = {"x": (-6e-3, 6e-3), "y": (-1e-3, 1e-3), "z": (10e-3, 18e-3)}


def test_realizations_are_repeatable_and_distinct(probe, pulse):
    phantom = simfw.Speckle(**BOX, density=1e10)
    first, again, *others = (
        phantom.scatterers(probe, pulse, seed=seed, realization=k).positions
        for seed, k in [(1, 2), (1, 2), (2, 1), (1, 3)]
    )
    assert len(first) == 1920
    np.testing.assert_array_equal(first, again)
    assert not any(np.isin(first, other).any() for other in others)


def test_cysts_have_their_contrast(probe, pulse):
    cysts = [simfw.Cyst(x=-3e-3, z=14e-3, radius=2e-3), simfw.Cyst(x=3e-3, z=14e-3, radius=2e-3, contrast_db=-10)]
    cloud = simfw.Speckle(**BOX, cysts=cysts, density=3e11).scatterers(probe, pulse, seed=0)
    from_left, from_right = (np.hypot(cloud.positions[:, 0] - x, cloud.positions[:, 2] - 14e-3) for x in (-3e-3, 3e-3))
    assert from_left.min() >= 2e-3
    assert cloud.amplitudes[from_right < 2e-3].var() == pytest.approx(0.1, rel=0.06)
    assert cloud.amplitudes[from_right > 2e-3].var() == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize(("density", "developed"), [(None, True), (1.5e10, False)])
def test_default_density_gives_rayleigh_speckle_under_a_lens(pulse, density, developed):
    probe = simfw.linear_array(elements=64, pitch=3e-4, width=2.7e-4, height=5e-3, elevation_focus=14e-3)
    phantom, scan = (
        simfw.Speckle(**BOX, density=density),
        simfw.linear_scan(np.linspace(-4e-3, 4e-3, 50), np.linspace(11e-3, 17e-3, 50)),
    )
    clouds = (phantom.scatterers(probe, pulse, seed=0, realization=k) for k in range(6))
    sequence = simfw.synthetic_aperture(probe)
    envelope = np.abs([simfw.beamform(simfw.simulate(probe, pulse, sequence, cloud), scan) for cloud in clouds])
    envelope /= envelope.mean(axis=(0, 2), keepdims=True)
    assert (abs(envelope.mean() / envelope.std() - 1.913) < 0.07) == developed


def test_bad_phantoms(probe, pulse):
    with pytest.raises(ValueError, match="outside the phantom"):
        simfw.Speckle(**BOX, cysts=[simfw.Cyst(x=0, z=0.05, radius=1e-3)])
    with pytest.raises(simfw.InputError, match=r"phantom\.density: 100 per m³ makes 0"):
        simfw.Speckle(**BOX, density=100).scatterers(probe, pulse, seed=0)
