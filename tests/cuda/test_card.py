"""The card gives what the CPU gives. Where there is none, these run on tests/cuda/stand_in."""

import importlib.metadata
import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import simfw
from simfw.acoustics.reference import error_db
from simfw.compute.devices import CARD, device_of

METHODS = {
    **{name: name for name in ("das", "s_das", "cf", "pcf", "gcf", "dmas", "slsc", "loc", "compounding")},
    "textbook_pcf": simfw.PCF(form="textbook", weight_das=True),
    "textbook_gcf": simfw.GCF(form="textbook"),
    "estimated_dmas": simfw.DMAS(carrier="estimated"),
    "own": lambda signals, weights: np.asarray(signals).sum(axis=-1),
}
SCAN = simfw.linear_scan(np.linspace(-2e-3, 2e-3, 9), np.linspace(12e-3, 14e-3, 81))


def cloud(count):
    random = np.random.default_rng(0)
    return simfw.Scatterers(
        random.uniform([-1e-3, -1e-3, 12e-3], [1e-3, 1e-3, 13e-3], (count, 3)), random.normal(size=count)
    )


@pytest.mark.parametrize("attenuation", [0, 50])
def test_the_kernels_under_the_cuda_simulator(stand_in, pulse, attenuation):
    stand_in.simulated = True
    probe = simfw.linear_array(elements=4, pitch=3e-4, width=2.7e-4, height=1e-3)
    sequence = simfw.plane_waves(probe, [0, 0.1]) if attenuation else simfw.synthetic_aperture(probe)
    medium = simfw.Medium(attenuation_db_per_m=attenuation, baffle="soft" if attenuation else "rigid")
    scan = simfw.linear_scan([0, 3e-4], np.linspace(12.3e-3, 12.6e-3, 12))
    cpu, card = (simfw.simulate(probe, pulse, sequence, cloud(3), medium=medium, device=on) for on in ("cpu", "cuda"))
    assert error_db(card, cpu) < -80
    for method in ("das", "slsc"):
        images = [simfw.beamform(cpu, scan, window="hann", method=method, device=on) for on in ("cuda", "cpu")]
        assert error_db(*images) < -70
    kernels = {"_integrate", "_add_short_traces", "_delay_and_sum", "_window_energies", "_short_lag_sum"}
    assert {kernel.__name__ for kernel, _ in stand_in.launches} == kernels


def test_a_whole_realization(cuda, speckle_data):
    def images_on(device):
        data = simfw.to_device(speckle_data, device)
        noise = simfw.channel_noise(data, (2e6, 8e6), seed=1, covariance=np.eye(48) + 0.2)
        focused = [simfw.focus(channels, SCAN, window="tukey50") for channels in (data, noise)]
        assert {device_of(part.data).name for part in (noise, *focused, focused[0].weight)} == {device}
        where = simfw.Disc(x=0, z=13e-3, radius=0.9e-3).mask(focused[0])
        return simfw.sweep_snr(*focused, METHODS, snr_db=[-6, 6], where=where)

    for card, cpu in zip(images_on(cuda), images_on("cpu"), strict=True):
        assert error_db(card, cpu) < (-45 if "dmas" in cpu.method.item() else -60), cpu.method.item()


def test_only_the_images_leave_the_card(stand_in, speckle_data):
    seven = {name: name for name in list(METHODS)[:7]}
    images = simfw.envelopes(simfw.to_device(speckle_data, "auto"), SCAN, seven)
    assert images.nbytes <= stand_in.fetched_bytes < 1.5 * images.nbytes


@pytest.mark.parametrize("form", ["iq", "integers"])
def test_frames_of_focused_lines(cuda, probe, pulse, form):
    sequence = simfw.focused_lines(probe, focus=12e-3, elements=16)
    data = simfw.simulate(probe, pulse, sequence, cloud(20).moving([0, 0, 1], [0, 1e-4]), device=cuda)
    data = simfw.demodulate(data, decimation=2) if form == "iq" else (data / abs(data).max() * 3e4).astype(np.int16)
    assert error_db(simfw.beamform(data, SCAN, device=cuda), simfw.beamform(data, SCAN)) < -70


