"""UFF against pyuff-ustb and the ustb package, with echoes from the simulator and from plain geometry."""

import contextlib
import io
import pickle
import tracemalloc

import h5py
import numpy as np
import pytest
import pyuff_ustb as uff
import xarray as xr
from ustb.enums import Window
from ustb.midprocess.das import DAS

import simfw
from simfw.acoustics.reference import error_db

PULSE, SPEED = simfw.gaussian_pulse(frequency=3e6, bandwidth=0.6), 1480.0
ROW = {"elements": 24, "pitch": 4e-4, "width": 3.6e-4, "height": 3e-3}
PROBES = {
    "linear": simfw.linear_array(**ROW),
    "convex": simfw.convex_array(**ROW, radius=30e-3),
    "matrix": simfw.matrix_array(columns=9, rows=3, pitch=5e-4, width=4e-4),
}
SEQUENCES = {
    "elements": simfw.synthetic_aperture,
    "plane": lambda probe: simfw.plane_waves(probe, [-0.1, 0.2]),
    "one plane": simfw.plane_waves,
    "diverging": lambda probe: simfw.diverging_waves(probe, [-0.2, 0.1], distance=8e-3),
    "focused": lambda probe: simfw.focused_beams(probe, [0.05], focus=40e-3),
}
X, Z = np.linspace(-2e-3, 2e-3, 21), np.linspace(12e-3, 17e-3, 60)
SCAN = simfw.linear_scan(X, Z)


def simulated(probe, sequence, frames=None, **options):
    random = np.random.default_rng(0)
    cloud = simfw.Scatterers(random.uniform([-3e-3, 0, 11e-3], [3e-3, 0, 18e-3], (60, 3)), random.normal(size=60))
    clouds = cloud if frames is None else cloud.moving([0, 0, 1], 1e-4 * np.arange(frames))
    return simfw.simulate(probe, PULSE, sequence, clouds, medium=simfw.Medium(sound_speed=SPEED), **options)


def ustb_image(path, x=X, scanline=False):
    das = DAS()
    das.channel_data, das.scan = uff.Uff(str(path)).read("channel_data"), uff.LinearScan(x_axis=x, z_axis=Z)
    if isinstance(das.channel_data.sequence, uff.Wave):
        das.channel_data.sequence = [das.channel_data.sequence]
    if scanline:
        das.transmit_apodization.window = Window.scanline
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(invalid="ignore"):  # its plane waves take inf × 0
        return das.go().data[:, 0, 0, -1].reshape(len(x), len(Z)).T


def correlation(ours, theirs):
    return np.corrcoef(np.abs(ours).values.ravel(), np.abs(theirs).ravel())[0, 1]


@pytest.mark.parametrize("sequence", SEQUENCES)
@pytest.mark.parametrize("name", PROBES)
def test_ustb_beamforms_our_file_and_we_read_it_back(tmp_path, name, sequence):
    data = simulated(PROBES[name], SEQUENCES[sequence](PROBES[name]), sampling_frequency=30e6)
    image = simfw.beamform(data, SCAN, f_number=0)
    simfw.write_uff(tmp_path / "a.uff", data, probe=PROBES[name])
    assert correlation(image, ustb_image(tmp_path / "a.uff")) > 0.995
    again = simfw.read_uff(tmp_path / "a.uff")
    np.testing.assert_array_equal(again, data)
    assert error_db(simfw.beamform(again, SCAN, f_number=0), image) < -70
    stored = uff.Uff(str(tmp_path / "a.uff")).read("channel_data").probe
    assert type(stored) is {"linear": uff.LinearArray, "convex": uff.CurvilinearArray, "matrix": uff.Probe}[name]
    np.testing.assert_allclose(stored.width, PROBES[name].width)


@pytest.mark.parametrize("name", ["linear", "convex"])
@pytest.mark.parametrize("origins", [True, False])
def test_walking_aperture_in_iq_frames(tmp_path, name, origins):
    sequence = simfw.focused_lines(PROBES[name], focus=14e-3, elements=10)
    data = simfw.demodulate(simulated(PROBES[name], sequence, frames=2))
    simfw.write_uff(tmp_path / "a.uff", data)
    if name == "linear":
        x = data.origin_x.values
        ours = simfw.beamform(data, simfw.linear_scan(x, Z), f_number=0)[-1]
        assert correlation(ours, ustb_image(tmp_path / "a.uff", x, scanline=True)) > 0.995
    if not origins:  # as USTB wrote them at the time of the gCNR paper
        with h5py.File(tmp_path / "a.uff", "a") as file:
            for wave in file["channel_data/sequence"].values():
                del wave["origin"]
    assert error_db(simfw.beamform(simfw.read_uff(tmp_path / "a.uff"), SCAN), simfw.beamform(data, SCAN)) < -60


