"""Recordings from the command line. The paper's files are stood in for by simulated ones of the same layout."""

import csv
import http.server
import threading
from functools import partial

import h5py
import numpy as np
import pytest
import xarray as xr

import simfw
from simfw import theory

SEVEN = ["das", "s_das", "cf", "pcf", "gcf", "dmas", "slsc"]
REGIONS = [
    "regions.inside={kind:disc,x:-2e-3,z:14e-3,radius:1.2e-3}",
    "regions.outside={kind:rectangle,x:2e-3,z:14e-3,width:2.5e-3,height:3e-3}",
]


def cyst_data(probe, pulse, sequence, x, z, radius, half_width, depths):
    lesion = simfw.Cylinder(x=x, z=z, radius=radius)
    phantom = simfw.Speckle(x=(-half_width, half_width), y=(0, 0), z=depths, lesions=[lesion])
    return simfw.simulate(probe, pulse, sequence, phantom.scatterers(probe, pulse))


def with_noise(data, snr, scan, aperture, seed):
    noise = simfw.channel_noise(data, (2e6, 9e6), seed=seed)
    signal_power, noise_power = ((abs(simfw.focus(d, scan, aperture=aperture)) ** 2).sum() for d in (data, noise))
    return data + noise * np.float32(np.sqrt(float(signal_power / noise_power) / snr))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, probe, pulse):
    """With a cyst at an SNR₁ of 0.1, in Field II's units, under a name that must stay text."""
    folder = tmp_path_factory.mktemp("measured")
    data = cyst_data(probe, pulse, simfw.synthetic_aperture(probe), -2e-3, 14e-3, 2e-3, 6e-3, (10e-3, 18e-3))
    scan = simfw.linear_scan(np.linspace(0.75e-3, 3.25e-3, 20), np.linspace(12.5e-3, 15.5e-3, 40))
    frames = xr.concat([with_noise(data, 0.1, scan, simfw.Aperture(f_number=1.5), k) for k in range(2)], "frame")
    simfw.write_uff(folder / "=<b>1.uff", frames * np.float32(1e-20 / abs(frames).max()))
    np.save(folder / "a.npy", frames.values.transpose(3, 2, 1, 0))
    return folder


@pytest.fixture(scope="module")
def results(command, folder):
    command(folder, "experiment=measured", "recording.path='=<b>1.uff'", *REGIONS, "hydra.run.dir=run")
    return xr.open_zarr(folder / "run/results.zarr").load()


def test_a_uff_file(folder, results):
    assert results["method"].values.tolist() == SEVEN
    assert results.gcnr.dims == ("method", "frame")
    np.testing.assert_allclose(results.implied_snr_db, -10, atol=1)
    contrast = theory.contrast(0.1, float(results.active_elements[0]))
    np.testing.assert_allclose(results.gcnr.loc["das"], theory.gcnr(contrast), atol=0.1)
    _, low, high = results.example_contrast_db.sel({"method": "das"})
    assert low < 10 * np.log10(contrast) < high
    rows = list(csv.DictReader((folder / "run/frames.csv").open(encoding="utf-8-sig")))
    np.testing.assert_allclose([float(row["gcnr"]) for row in rows], results.gcnr.values.ravel(), rtol=1e-5)
    assert "'=<b>1.uff" in (folder / "run/recording.csv").read_text(encoding="utf-8")
    assert "<b>" not in (folder / "run/report.html").read_text(encoding="utf-8")


def array_settings(folder, axes="[time,receive,transmit,frame]"):
    data = simfw.read_uff(folder / "=<b>1.uff")
    return [
        "experiment=measured", "recording=array", "recording.path=a.npy", f"recording.axes={axes}",
        f"recording.sampling_frequency={1 / float(data.time[1] - data.time[0])}", "recording.center_frequency=5e6",
        f"recording.start_time={float(data.time[0])}", "probe=flat_128", "probe.elements=48",
        "sequence=synthetic_aperture", *REGIONS,
    ]  # fmt: skip


