"""Bad settings end in one line that names them, before anything is simulated or overwritten."""

import pkgutil
import subprocess
import sys

import pytest

import simfw_experiments


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("realisations=3", "realisations: there is no such setting; did you mean realizations?"),
        ("probe.pich=1e-4", "probe.pich: there is no such setting; did you mean pitch?"),
        ("+method.gcf.m=2", "method.gcf.m: there is no such setting"),
        ("probe=flat", "probe: 'flat' is none of"),
        ("probe.pitch=300", "probe.pitch: must be between 1e-06 and 0.1 metres, not 300"),
        ("phantom.x=[nan,0.01]", "phantom.x.0: input should be a finite number"),
        ("phantom.z=[-0.01,0.03]", "phantom.z:"),
        ("regions.outside.x=5e-3", "regions.outside: x from"),
        ("aperture.elements=200", "aperture.elements: 200 is more than the array's 128"),
        ("scan.z.points=100", "scan.z: DMAS needs steps"),
        ("noise.band=[2e6,20e6]", "noise.band:"),
        ("noise.covariance=absent.npy", "noise.covariance:"),
        ("realizations=1000000", "store: 1000000 more realizations need"),
        ("device=gpu", "device: input should be 'cpu', 'cuda' or 'auto'"),
        ("store=run/config.yaml", "store: cannot write to it"),
    ],
)
def test_refusal(command, tmp_path, argument, message):
    earlier = tmp_path / "run" / "config.yaml"
    earlier.parent.mkdir()
    earlier.write_text("an earlier run")
    done = command(tmp_path, "experiment=cyst_sweep", "hydra.run.dir=run", argument, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"error: {message}")
    assert done.stderr.count("\n") == 1
    assert sorted(tmp_path.rglob("*")) == [earlier.parent, earlier]
    assert earlier.read_text() == "an earlier run"


def test_no_experiment_lists_them(command, tmp_path):
    assert "cyst_sweep" in command(tmp_path, check=False).stderr
    assert "aperture_gain" in command(tmp_path, "--help").stdout


@pytest.mark.slow
@pytest.mark.parametrize("package", sorted(module.name for module in pkgutil.iter_modules(simfw_experiments.__path__)))
def test_settings_are_checked_before_the_slow_imports(package):
    code = f"import sys, simfw.runs.command, simfw_experiments.{package}.settings; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    has_kernels = package.startswith(("texture", "inpaint", "study"))
    assert not loaded & {"xarray", "zarr", "matplotlib", *([] if has_kernels else ["numba"])}
