"""The experiments from the command line, with fewer realizations."""

import numpy as np
import pytest
import xarray as xr

from simfw import theory


@pytest.fixture(scope="module")
def sweep(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    command(folder, "experiment=cyst_sweep", "realizations=10", "hydra.run.dir=run")
    return folder


@pytest.fixture(scope="module")
def means(sweep):
    return xr.open_zarr(sweep / "run/results.zarr").mean("realization")


def test_run_folder(sweep):
    results = xr.open_zarr(sweep / "run/results.zarr")
    assert results["method"].values.tolist() == ["das", "s_das", "cf", "pcf", "gcf", "dmas", "slsc"]
    assert {results[name].dims for name in ("contrast_db", "cnr", "gcnr")} == {("method", "snr_db", "realization")}
    for name in [f"fig{k}.{kind}" for k in range(1, 8) for kind in ("png", "pdf")]:
        assert (sweep / "run" / name).stat().st_size > 5000
    assert len((sweep / "run/table1.csv").read_text(encoding="utf-8").splitlines()) == 11
    page = (sweep / "run/report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == 8
    assert "realizations: 10" in page


def test_das_follows_the_theory(means):
    das, contrast = means.sel({"method": "das"}), theory.contrast(10 ** (means.snr_db / 10), 45)
    np.testing.assert_allclose(das.contrast_db, 10 * np.log10(contrast), atol=0.5)
    np.testing.assert_allclose(das.cnr, theory.cnr(contrast), atol=0.05)
    np.testing.assert_allclose(das.gcnr, theory.gcnr(contrast), atol=0.02)


def test_s_curve_fools_cnr_but_not_gcnr(means):
    np.testing.assert_allclose(means.gcnr.loc["s_das"], means.gcnr.loc["das"], atol=0.01)
    assert means.cnr.loc["s_das", 6] > 2 * means.cnr.loc["das", 6]


@pytest.mark.parametrize(
    ("method", "snr_db", "difference", "margin"),
    [
        ("cf", 6, -0.04, 0.015),
        ("pcf", -6, -0.07, 0.03),
        ("gcf", 0, 0.07, 0.03),
        ("dmas", -6, 0.07, 0.03),
        ("slsc", -6, 0.22, 0.03),
    ],
)
def test_the_papers_differences(means, method, snr_db, difference, margin):
    assert float(means.gcnr.loc[method, snr_db] - means.gcnr.loc["das", snr_db]) == pytest.approx(
        difference, abs=margin
    )


def test_new_analysis_and_more_realizations_reuse_the_store(command, sweep):
    stored = {path: path.stat().st_mtime_ns for path in sweep.glob("outputs/store/*/*/manifest.json")}
    changes = ["realizations=11", "snr_db=[0,20]", "method=[cf]", "regions.outside.x=3.1e-3", "hydra.run.dir=again"]
    assert "1 to simulate, 10 in" in command(sweep, "experiment=cyst_sweep", *changes).stdout
    assert [path.stat().st_mtime_ns for path in stored] == list(stored.values())


@pytest.mark.slow
def test_hypoechoic_cyst_follows_the_theory(command, tmp_path):
    changes = [
        "phantom.lesions.0.contrast_db=-10",
        "realizations=4",
        "method=[das]",
        "snr_db=[-9,6]",
        "hydra.run.dir=run",
    ]
    command(tmp_path, "experiment=cyst_sweep", *changes)
    results = xr.open_zarr(tmp_path / "run/results.zarr")
    expected = theory.contrast(10 ** (results.snr_db / 10), 45, lesion_power=0.1)
    assert float(results.lesion_power) == pytest.approx(0.1)
    np.testing.assert_allclose(results.contrast_db[0].mean("realization"), 10 * np.log10(expected), atol=0.7)


def test_aperture_gain(command, tmp_path):
    command(tmp_path, "experiment=aperture_gain", "realizations=6", "hydra.run.dir=run")
    results = xr.open_zarr(tmp_path / "run/results.zarr")
    assert results.speckle_gain.dims == results.noise_gain.dims == ("receive_elements", "realization")
    means, counts = results.mean("realization"), np.arange(1, 129)
    np.testing.assert_allclose(means.noise_gain, counts, rtol=0.05)
    np.testing.assert_allclose(means.speckle_gain[:33], theory.speckle_gain(counts[:33], 33), rtol=0.08)
    np.testing.assert_allclose(means.speckle_coherence, theory.speckle_coherence(means.lag, 33), atol=0.07)


@pytest.mark.slow
def test_benchmark_measures_errors(command, tmp_path):
    sizes = [
        "probe.elements=24",
        "scatterers={dense:300,sparse:20,line:200,others:0,peer:5}",
        "pixels={x:20,z:40}",
        "frames=2",
        "repeats=1",
    ]
    command(
        tmp_path,
        "experiment=benchmark",
        *sizes,
        "peers=false",
        "methods=false",
        "wide=false",
        "cyst_sweep_realizations=0",
        "hydra.run.dir=run",
    )
    ours = xr.open_zarr(tmp_path / "run/results.zarr").sel(tool="simfw")
    assert ((ours.error_db > -110) & (ours.error_db < -40) & (ours.seconds > 0)).all()
    assert 0 < ours.share_of_peak.min() < ours.share_of_peak.max() < 1
    assert (ours.trade_off_error_db < np.arange(-20, -71, -10)).all()
