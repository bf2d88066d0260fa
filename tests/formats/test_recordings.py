"""Bare arrays as channel data, band-pass sampling, and two real recordings."""

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import simfw
from simfw.acoustics.reference import error_db

PROBE = simfw.linear_array(elements=5, pitch=3e-4, width=2.7e-4, height=3e-3)
WAVES, AXES = simfw.plane_waves(PROBE, [0, 0.1, 0.2]), ["frame", "transmit", "receive", "time"]
RATES = {"sampling_frequency": 20e6, "center_frequency": 5e6}
SAMPLES = np.random.default_rng(0).integers(-999, 999, (2, 3, 5, 40)).astype(np.int16)


def save_v73(path, name, values):
    """As MATLAB does: axes reversed, a struct as a group, a cell as references, complex as a record."""
    if np.iscomplexobj(values):
        values = np.rec.fromarrays([values.real, values.imag], names="real,imag")
    with h5py.File(path, "w", userblock_size=512) as file:
        file["#refs#/a"] = values.T
        file.create_dataset(name.replace(".", "/"), (1, 1), h5py.ref_dtype)[0, 0] = file["#refs#/a"].ref


def cell(values):
    holder = np.empty(1, object)
    holder[0] = values
    return holder


WRITERS = {
    "a.npy": (None, np.save),
    "a.npz": ("rf", lambda path, values: np.savez(path, other=1, rf=values)),
    "v5.mat": ("scan.rf", lambda path, values: savemat(path, {"fs": 1, "scan": {"rf": cell(values), "c": 2}})),
    "only.mat": (None, lambda path, values: savemat(path, {"RF": values}, do_compression=True)),
    "v73.mat": ("scan.rf", lambda path, values: save_v73(path, "scan.rf", values)),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("iq", [False, True])
def test_every_file(tmp_path, name, iq):
    (variable, write), samples = WRITERS[name], SAMPLES * (1 + 2j if iq else 1)
    write(tmp_path / name, samples.transpose(3, 2, 0, 1))
    layout = {"axes": ["time", "receive", "frame", "transmit"], "modulation_frequency": 5e6 if iq else None, **RATES}
    data = simfw.read_recording(tmp_path / name, WAVES, variable=variable, start_time=1e-5, **layout)
    np.testing.assert_array_equal(data, samples)
    np.testing.assert_allclose(data.time[[0, 20]], [1e-5, 1.1e-5])
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-400])
    with pytest.raises(simfw.InputError, match="truncated"):
        simfw.read_recording(tmp_path / name, WAVES, variable=variable, **layout)


@given(st.permutations(range(4)), st.permutations(range(4)))
def test_axes_are_read_right_or_refused(stored, named):
    """Only time and frame have no size that the acquisition fixes."""
    axes = [AXES[k] for k in named]
    if stored == named:
        np.testing.assert_array_equal(
            simfw.read_recording(SAMPLES.transpose(stored), WAVES, axes=axes, **RATES), SAMPLES
        )
    elif [stored.index(k) for k in (1, 2)] != [named.index(k) for k in (1, 2)]:
        with pytest.raises(simfw.InputError, match="swapped"):
            simfw.read_recording(SAMPLES.transpose(stored), WAVES, axes=axes, **RATES)


def test_half_a_matrix_is_filled_by_reciprocity(tmp_path):
    full = np.random.default_rng(0).normal(size=(5, 5, 30)).astype(np.float32)
    full += full.swapaxes(0, 1)
    tx, rx = np.triu_indices(5)
    savemat(tmp_path / "a.mat", {"traces": full[tx, rx].T, "tx": tx + 1.0, "rx": rx + 1.0})

    def read(**pairs):
        layout = {"variable": "traces", "axes": ["time", "pair"], "pairs": {"transmit": "tx", "receive": "rx"} | pairs}
        return simfw.read_recording(tmp_path / "a.mat", simfw.synthetic_aperture(PROBE), **layout, **RATES)

    np.testing.assert_array_equal(read(), full)
    with pytest.raises(simfw.InputError, match="tx runs from 1 to 5"):
        read(first=0)
    with pytest.raises(simfw.InputError, match="no 'RX', only traces, tx, rx"):
        read(receive="RX")


