"""A method in the user's own file."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from pydantic import TypeAdapter, ValidationError

import simfw
from simfw.imaging.methods import ConfiguredMethod

CODE = """
import numpy as np
import simfw

def scaled_sum(signals, weights, grid, gain=1):
    return gain * grid.elements * signals.sum(axis=-1)

def flipped(frame):
    return frame[:, ::-1]

class Scaled(simfw.DAS):
    gain: float

    def finish(self, frame, grid):
        return self.gain * frame

def fails(signals, weights):
    return signals.total()

def wrong_axis(signals, weights):
    return signals.sum(axis=0)

def undefined(signals, weights):
    return np.where(weights.all(axis=-1), 1, np.nan)

def decibels(signals, weights):
    return -1 - abs(signals.sum(axis=-1))
"""
SCAN = simfw.linear_scan(np.linspace(-2e-3, 2e-3, 9), np.linspace(11e-3, 16e-3, 30))


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "signal.py").write_text(CODE)  # the name of a module of Python's own
    return lambda config: pickle.loads(pickle.dumps(TypeAdapter(ConfiguredMethod).validate_python(config)))


def test_keywords_the_grid_and_a_last_step(configured, speckle_data):
    das = simfw.beamform(speckle_data, SCAN).values
    function = configured({"function": "signal.py:scaled_sum", "gain": 0.5, "after": "signal.py:flipped"})
    np.testing.assert_allclose(simfw.beamform(speckle_data, SCAN, method=function), 24 * das[:, ::-1], rtol=1e-3)
    subclass = configured({"function": "signal.py:Scaled", "gain": 3})
    np.testing.assert_allclose(simfw.beamform(speckle_data, SCAN, method=subclass), 3 * das, rtol=1e-3)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("absent.py:f", "there is no file absent.py"),
        ("signal.py", "must be FILE.py:NAME"),
        ("signal.py:absent", "it has no function absent"),
        ("signal.py:fails", "signal.py:fails, line 18: AttributeError"),
        ("signal.py:wrong_axis", "must reduce a block of"),
        ("signal.py:undefined", "holds NaN"),
        ("signal.py:decibels", "not decibels"),
        ({"function": "signal.py:scaled_sum", "gian": 2}, "unexpected keyword argument 'gian'"),
        ({"function": "signal.py:Scaled"}, "gain: field required"),
    ],
)
def test_slips_are_named(configured, speckle_data, config, message):
    with pytest.raises((simfw.InputError, ValidationError), match=message):
        simfw.beamform(speckle_data, SCAN, method=configured(config))


@pytest.mark.slow
def test_the_tutorial_simulates_nothing_anew(command, tmp_path):
    page = (Path(__file__).parents[2] / "docs/own-method.md").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    small = ["experiment=cyst_sweep", "probe.elements=48", "phantom.density=5e9", "scan.x.points=24", "realizations=2"]
    small += ["method=[cf]", "snr_db=[-6,0]", "hydra.run.dir=run"]
    command(tmp_path, *small)
    done = command(tmp_path, *small, "+method.p_das=mine.py:p_das", "+method.linear={function: mine.py:p_das, p: 1}")
    assert ": 0 to simulate" in done.stdout
    gcnr = xr.open_zarr(tmp_path / "run/results.zarr").gcnr.load()
    np.testing.assert_allclose(gcnr.loc["linear"], gcnr.loc["das"], atol=1e-3)
    assert abs(gcnr.loc["p_das"] - gcnr.loc["das"]).max() > 1e-3
    for table in ("table1", "paper_differences", "paired_differences"):
        assert "p_das" in (tmp_path / f"run/{table}.csv").read_text(encoding="utf-8")
