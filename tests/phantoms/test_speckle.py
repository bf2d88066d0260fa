import numpy as np
import pytest
from PIL import Image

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
    cysts = [
        simfw.Cylinder(x=-3e-3, z=14e-3, radius=2e-3),
        simfw.Cylinder(x=3e-3, z=14e-3, radius=2e-3, contrast_db=-10),
    ]
    cloud = simfw.Speckle(**BOX, lesions=cysts, density=3e11).scatterers(probe, pulse, seed=0)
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
        simfw.Speckle(**BOX, lesions=[simfw.Cylinder(x=0, z=0.05, radius=1e-3)])
    with pytest.raises(simfw.InputError, match=r"phantom\.density: 100 per m³ makes 0"):
        simfw.Speckle(**BOX, density=100).scatterers(probe, pulse, seed=0)


def test_shapes_gradient_and_image(tmp_path):
    Image.fromarray(np.array([[255, 0], [170, 255]], np.uint8)).convert("RGB").save(tmp_path / "map.png")
    corners = np.array([[-3e-3, 0, 12e-3], [3e-3, 0, 12e-3], [-3e-3, 0.9e-3, 16e-3]])

    def levels(**settings):
        return 10 * np.log10(simfw.Speckle(**BOX, **settings).power(corners))

    np.testing.assert_allclose(levels(image=tmp_path / "map.png"), [0, -60, -20], atol=1e-4)
    np.testing.assert_allclose(levels(gradient_db_per_m=(1000, 0, -500)), [-2, 4, -4])
    spheres = [simfw.Sphere(x=-3e-3, z=z, radius=0.8e-3, contrast_db=9) for z in (12e-3, 16e-3)]
    np.testing.assert_allclose(levels(lesions=spheres), [9, 0, 0])
    shape = simfw.MaskedLesion(mask=[[0, 1], [1, 0]], x=(-4e-3, 4e-3), z=(11e-3, 15e-3), contrast_db=-6)
    np.testing.assert_allclose(levels(lesions=[shape]), [0, -6, 0])


def test_wire_with_a_length_is_a_line(probe, pulse):
    wires = simfw.Wires(wires=[simfw.Wire(x=0, z=0.01), simfw.Wire(x=1e-3, z=0.02, length=3.08e-3, amplitude=2)])
    cloud = wires.scatterers(probe, pulse)
    assert cloud.amplitudes.sum() == pytest.approx(1 + 2 * 10)
    assert np.ptp(cloud.positions[:, 1]) == pytest.approx(3.08e-3, rel=0.02)