TARGET, ELEMENTS = np.array([1e-3, 0, 15e-3]), (np.arange(32) - 15.5) * 3e-4


def point(x, z):
    return uff.Point(distance=float(np.hypot(x, z)), azimuth=float(np.arctan2(x, z)), elevation=0.0)


def waves_and_paths(kind):
    """Each wave's source, and its path to the target from the moment it passes (0, 0, 0), from geometry alone."""
    x, _, z = TARGET
    if kind == "plane":
        return [
            (uff.Point(distance=np.inf, azimuth=a, elevation=0.0), x * np.sin(a) + z * np.cos(a)) for a in (-0.2, 0.1)
        ]
    places, signs = {
        "elements": ([(e, 0) for e in ELEMENTS[::3]], (1, 1)),
        "diverging": ([(-2e-3, -6e-3), (3e-3, -5e-3)], (1, -1)),
        "before the focus": ([(e, 30e-3) for e in np.arange(-3, 4) * 5e-4], (-1, 1)),
        "behind the focus": ([(e, 6e-3) for e in np.arange(-3, 4) * 5e-4], (1, 1)),
    }[kind]
    return [(point(a, b), signs[0] * np.hypot(x - a, z - b) + signs[1] * np.hypot(a, b)) for a, b in places]


def foreign_file(path, kind="plane", iq=False, frames=1, **changes):
    sources, paths = zip(*waves_and_paths(kind), strict=True)
    delays, time = 2e-6 + 3e-7 * np.arange(len(paths)), 5e-6 + np.arange(500) / 20e6
    arrival = (np.array(paths) + np.hypot(TARGET[0] - ELEMENTS, TARGET[2])[:, None]) / SPEED - delays
    since = time[:, None, None] - arrival
    analytic = np.exp(2j * np.pi * 4e6 * since - (since / 3e-7) ** 2)
    data = analytic * np.exp(-2j * np.pi * 3.8e6 * time)[:, None, None] if iq else analytic.real
    front = uff.Wavefront.plane if kind == "plane" else uff.Wavefront.spherical
    fields = {
        "data": (data[..., None] * (1 + np.arange(frames))).astype(np.complex64 if iq else np.float32),
        "sampling_frequency": 20e6, "initial_time": time[0], "sound_speed": SPEED, "modulation_frequency": 3.8e6 * iq,
        "probe": uff.LinearArray(N=32, pitch=3e-4),
        "sequence": [uff.Wave(wavefront=front, source=s, delay=d) for s, d in zip(sources, delays, strict=True)],
    }  # fmt: skip
    uff.ChannelData(**fields | changes).write(str(path), "mix", ignore_missing_compulsory_fields=True)
    return path


def as_matlab_stores_it(path):
    """Every number in float32, scalars as 1 × 1, and no leading axes of one."""
    with h5py.File(path, "a") as file:
        names = []
        file.visititems(lambda name, node: names.append(name) if getattr(node, "dtype", "") == "f8" else None)
        for name in [*names, "mix/data"][: len(names) + isinstance(file["mix/data"], h5py.Dataset)]:
            values, attributes = file[name][()], dict(file[name].attrs)
            del file[name]
            file[name] = np.atleast_2d(np.squeeze(values)).astype(np.float32)
            file[name].attrs.update(attributes)


@pytest.mark.parametrize("kind", ["elements", "plane", "diverging", "before the focus", "behind the focus"])
@pytest.mark.parametrize(("iq", "matlab"), [(False, True), (True, False)])
def test_a_file_built_with_pyuff_alone_focuses_in_phase(tmp_path, kind, iq, matlab):
    path = foreign_file(tmp_path / "a.uff", kind, iq)
    if matlab:
        as_matlab_stores_it(path)
    data = simfw.read_uff(path)
    assert data.dims == ("transmit", "receive", "time")
    assert float(data.center_frequency) == pytest.approx(3.8e6 if iq else 4e6, rel=0.01)
    at_target = simfw.beamform(data, simfw.linear_scan(TARGET[:1], TARGET[2:]), f_number=0).item()
    assert at_target / 32 / (1 if "focus" in kind else len(data)) == pytest.approx(1, abs=0.02)


def test_a_list_of_one_wave(tmp_path):
    wave = uff.Wave(wavefront=uff.Wavefront.plane, source=uff.Point(distance=np.inf, azimuth=0.25, elevation=0.0))
    path = foreign_file(tmp_path / "a.uff", sequence=[wave], data=np.ones((50, 32), np.int16))
    assert simfw.read_uff(path, center_frequency=4e6).steering_azimuth.values.tolist() == [0.25]