@pytest.mark.slow
def test_the_same_samples_as_an_array(command, folder, results):
    command(folder, *array_settings(folder), "frames=1", "method=[cf]", "hydra.run.dir=array")
    again = xr.open_zarr(folder / "array/results.zarr").gcnr.load()
    np.testing.assert_allclose(again, results.gcnr.loc[["das", "cf"], [1]], atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recording.axes=[receive,time,transmit,frame]"], "are receive and time swapped?"),
        (["recording.axes=[frame,receive,transmit,time]"], "are its axes and times right?"),
        (["regions.inside.radius=1e-6"], "regions.inside: it holds"),
        (["regions.inside.z=0.04"], "is not all in the record"),
        (["regions.inside.x=-0.012"], "regions.inside: "),
        (["frames=[2]"], "frames: the recording has the frames 0 to 1"),
        (["recording.start_time=9.95"], "recording.start_time: must be between"),
        (["scan=beams"], "scan: beams needs focused transmits"),
    ],
)
def test_refusals(command, folder, arguments, message):
    done = command(folder, *array_settings(folder), *arguments, "hydra.run.dir=refused", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert not (folder / "refused").exists()


@pytest.mark.slow
def test_in_vitro(command, tmp_path):
    probe, pulse = simfw.preset("L11-4v")[0], simfw.gaussian_pulse(frequency=5.13e6, bandwidth=0.6)
    data = cyst_data(probe, pulse, simfw.synthetic_aperture(probe), -0.2118e-3, 15.62e-3, 3e-3, 11e-3, (11e-3, 20e-3))
    scan = simfw.linear_scan(np.linspace(3.6e-3, 8e-3, 20), np.linspace(13.4e-3, 17.8e-3, 40))
    ratios = np.repeat([1, 0.1], 4)
    frames = [with_noise(data, snr, scan, simfw.Aperture(elements=45), k) for k, snr in enumerate(ratios)]
    simfw.write_uff(tmp_path / "a.uff", xr.concat(frames, "frame"), "mix")
    with h5py.File(tmp_path / "a.uff", "a") as file:
        file["channel_SNR"] = ratios[None].astype(np.float32)
    command(tmp_path, "experiment=in_vitro", "recording.path=a.uff", "hydra.run.dir=run")
    results = xr.open_zarr(tmp_path / "run/results.zarr").load()
    assert results.example.shape == (7, 640, 256)
    np.testing.assert_allclose(results.snr_db, 10 * np.log10(ratios), atol=1e-5)
    np.testing.assert_allclose(results.gcnr.loc["das"], theory.gcnr(theory.contrast(ratios, 45)), atol=0.06)
    assert (results.gcnr.loc["slsc"] > results.gcnr.loc["das"]).all()
    table = (tmp_path / "run/table1.csv").read_text(encoding="utf-8").splitlines()
    assert [line.split(",")[0] for line in table[1:]] == ["-10", "0"]
    assert (tmp_path / "run/fig8.pdf").exists()


@pytest.mark.slow
def test_in_vivo_is_fetched_once(command, tmp_path, monkeypatch):
    probe, pulse = simfw.preset("L7-4")[0], simfw.gaussian_pulse(frequency=5.2e6, bandwidth=0.6)
    lines = simfw.focused_lines(probe, focus=18e-3, elements=32)
    data = cyst_data(probe, pulse, lines, 5.5e-3, 16.5e-3, 3.6e-3, 14e-3, (6e-3, 26e-3))
    simfw.write_uff(tmp_path / "a.uff", xr.concat([0 * data, data], "frame"))
    with h5py.File(tmp_path / "a.uff", "a") as file:
        for wave in file["channel_data/sequence"].values():
            del wave["origin"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"recording.url=http://127.0.0.1:{server.server_port}/a.uff"
        absent = command(tmp_path, "experiment=in_vivo", url + "x", check=False)
        assert absent.stderr.startswith("error: recording.url: 404")
        command(tmp_path, "experiment=in_vivo", url, "hydra.run.dir=run")
        server.shutdown()
    assert "frames: the recording has" in command(tmp_path, "experiment=in_vivo", url, "frames=5", check=False).stderr
    results = xr.open_zarr(tmp_path / "run/results.zarr").load()
    assert (results["method"].values.tolist(), results.frame.values.tolist()) == (SEVEN, [1])
    assert float(results.x[1] - results.x[0]) == pytest.approx(127 * 298e-6 / 511)
    assert (results.gcnr > 0.85).all()
    assert results.contrast_db.loc["cf", 1] < results.contrast_db.loc["das", 1] - 10
    assert (tmp_path / "run/fig9.pdf").exists()


@pytest.mark.slow
def test_the_disc_gives_all_seven_methods(command, tmp_path, reference_data):
    command(
        tmp_path, "experiment=measured", "recording=array", f"recording.path={reference_data}/measured/PWI_disk.mat",
        "recording.variable=RF", "recording.axes=[time,receive,frame]", "recording.sampling_frequency=6666666.667",
        "recording.center_frequency=5e6", "recording.start_time=9.95e-6", "recording.sound_speed=1480",
        "probe=l7_4", "sequence=plane_waves", "sequence.angles=0", "frames=[0,1]", "hydra.run.dir=run",
        "regions.inside={kind:disc,x:-13e-3,z:14e-3,radius:3e-3}",
        "regions.outside={kind:disc,x:-1e-3,z:22.5e-3,radius:6e-3}",
    )  # fmt: skip
    results = xr.open_zarr(tmp_path / "run/results.zarr").load()
    assert results["method"].values.tolist() == SEVEN
    assert np.isfinite(results[["contrast_db", "cnr", "gcnr"]].to_dataarray()).all()
    assert (results.gcnr.loc["das"] > 0.8).all()
