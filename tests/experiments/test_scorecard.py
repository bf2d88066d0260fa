import numpy as np
import pytest
import xarray as xr

pytestmark = pytest.mark.slow


def test_the_scorecard(command, tmp_path):
    command(
        tmp_path, "experiment=scorecard", "phantom.y=[0,0]", "realizations=4", "snr_db=-12", "hydra.run.dir=run",
        "method=[s_das,cf,mv]", "+method.blurred={kind:smoothed_das,wavelengths:0.6}",
        "gradients.lateral.realizations=1", "gradients.axial.realizations=1",
    )  # fmt: skip
    results = xr.open_zarr(tmp_path / "run/results.zarr").load().squeeze("snr_db").mean("realization")
    np.testing.assert_allclose(results.dynamic_range_slope.loc[["das", "mv", "blurred"]], 1, atol=0.07)
    assert results.dynamic_range_slope.loc["s_das"] > 1.5
    assert results.dynamic_range_slope.loc["cf"] < 0.3
    # Blurring gains much over DAS, and nothing over the baseline.
    assert results.gcnr_over_das.loc["low", "blurred"] > 0.15
    assert abs(results.gcnr_over_smoothing.loc["estimate", "blurred"]) < 0.02
    assert float(results.lateral_fwhm.loc["das"]) == pytest.approx(0.886 * 300e-6 * 1.48, rel=0.12)
    assert results.lateral_fwhm.loc["mv"] < results.lateral_fwhm.loc["das"] / 3
    assert abs(results.contrast_db.loc["s_das"] - results.contrast_db.loc["das"]) > 2
    np.testing.assert_allclose(results.matched_contrast_db.loc["s_das"], results.contrast_db.loc["das"], atol=0.4)
    assert (tmp_path / "run/report.html").read_text(encoding="utf-8").count("data:image/png") == 4


def test_a_bad_target_is_named_before_anything_is_simulated(command, tmp_path):
    done = command(tmp_path, "experiment=scorecard", "gradients.axial.scan.z.points=100", check=False)
    assert done.stderr.startswith("error: gradients.axial.scan.z: DMAS needs steps")
    assert not (tmp_path / "outputs/store").exists()