def test_frames_are_read_one_at_a_time(tmp_path):
    path = foreign_file(tmp_path / "a.uff", "elements", frames=200)
    scan = simfw.linear_scan(TARGET[:1], TARGET[2:])
    simfw.beamform(simfw.read_uff(path)[0], scan)
    tracemalloc.start()
    data = pickle.loads(pickle.dumps(simfw.read_uff(path)))
    images = simfw.beamform(data, scan)
    simfw.write_uff(tmp_path / "b.uff", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 2
    np.testing.assert_allclose(images.values.ravel() / images[0].item(), 1 + np.arange(200), rtol=1e-4)
    some = {"frame": [70, 2], "receive": slice(None, None, -3), "transmit": 1}
    np.testing.assert_array_equal(simfw.read_uff(tmp_path / "b.uff").isel(some), data.compute().isel(some))


@pytest.mark.parametrize(
    "scan",
    [
        SCAN,
        simfw.linear_scan(X[:3], Z[:4], [0, 1e-3]),
        simfw.sector_scan(np.linspace(-0.1, 0.2, 5), Z, radius=30e-3),
        simfw.sector_scan(np.linspace(-0.1, 0.2, 5), Z),
    ],
)
@pytest.mark.parametrize("frames", [0, slice(None)])
def test_images_come_back(tmp_path, scan, frames):
    image = simfw.beamform(simfw.read_uff(foreign_file(tmp_path / "a.uff", frames=2)), scan)[frames]
    simfw.write_uff(tmp_path / "a.uff", image)
    again = simfw.read_uff(tmp_path / "a.uff", "beamformed_data")
    xr.testing.assert_allclose(again, image.drop_vars(["sound_speed", "center_frequency", "frame"]))
    assert "time" in simfw.read_uff(tmp_path / "a.uff").dims
    stored = uff.Uff(str(tmp_path / "a.uff")).read("beamformed_data")
    if scan is SCAN:
        brightest = np.abs(stored.data).reshape(-1, X.size * Z.size)[0].argmax()
        np.testing.assert_allclose(stored.scan.xyz[brightest], TARGET, atol=1e-4)


def test_a_sector_image_in_the_order_of_pyuff(tmp_path):
    scan = uff.SectorScan(azimuth_axis=np.array([-0.1, 0, 0.3]), depth_axis=Z, origin=point(0, 0))
    data = np.stack([scan.x, scan.z], axis=-1)[:, None, None]
    uff.BeamformedData(scan=scan, data=data).write(str(tmp_path / "a.uff"), "b")
    x, z = simfw.read_uff(tmp_path / "a.uff")
    np.testing.assert_allclose([x, z], [x.depth * np.sin(x.azimuth), x.depth * np.cos(x.azimuth)], atol=1e-12)


def test_nothing_is_overwritten_unasked_or_half(tmp_path):
    path = foreign_file(tmp_path / "a.uff", frames=2)
    data, before = simfw.read_uff(path), path.read_bytes()
    with pytest.raises(simfw.InputError, match="already holds mix"):
        simfw.write_uff(path, data, "mix")
    with pytest.raises(simfw.InputError, match="probe: its elements"):
        simfw.write_uff(path, data, "mix", probe=PROBES["convex"], overwrite=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    first = data[0].values
    simfw.write_uff(path, data[::-1], "mix", overwrite=True)
    np.testing.assert_array_equal(simfw.read_uff(path)[1], first)
    with h5py.File(path) as file:
        assert file.attrs["version"].tolist() == ["v1.2.0"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sound_speed": None}, "the field sound_speed is missing"),
        ({"probe": None}, "the field probe is missing"),
        ({"sequence": [uff.Wave(), uff.Wave()]}, r"sequence\[0\].source is missing"),
        ({"sampling_frequency": 20.0}, "sampling_frequency must be from"),
        ({"modulation_frequency": 4e6}, "real RF, but has a modulation_frequency"),
        ({"data": np.ones((32, 500, 2))}, "are receive and time swapped"),
        ({"data": np.ones((500, 32, 1, 2))}, "are transmit and frame swapped"),
        ({"probe": uff.Probe(geometry=np.ones((32, 7)))}, "must have 7 rows"),
        ({"probe": uff.LinearArray(N=32, pitch=0.3)}, "must be in metres"),
    ],
)
def test_faulty_files(tmp_path, changes, message):
    with pytest.raises(simfw.InputError, match=rf"a\.uff: .*{message}"):
        simfw.read_uff(foreign_file(tmp_path / "a.uff", **changes))


def test_files_that_are_not_whole(tmp_path):
    path = foreign_file(tmp_path / "a.uff")
    with h5py.File(path, "a") as file:
        del file["mix/sequence/sequence_0002/delay"]
    with pytest.raises(simfw.InputError, match=r"sequence\[1\].delay is missing"):
        simfw.read_uff(path)
    with pytest.raises(simfw.InputError, match="the file holds mix"):
        simfw.read_uff(path, "channel_data")
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(simfw.InputError, match="truncated"):
        simfw.read_uff(path)
    with pytest.raises(simfw.InputError, match="no such file"):
        simfw.read_uff(tmp_path / "b.uff")