@pytest.mark.parametrize("step", [3, 4, 9, 15, 21])
def test_band_pass_sampling_and_an_offset_change_nothing(probe, step):
    """From 12 f₀ down to 4, 3, 4/3, 4/5 and 4/7 f₀: the first to the fourth Nyquist zone."""
    pulse, wire = simfw.gaussian_pulse(frequency=5e6, bandwidth=0.1), simfw.Scatterers([1e-3, 0, 25e-3], [1])
    sequence = simfw.plane_waves(probe)
    dense = simfw.simulate(probe, pulse, sequence, wire, sampling_frequency=60e6)
    padded = np.pad(dense.values, [(0, 0), (0, 0), (900, 900)]) + 0.3 * float(abs(dense).max())
    rates = {"sampling_frequency": 60e6 / step, "center_frequency": 5e6, "start_time": dense.time[0].item() - 15e-6}
    sparse = simfw.read_recording(padded[..., ::step], sequence, axes=AXES[1:], **rates)
    scan = simfw.linear_scan(np.linspace(0, 2e-3, 11), np.linspace(23e-3, 27e-3, 80))
    truth = simfw.beamform(dense, scan)
    assert error_db(simfw.beamform(sparse, scan), truth) < -40
    assert error_db(simfw.beamform(simfw.demodulate(sparse), scan), truth) < -40
    assert error_db(simfw.beamform(simfw.band_pass(sparse, (4e6, 6e6)), scan), truth) < -40
    compressed = (simfw.beamform(simfw.matched_filter(data, pulse), scan) for data in (sparse, dense))
    assert error_db(*compressed) < -35


def test_band_pass_removes_a_tone():
    time = np.arange(2000) / 40e6
    wanted, tone = np.cos(2 * np.pi * 5.5e6 * time), np.cos(2 * np.pi * 9e6 * time)
    samples = np.broadcast_to(wanted + tone, (3, 5, 2000))
    data = simfw.read_recording(samples, WAVES, axes=AXES[1:], sampling_frequency=40e6, center_frequency=5e6)
    assert error_db(simfw.band_pass(data, (3e6, 7e6))[0, 0, 400:-400].values, wanted[400:-400]) < -60
    iq = simfw.band_pass(simfw.demodulate(data), (3e6, 7e6))[0, 0, 400:-400].values
    assert error_db(iq, np.exp(2j * np.pi * 0.5e6 * time[400:-400])) < -40


def test_a_rate_that_folds_the_band_is_refused():
    data = simfw.read_recording(SAMPLES, WAVES, axes=AXES, sampling_frequency=10e6, center_frequency=5e6)
    with pytest.raises(simfw.InputError, match="folds onto itself"):
        simfw.beamform(data, simfw.linear_scan([0], [1e-3]))


def test_the_rotating_disc(reference_data):
    probe = simfw.linear_array(elements=128, pitch=298e-6, width=262e-6, height=7e-3)
    data = simfw.read_recording(
        reference_data / "measured" / "PWI_disk.mat", simfw.plane_waves(probe), variable="RF",
        axes=["time", "receive", "frame"], sampling_frequency=20e6 / 3, center_frequency=5e6, start_time=9.95e-6,
        sound_speed=1480,
    )  # fmt: skip
    images = abs(
        simfw.beamform(data, simfw.linear_scan(np.linspace(-14e-3, 14e-3, 141), np.linspace(1e-2, 35e-3, 126)))
    )
    level_db = 10 * np.log10((images**2).mean("frame"))
    disc = level_db > level_db.quantile([0.2, 0.8]).mean()
    np.testing.assert_allclose([disc.x.where(disc).mean(), disc.z.where(disc).mean()], [-1e-3, 22.5e-3], atol=5e-4)
    assert 2 * np.sqrt(float(disc.sum()) * 2e-4**2 / np.pi) == pytest.approx(20e-3, abs=1.5e-3)
    inside = simfw.Disc(x=-1e-3, z=22.5e-3, radius=7e-3).values(images)
    assert inside.mean() / inside.std() == pytest.approx(1.91, abs=0.12)


def test_the_notch_in_aluminium(reference_data):
    probe = simfw.linear_array(elements=64, pitch=3e-4, width=2e-4, height=15e-3)
    data = simfw.read_recording(
        reference_data / "measured" / "contact_notch_aluminium.mat", simfw.synthetic_aperture(probe),
        variable="exp_data.time_data", pairs={"transmit": "exp_data.tx", "receive": "exp_data.rx"},
        axes=["time", "pair"], sampling_frequency=25e6, center_frequency=5e6, sound_speed=6300,
    )  # fmt: skip
    scan = simfw.linear_scan(np.linspace(-10e-3, 10e-3, 101), np.linspace(10e-3, 45e-3, 351))
    image = abs(simfw.beamform(data, scan, f_number=0))
    assert float(image.mean("x").idxmax()) == pytest.approx(40.6e-3, abs=2e-4)
    defect = (above := image.sel(z=slice(0, 30e-3))).isel(above.argmax(...))
    np.testing.assert_allclose([defect.x, defect.z], [6.5e-3, 19.5e-3], atol=5e-4)
