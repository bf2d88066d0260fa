"""Sweeps, their record and their report, on an experiment whose results can be worked out by hand."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import simfw

FORMULA = ["--config-dir", "own", "experiment=formula"]
SWEEP = [*FORMULA, "-m", "hydra.sweep.dir=sweep"]


def test_keys_become_dimensions_and_unfinished_jobs_nan(simfw_here):
    done = simfw_here(*SWEEP, "slope=3,0,0.5", "seed=2,1", fails=True)
    assert "2 of 6 jobs did not finish" in done.error
    Path("sweep/jobs/4.json").unlink()
    Path("sweep/5/results.zarr/score/c/0/0/0").unlink()
    with pytest.warns(UserWarning, match="4 of 6 jobs are NaN"):
        sweep = simfw.open_sweep("sweep")
    assert sweep.score.dims == ("slope", "seed", "estimator", "snr_db", "realization")
    assert sweep.job_status.values.tolist() == [["finished"] * 2, ["failed"] * 2, ["missing", "failed"]]
    assert sweep.failed[0].startswith("slope=0 seed=2: ZeroDivisionError")
    assert "no longer as it was written" in sweep.failed[2]
    assert sweep.missing == ["slope=0.5 seed=2: it has not started"]
    expected = 3000 + sweep.slope * sweep.snr_db + 100 * sweep.seed + sweep.realization
    assert (sweep.score == expected).sel(slope=3).all()
    assert sweep.score.sel(slope=[0, 0.5]).isnull().all()
    assert sweep.doubled_seed.sel(slope=3).values.tolist() == [4, 2]

    untouched = Path("sweep/0/results.zarr/zarr.json").stat().st_mtime_ns
    assert "4 of 6 jobs finished" in simfw_here("resume", "sweep", fails=True).out
    assert Path("sweep/0/results.zarr/zarr.json").stat().st_mtime_ns == untouched
    assert "another sweep" in simfw_here("resume", "sweep", "seed=4", fails=True).error

    simfw_here("plot", "sweep", "score", "--at", "snr_db=6", "--pool", "seed")
    with Path("sweep/score.csv").open(encoding="utf-8-sig") as table:
        rows = {row["slope"]: row for row in csv.DictReader(table)}
    assert [(row["Mean"], row["Count"]) for row in rows.values()] == [("3169", "6"), ("", "0"), ("3154", "6")]
    assert float(rows["3"]["Standard deviation"]) == pytest.approx(np.std([0, 1, 2, 100, 101, 102], ddof=1), rel=1e-4)
    page = Path("sweep/report.html").read_text(encoding="utf-8")
    assert "ZeroDivisionError" in page
    assert page.count("data:image/png") == 1
    assert "is none of the sweep's results: " in simfw_here("plot", "sweep", "scores", fails=True).error


def test_keys_that_are_also_dimensions_of_the_results(simfw_here):
    simfw_here(*SWEEP, "snr_db=6,-6", "estimator=[das,cf],[das,slsc]", "realizations=range(1,3)")
    score = simfw.open_sweep("sweep", "score").score
    assert score.dims == ("snr_db", "swept_estimator", "realizations", "estimator", "realization")
    assert score["estimator"].values.tolist() == ["das", "cf", "slsc"]
    chosen = score.sel(snr_db=-6, swept_estimator="[das,slsc]")
    np.testing.assert_array_equal(chosen.sel(realizations=2), [[2988, 2989], [np.nan] * 2, [3988, 3989]])
    np.testing.assert_array_equal(chosen.sel(realizations=1)[0], [2988, np.nan])


@pytest.mark.parametrize(
    ("argument", "message"),
    [("slop=1,2", "did you mean slope?"), ("slope=steep", "slope: input should be"), ("slope=interval(0,1)", "range(")],
)
def test_a_fault_of_every_job_launches_none(simfw_here, argument, message):
    assert message in simfw_here(*SWEEP, "seed=1,2", argument, fails=True).error
    assert not Path("sweep").exists()


def test_a_folder_used_again_shows_only_the_last_sweep(simfw_here):
    simfw_here(*SWEEP, "slope=1,2")
    simfw_here(*SWEEP, "slope=0,4", fails=True)
    with pytest.warns(UserWarning, match="1 of 2"):
        np.testing.assert_array_equal(simfw.open_sweep("sweep").inverse, [np.nan, 0.25])
    plan = Path("sweep/sweep.json")
    plan.write_text(json.dumps({"format_version": 99}))
    assert "newer simfw" in simfw_here(*SWEEP, "slope=1,2", fails=True).error
    assert "99" in plan.read_text()
    with pytest.raises(simfw.InputError, match="newer simfw"):
        simfw.open_sweep("sweep")


def test_running_again_from_the_record(simfw_here, tmp_path, monkeypatch):
    np.save("offset.npy", 0.25)
    simfw_here(*FORMULA, "seed=7", "table=offset.npy", "hydra.run.dir=run")
    first = xr.open_zarr("run/results.zarr", chunks=None).load()
    assert (first.seed, first.versions["numpy"], first.score[0, 0, 0]) == (7, np.__version__, 3700.25)

    Path("own/experiment/formula.yaml").unlink()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert simfw_here("rerun", "../run", "hydra.run.dir=again").out == ""
    xr.testing.assert_identical(xr.open_zarr("again/results.zarr", chunks=None), first)

    np.save("../offset.npy", 0.5)
    shutil.move(tmp_path / "own", "moved")
    assert "module: there is no module formula" in simfw_here("rerun", "../run", fails=True).error
    notes = simfw_here("rerun", "../run/results.zarr", "--config-dir", "moved", "seed=8").out
    assert "offset.npy has changed" in notes
    (results,) = Path("outputs/rerun").glob("*/results.zarr")
    assert xr.open_zarr(results, chunks=None).score[0, 0, 0] == 3800.5


def test_a_failed_save_keeps_the_earlier_results(simfw_here, monkeypatch):
    simfw_here(*FORMULA, "hydra.run.dir=run")

    def full(_, target, **__):
        (target / "score").mkdir(parents=True)
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(xr.Dataset, "to_zarr", full)
        assert "No space" in simfw_here(*FORMULA, "seed=1", "hydra.run.dir=run", fails=True).error
    assert sorted(path.name for path in Path("run").iterdir()) == ["config.yaml", "results.zarr"]
    assert xr.open_zarr("run/results.zarr", chunks=None).score[0, 0, 0] == 3000


def test_dry_run_counts_shared_simulations_once_and_writes_nothing(simfw_here):
    study = ["--config-dir", "own", "experiment=echo_power", "executor.workers=1"]
    simfw_here(*study, "realizations=3", "hydra.run.dir=run")
    Path("work.log").unlink()
    before = set(Path().rglob("*"))
    plan = simfw_here(*study, "-m", "snr_db=0,6", "seed=0,1", "launcher=submitit_slurm", "dry_run=true").out
    assert set(Path().rglob("*")) - before == {Path("work.log")}  # the experiment's own doing
    assert "Stored     3 (0-2)" in plan
    assert "Simulate   5 (3-7)" in plan
    assert "In all: 32 tasks, 13 simulations" in plan


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("random", "", "in place of"),
        ("bmode", "", "simfw has a config of that name"),
        ("empty", "", "needs a pydantic class Settings"),
        ("needy", "import absent_package", "absent_package"),
    ],
)
def test_own_experiment_that_cannot_be_used(simfw_here, name, code, message):
    Path(f"own/experiment/{name}.yaml").write_text("seed: 0")
    Path(f"own/experiment/{name}.py").write_text(code)
    assert message in simfw_here("--config-dir", "own", f"experiment={name}", fails=True).error
