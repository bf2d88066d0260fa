"""Against converged outputs of Field II, with no fitted gain or delay."""

import numpy as np
import pytest

import simfw
from simfw.acoustics.reference import error_db


@pytest.mark.parametrize(("tolerance_db", "limit_db"), [(-50, -50), (-70, -65)])
@pytest.mark.parametrize("name", ["03a_sa_flat", "03b_sa_elevfocus"])
def test_synthetic_aperture(reference_data, name, tolerance_db, limit_db):
    case = np.load(reference_data / "fieldii" / f"{name}.npz")
    probe = simfw.linear_array(
        elements=int(case["n_x"]),
        pitch=float(case["width"] + case["kerf_x"]),
        width=float(case["width"]),
        height=float(case["height"]),
        elevation_focus=float(case["r_focus"]) or None,
    )
    response, drive = (
        simfw.Sampled(samples=case[key], sampling_frequency=float(case["sim_fs"]))
        for key in ("impulse_response", "excitation")
    )
    pulse, rate = simfw.Pulse(impulse_response=response, drive=drive), float(case["fs"])
    scatterers = simfw.Scatterers(case["points"] + [0, 0, probe.sag], case["amplitudes"])
    sequence = simfw.synthetic_aperture(probe)
    data = simfw.simulate(probe, pulse, sequence, scatterers, tolerance_db=tolerance_db, sampling_frequency=rate)

    # Field II's clock starts with the waveforms, ours at the pulse's peak.
    times = case["t0"] + np.arange(len(case["traces"])) / rate - pulse.lag
    ours = data.values @ np.sinc((times - data.time.values[:, None]) * rate) / 1e24
    error = error_db(ours.transpose(2, 0, 1), case["traces"].astype(float))
    print(f"{name} at {tolerance_db} dB: {error:.1f} dB")
    assert error < limit_db