@pytest.mark.parametrize(
    "sequence", [simfw.synthetic_aperture, lambda probe: simfw.focused_lines(probe, focus=12e-3, elements=16)]
)
def test_work_is_cut_to_the_free_memory(stand_in, probe, pulse, sequence):
    def image(free_bytes):
        stand_in.free_bytes, stand_in.launches = free_bytes, []
        data = simfw.simulate(probe, pulse, sequence(probe), cloud(2000), device="cuda")
        scan = simfw.linear_scan(np.linspace(-2e-3, 2e-3, 30), np.linspace(12e-3, 14e-3, 81))
        return simfw.beamform(data, scan, method=simfw.CF(weight_das=True), device="cuda"), len(stand_in.launches)

    (roomy, few), (cramped, many) = image(1e10), image(2e7)
    assert many > 2 * few
    assert error_db(cramped, roomy) < -80
    with pytest.raises(simfw.InputError, match="GB on the GPU"):
        image(1e5)


def test_no_card_is_an_error_and_never_a_fallback(stand_in, speckle_data, monkeypatch):
    monkeypatch.setenv("CUPY_TF32", "1")
    with pytest.raises(simfw.InputError, match="CUPY_TF32"):
        simfw.beamform(speckle_data, SCAN, device="cuda")
    stand_in.count = 0
    with pytest.raises(simfw.InputError, match="device: cuda needs an NVIDIA GPU"):
        simfw.beamform(speckle_data, SCAN, device="cuda")
    assert device_of(simfw.to_device(speckle_data, "auto").data) != CARD
    with pytest.raises(simfw.InputError, match="'gpu' is none of"):
        simfw.beamform(speckle_data, SCAN, device="gpu")


@pytest.mark.slow
def test_both_devices_share_a_store(cuda, tmp_path):
    def run(name, *arguments):
        small = ["probe.elements=48", "phantom.density=2e9", "scan.x.points=12", "executor.workers=1"]
        command = [sys.executable, "-m", "simfw", "experiment=aperture_gain", *small, *arguments]
        done = subprocess.run([*command, f"hydra.run.dir={name}"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout, xr.open_zarr(tmp_path / name / "results.zarr").speckle_gain

    _, cpu = run("cpu", "realizations=1")
    said, card = run("card", "realizations=2", "device=cuda")
    assert "1 to simulate, 1 in" in said
    np.testing.assert_allclose(card[..., :1], cpu, rtol=2e-3)


COMPILE = """
import importlib, json, sys
from types import SimpleNamespace
from numba import cuda, types
from numba.cuda import dispatcher
dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
for module, name, arguments in json.load(sys.stdin):
    kinds = [getattr(types, kind.replace("bool", "boolean")) for kind, _, _ in arguments]
    signature = [types.Array(kind, ndim, layout) if ndim else kind for kind, (_, ndim, layout) in zip(kinds, arguments)]
    source = getattr(importlib.import_module(module), name).py_func
    ptx, _ = cuda.compile_ptx(source, tuple(signature), cc=(9, 0))
    print(name, ".entry" in ptx)
"""


@pytest.mark.slow
def test_the_kernels_compile_for_an_h100(stand_in, probe, pulse, monkeypatch):
    """With NVIDIA's compiler, which needs no card, and the argument types that a run gave them."""
    if not list(importlib.metadata.distributions(name="numba-cuda")):
        pytest.skip("it needs numba-cuda[cu13]")
    for sequence in (simfw.synthetic_aperture, simfw.plane_waves):
        data = simfw.simulate(probe, pulse, sequence(probe), cloud(3), device="cuda")
        simfw.beamform(data, SCAN, method="slsc", device="cuda")

    def described(kind):
        return str(getattr(kind, "dtype", kind)), getattr(kind, "ndim", 0), getattr(kind, "layout", "")

    calls = sorted({(f.__module__, f.__name__, tuple(map(described, kinds))) for f, kinds in stand_in.launches})
    monkeypatch.delenv("NUMBA_ENABLE_CUDASIM")
    done = subprocess.run([sys.executable, "-c", COMPILE], input=json.dumps(calls), capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"{name} True" for _, name, _ in calls], done.stderr
    assert len({name for _, name, _ in calls}) == 5
