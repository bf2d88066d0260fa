"""Against outputs of Field II itself, with no fitted gain or delay."""

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter1d

from simfw import fieldii as f
from simfw.acoustics.reference import error_db

CASES = [
    "02a_hp_focused", "02b_hhp_focused", "03a_sa_flat", "03b_sa_elevfocus", "04a_planewave_200",
    "04b_focused_apod_200", "05a_convex", "05b_convex_elevfocus", "06_matrix", "07a_attenuation_off",
    "07b_attenuation_on", "07c_attenuation_one_tx", "08_soft_baffle", "09_dynamic_focus",
]  # fmt: skip
# Field II attenuates all paths of an aperture alike, and simfw each by its own length.
SHORTCUT_DB = {"07b_attenuation_on": -18, "07c_attenuation_one_tx": -30}


def load(reference_data, name):
    with np.load(reference_data / "fieldii" / f"{name}.npz") as file:
        return {key: value[()] for key, value in file.items()}


def aperture(case, way):
    row, rest = (case["n_x"], case["width"], case["height"], case["kerf_x"]), (1, 1, [0, 0, 1])
    make = {
        "linear": lambda: f.xdc_linear_array(*row, *rest),
        "focused": lambda: f.xdc_focused_array(*row, case["r_focus"], *rest),
        "convex": lambda: f.xdc_convex_array(*row, case["r_convex"], *rest),
        "convex_focused": lambda: f.xdc_convex_focused_array(*row, case["r_convex"], case["r_focus"], *rest),
        "concave": lambda: f.xdc_concave(case["radius"], case["r_focus"], 1e-3),
        "matrix": lambda: f.xdc_2d_array(
            case["n_x"], case["n_y"], *row[1:], case["kerf_y"], np.ones((case["n_x"], case["n_y"])), *rest
        ),
    }
    th = make[case["probe_type"]]()
    f.xdc_focus_times(th, 0, case[f"{way}_delays"])
    f.xdc_apodization(th, 0, case[f"{way}_apod"])
    f.xdc_baffle(th, case["soft_baffle"])
    return th


def error_on_its_clock(traces, start_time, rate, case):
    truth = case["traces"].astype(float).reshape(len(case["traces"]), -1)
    step, offset = round(rate / case["fs"]), round((start_time - case["t0"]) * rate)
    ours = np.pad(traces, ((10_000 * step + offset, 10_000 * step), (0, 0)))[::step]
    return error_db(ours, np.pad(truth, ((10_000, len(ours) - len(truth) - 10_000), (0, 0))))


@pytest.mark.parametrize(("tolerance_db", "limit_db"), [(-50, -50), (-70, -62)])
@pytest.mark.parametrize("name", CASES)
def test_case(reference_data, name, tolerance_db, limit_db):
    case = load(reference_data, name)
    for option in ("c", "use_att", "att", "freq_att", "att_f0", "tau_m"):
        f.set_field(option, case[option])
    f.set_field("tolerance_db", tolerance_db)
    tx, rx, step = aperture(case, "tx"), aperture(case, "rx"), round(case["sim_fs"] / 100e6)
    f.xdc_excitation(tx, case["excitation"][::step])
    for th in (tx, rx):
        f.xdc_impulse(th, case["impulse_response"][::step])
    if case["dynamic_rx_focus"]:
        f.xdc_center_focus(rx, case["center_focus"])
        f.xdc_dynamic_focus(rx, case["dynamic_start_time"], case["dynamic_dir_zx"], case["dynamic_dir_zy"])
    scene = (tx, rx, case["points"], case.get("amplitudes"))
    arguments = {"calc_hp": (tx, case["points"]), "calc_hhp": scene[:3], "calc_scat_all": (*scene, 1)}
    error = error_on_its_clock(*getattr(f, case["function"])(*arguments.get(case["function"], scene)), 100e6, case)
    print(f"{name} at {tolerance_db} dB: {error:.1f} dB")
    assert error < SHORTCUT_DB.get(name, limit_db)


@pytest.mark.parametrize("name", ["01a_h_rectangle", "01b_h_concave"])
def test_impulse_response(reference_data, name):
    case = load(reference_data, name)
    f.set_sampling(1e9)
    h, start_time = f.calc_h(aperture(case, "tx"), case["points"])
    smooth = gaussian_filter1d(np.pad(h, ((200, 200), (0, 0))), case["lowpass_sigma"] * 1e9, axis=0, truncate=6)
    error = error_on_its_clock(smooth, start_time - 200e-9, 1e9, case)
    print(f"{name}: {error:.1f} dB")
    assert error < -50


@pytest.mark.parametrize("name", ["02a_hp_focused", "05a_convex", "05b_convex_elevfocus", "06_matrix"])
def test_reported_centres(reference_data, name):
    case = load(reference_data, name)
    centers = f.xdc_get(aperture(case, "tx"), "rect")[23:].T
    np.testing.assert_allclose(centers, case["element_centers_reported_by_field_ii"], atol=1e-9)


def test_jensens_cyst_line(reference_data):
    phantom, line = (loadmat(reference_data / "fieldii-cyst" / name) for name in ("pht_data.mat", "rf_ln26.mat"))
    drive = np.sin(2 * np.pi * 3.5e6 * np.arange(0, 2 / 3.5e6, 1e-8))
    tx, rx = (f.xdc_linear_array(192, 1540 / 3.5e6, 5e-3, 5e-5, 1, 10, [0, 0, 70e-3]) for _ in range(2))
    f.xdc_excitation(tx, drive)
    for th in (tx, rx):
        f.xdc_impulse(th, drive * np.hanning(len(drive) + 2)[1:-1])
        f.xdc_apodization(th, 0, np.pad(np.hanning(66)[1:-1], 64))
    depths = np.arange(30, 200, 20) / 1000
    f.xdc_focus(tx, 0, [0, 0, 60e-3])
    f.xdc_focus(rx, (depths - 10e-3) / 1540, np.outer(depths, [0, 0, 1]))
    ours, start_time = f.calc_scat(tx, rx, phantom["phantom_positions"], phantom["phantom_amplitudes"])
    theirs, skip = line["rf_data"][:, 0], round((line["tstart"].item() - start_time) * 1e8)
    ours = np.pad(ours[:, 0], 5000)[5000 + skip :][: len(theirs)]
    print(f"Jensen's line: correlation {np.corrcoef(ours, theirs)[0, 1]:.5f}, {error_db(ours, theirs):.1f} dB")
    assert np.corrcoef(ours, theirs)[0, 1] > 0.995
    assert np.linalg.norm(ours) / np.linalg.norm(theirs) == pytest.approx(1, abs=0.03)
