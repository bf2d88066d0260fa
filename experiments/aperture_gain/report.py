"""Fig. 10, with its table."""

from functools import partial

import xarray as xr
from matplotlib.figure import Figure

from simfw import theory
from simfw.report.page import Plot, Section
from simfw.report.plots import BLUE, PAGE, RED, panels, spread
from simfw.report.table import Table
from simfw.runs.folder import RunFolder

from .settings import Settings


def expected(results: xr.Dataset, transmit_elements: int) -> xr.Dataset:
    values = {
        "noise_gain": theory.noise_gain(results.receive_elements),
        "speckle_gain": theory.speckle_gain(results.receive_elements, transmit_elements),
        "speckle_coherence": theory.speckle_coherence(results.lag, transmit_elements),
    }
    return xr.Dataset({name: results[name].isel(realization=0, drop=True).copy(data=v) for name, v in values.items()})


def gains(results: xr.Dataset, closed_forms: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, 3, PAGE, 2.3)
    layout = [
        ("noise_gain", "(a) Noise", "Receive elements $M_R$", r"$\mu_N/\nu_N$", "Eq. (39)"),
        ("speckle_gain", "(b) Speckle", "Receive elements $M_R$", r"$\mu_S/\nu_S$", "Eq. (49)"),
        ("speckle_coherence", "(c) Coherence of speckle", "Lag (elements)", "Correlation $R$", "Eq. (43)"),
    ]
    for axes, (name, title, across, up, equation) in zip(row, layout, strict=True):
        mean, deviation = results[name].mean("realization"), spread(results[name])
        along = mean[mean.dims[0]]
        axes.fill_between(along, mean - deviation, mean + deviation, color=BLUE, alpha=0.25, linewidth=0)
        axes.plot(along, mean, color=BLUE, label="Simulation")
        axes.plot(along, closed_forms[name], "--", color=RED, label=equation)
        axes.set(title=title, xlabel=across, ylabel=up)
        axes.grid(True)
        axes.legend()
    return figure


def publish(settings: Settings, results: xr.Dataset, folder: RunFolder) -> None:
    m_t, elements = settings.transmit_elements, len(settings.probe)
    ours, closed_forms = results.mean("realization"), expected(results, m_t)
    gaps = abs(ours[["noise_gain", "speckle_gain"]] / closed_forms - 1)
    table = Table(
        "aperture_gain",
        "Means over the realizations, beside the closed forms",
        ["M_R", "μ_N/ν_N", "Eq. (39)", "μ_S/ν_S", "Eq. (49)"],
        [
            [str(m), *(f"{source[name].loc[m]:.1f}" for name in gaps for source in (ours, closed_forms))]
            for m in sorted({m for m in (1, 2, 4, 8, 16, 48, 64, 96) if m < elements} | {m_t, elements})
        ],
    )
    text = (
        f"Noise is at most {gaps.noise_gain.max():.1%} from eq. (39). Up to M_R = {m_t}, speckle is at most "
        f"{gaps.speckle_gain.loc[:m_t].max():.1%} from eq. (49); over all M_R, {gaps.speckle_gain.max():.1%}. "
        "The paper too finds that eq. (49) overestimates above M_R = 40, since it leaves out the elements' directivity."
    )
    plot = Plot(
        "fig10", "Fig. 10. Mean ± standard deviation over the realizations.", partial(gains, results, closed_forms)
    )
    introduction = (
        "Fig. 10 of Rodriguez-Molares et al., IEEE TUFFC, 2020: the power μ of the sum of M_R receivers over "
        f"the power ν of one (for speckle, the nearest), with M_T = {m_t}. "
        f"Seed {settings.seed}; {settings.realizations} realizations. "
        "The authors' script was not available, so the phantom, the region and the reading of ν are reconstructions."
    )
    folder.publish("Aperture gain", introduction, [Section("Against the theory", text, [table], [plot])], table)
