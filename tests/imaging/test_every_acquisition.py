"""Simulate, beamform and find the wire, for each kind of probe and sequence."""

import numpy as np
import pytest

import simfw
from simfw.acoustics.reference import error_db

PULSE, WAVELENGTH = simfw.gaussian_pulse(frequency=3e6, bandwidth=0.6), 1540 / 3e6
ROW = {"elements": 48, "pitch": 4e-4, "width": 3.6e-4}
TRIANGLE = np.array([[-2, -4, 0], [2, -4, 0], [0, 8, 0]]) * 1e-4
PROBES = {
    "linear": simfw.linear_array(**ROW, height=5e-3, elevation_focus=20e-3),
    "phased": simfw.phased_array(elements=48, pitch=2.5e-4, width=2.2e-4, height=4e-3),
    "convex": simfw.convex_array(**ROW, height=5e-3, radius=40e-3, elevation_focus=20e-3),
    "multirow": simfw.multirow_array(**ROW, heights=[1e-3, 2e-3, 1e-3], row_gap=5e-5, elevation_focus=20e-3),
    "sparse matrix": simfw.matrix_array(
        columns=20, rows=12, pitch=4e-4, width=3.6e-4, mask=np.random.default_rng(0).random((12, 20)) < 0.6
    ),
    "polygons": simfw.polygon_aperture(TRIANGLE + np.outer(np.arange(-20, 20) * 4e-4, [1, 0, 0])[:, None]),
}


def aberrated_focus(probe):
    delays = -np.linalg.norm(probe.centers - [2e-3, 0, 12e-3], axis=1) / 1540
    return simfw.custom_sequence(probe, delays + np.random.default_rng(0).normal(0, 1e-8, len(probe)))


SEQUENCES = {
    "synthetic aperture": simfw.synthetic_aperture,
    "plane": lambda probe: simfw.plane_waves(probe, [-0.1, 0.15]),
    "diverging": lambda probe: simfw.diverging_waves(probe, [-0.2, 0.2], distance=12e-3),
    "beams": lambda probe: simfw.focused_beams(probe, np.linspace(-0.2, 0.2, 25), focus=20e-3),
    "lines": lambda probe: simfw.focused_lines(probe, focus=15e-3, elements=16),
    "custom": aberrated_focus,
}


def peak(image):
    return abs(image).isel(abs(image).argmax(...))


@pytest.mark.parametrize("sequence", SEQUENCES)
@pytest.mark.parametrize("name", PROBES)
def test_wire_within_a_quarter_wavelength(name, sequence, device):
    probe, (x, z) = PROBES[name], (1.7e-3, 20.3e-3)
    data = simfw.simulate(probe, PULSE, SEQUENCES[sequence](probe), simfw.Scatterers([x, 0, z], [1]), device=device)
    scan = simfw.linear_scan(np.linspace(-1e-3, 4e-3, 126), np.linspace(18e-3, 23e-3, 251))
    found = peak(simfw.beamform(data, scan, device=device))
    assert np.hypot(found.x - x, found.z - z) < WAVELENGTH / 4


@pytest.mark.parametrize("name", PROBES)
def test_reciprocity(name):
    """A weighted transmit heard by each element equals each element's transmit heard through those weights."""
    probe, random = PROBES[name], np.random.default_rng(1)
    cloud = simfw.Scatterers(
        random.uniform([-4e-3, -2e-3, 10e-3], [4e-3, 2e-3, 20e-3], (40, 3)), random.normal(size=40)
    )
    weights = random.normal(size=len(probe))
    beam = simfw.simulate(probe, PULSE, simfw.custom_sequence(probe, 0 * weights, weights), cloud)[0]
    pairs = simfw.simulate(probe, PULSE, simfw.synthetic_aperture(probe), cloud).reindex(time=beam.time, fill_value=0)
    assert error_db(beam, np.einsum("trs,r->ts", pairs, weights)) < -50


@pytest.mark.parametrize("probe", [simfw.piston(radius=2e-3), simfw.concave(radius=5e-3, focus=20e-3)], ids=repr)
def test_single_element_finds_the_depth(probe):
    data = simfw.simulate(probe, PULSE, simfw.synthetic_aperture(probe), simfw.Scatterers([0, 0, 20e-3], [1]))
    found = peak(simfw.beamform(data, simfw.linear_scan([0], np.linspace(18e-3, 22e-3, 201))))
    assert abs(found.z - 20e-3) < WAVELENGTH / 4


@pytest.mark.parametrize("name", ["L11-4v", "L7-4", "P4-2v", "C5-2v"])
def test_preset_on_a_sector_with_scan_conversion(name):
    probe, pulse = simfw.preset(name)
    (x, z), radius = (probe.elevation_focus / 5, probe.elevation_focus), probe.radius or 0
    medium = simfw.Medium(attenuation_db_per_m=50)
    data = simfw.simulate(
        probe, pulse, simfw.diverging_waves(probe, distance=0.05), simfw.Scatterers([x, 0, z], [1]), medium=medium
    )
    around = np.linspace(-2e-3, 2e-3, 161)
    scan = simfw.sector_scan(
        np.arctan2(x, z + radius) + around / (z + radius), np.hypot(x, z + radius) - radius + around, radius=radius
    )
    picture = simfw.scan_convert(simfw.beamform(data, scan))
    assert np.isnan(picture[0, 0])
    assert np.hypot(peak(picture).x - x, peak(picture).z - z) < 1540 / pulse.center_frequency / 4


@pytest.mark.parametrize("sector", [False, True])
def test_volume(sector):
    probe, point = simfw.matrix_array(columns=20, rows=20, pitch=3e-4, width=2.7e-4), np.array([1e-3, -1.4e-3, 9e-3])
    sequence = simfw.plane_waves(probe, [0.1, 0], elevations=[0, -0.1])
    data = simfw.simulate(probe, PULSE, sequence, simfw.Scatterers(point, [1]))
    x, y, z = point[:, None] + np.linspace(-0.8e-3, 1e-3, 37)
    scan = (
        simfw.sector_scan(np.linspace(0, 0.3, 41), z, elevations=np.linspace(-0.3, 0, 41))
        if sector
        else simfw.linear_scan(x, z, y)
    )
    image = simfw.beamform(data, scan, f_number=0)
    image = simfw.scan_convert(image, x, z, y) if sector else image
    assert image.dims == ("z", "x", "y")
    assert np.linalg.norm([peak(image)[axis] for axis in "xyz"] - point) < WAVELENGTH / 4
    with pytest.raises(simfw.InputError, match="one row"):
        simfw.beamform(data, scan, method="gcf")


@pytest.mark.parametrize("decimation", [1, 3])
def test_iq_gives_the_image_of_rf(speckle_data, decimation):
    scan = simfw.linear_scan(np.linspace(-2e-3, 2e-3, 9), np.linspace(13e-3, 15e-3, 101))
    iq = simfw.demodulate(speckle_data, decimation=decimation)
    assert iq.sizes["time"] == -(-speckle_data.sizes["time"] // decimation)
    assert error_db(simfw.beamform(iq, scan), simfw.beamform(speckle_data, scan)) < -40


def test_chirp_is_compressed_to_its_depth(probe):
    pulse = simfw.gaussian_pulse(
        frequency=5e6, bandwidth=0.8, drive=simfw.Chirp(frequency=5e6, bandwidth=0.8, duration=20e-6, window="tukey25")
    )
    data = simfw.simulate(probe, pulse, simfw.plane_waves(probe), simfw.Scatterers([0, 0, 30e-3], [1]))
    line = abs(
        simfw.beamform(simfw.matched_filter(data, pulse), simfw.linear_scan([0], np.linspace(25e-3, 35e-3, 501)))
    )
    assert abs(peak(line).z - 30e-3) < 75e-6
    assert (line > line.max() / 2).sum() * 20e-6 < 0.5e-3


def test_many_frames_equal_each_alone(probe, pulse):
    frames = simfw.Scatterers([[0, 0, 12e-3], [2e-3, 0, 14e-3]], [1, 2]).moving([0.3, 0, 0.1], np.arange(19) * 1e-4)
    data = simfw.simulate(probe, pulse, simfw.plane_waves(probe), frames)
    scan = simfw.linear_scan(np.linspace(-2e-3, 3e-3, 9), np.linspace(11e-3, 15e-3, 101))
    for method in ("das", "slsc"):
        together = simfw.beamform(data, scan, method=method)
        for k in (0, 7, 18):
            np.testing.assert_array_equal(together[k], simfw.beamform(data[k], scan, method=method))
    np.testing.assert_array_equal(simfw.focus(data, scan)[17], simfw.focus(data[17], scan))
