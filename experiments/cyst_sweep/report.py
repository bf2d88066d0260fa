"""The tables, and the page that sets our numbers beside the theory and the paper's."""

from functools import partial

import numpy as np
import xarray as xr

import simfw
from simfw.report.labels import METRICS, name_of
from simfw.report.page import Plot, Section
from simfw.report.plots import spread
from simfw.report.table import Table, number
from simfw.runs.folder import RunFolder

from . import figures
from .expected import EQUATIONS, PAPER, das_theory
from .settings import Settings


def theory_table(results: xr.Dataset) -> Table:
    ours, expected = (
        results[list(METRICS)].sel({"method": "das"}).mean("realization"),
        das_theory(results, results.snr_db),
    )
    columns = ["SNR₁ (dB)", *(column for metric, label in METRICS.items() for column in (label, EQUATIONS[metric]))]
    rows = [
        [
            f"{level:g}",
            *(f"{source[metric].sel(snr_db=level):.3f}" for metric in METRICS for source in (ours, expected)),
        ]
        for level in results.snr_db.values
    ]
    return Table("das_theory", "DAS, as means over the realizations, beside the closed forms", columns, rows)


def gcnr_table(results: xr.Dataset) -> Table:
    mean, deviation = results.gcnr.mean("realization"), spread(results.gcnr)
    methods = results["method"].values
    rows = [
        [
            f"{level:g}",
            *(_plus_minus(f"{mean.loc[method, level]:.3f}", float(deviation.loc[method, level])) for method in methods),
        ]
        for level in results.snr_db.values
    ]
    return Table("table1", "Table I. gCNR, mean ± standard deviation", ["SNR₁ (dB)", *map(name_of, methods)], rows)


def paper_table(results: xr.Dataset) -> Table:
    """As in the paper, the deviation of a difference is that of two independent terms."""
    mean, deviation = results.gcnr.mean("realization"), spread(results.gcnr)
    rows = []
    for method in results["method"].values:
        difference, paper = mean.loc[method] - mean.loc["das"], PAPER.get(method)
        if paper is not None and paper.snr_db not in results.snr_db:
            paper = None
        level = paper.snr_db if paper else float(results.snr_db[-1])
        both = float(np.hypot(deviation.loc[method, level], deviation.loc["das", level]))
        rows.append(
            [
                name_of(method),
                f"{level:g}",
                f"{results.cnr.loc[method, level].mean():.2f}",
                f"{mean.loc[method, level]:.3f}",
                "" if method == "das" else _plus_minus(_signed(float(difference.loc[level]), 3), both),
                f"{_signed(paper.mean, 2)} ± {paper.deviation:.2f}" if paper else "",
            ]
        )
    columns = ["Method", "SNR₁ (dB)", "CNR", "gCNR", "gCNR − DAS", "The paper's"]
    return Table(
        "paper_differences",
        "Each method against DAS, at the level that the paper quotes, or the highest",
        columns,
        rows,
    )


def paired_table(results: xr.Dataset) -> Table:
    differences = simfw.paired_difference(results.gcnr, "das")
    rows = [
        [
            name_of(method),
            f"{level:g}",
            *(number(differences[key].loc[method, level], 4) for key in ("mean", "low", "high")),
        ]
        for method in results["method"].values[1:]
        for level in results.snr_db.values
    ]
    title = "gCNR less that of DAS, with 95 % intervals"
    return Table("paired_differences", title, ["Method", "SNR₁ (dB)", "Mean", "From", "To"], rows)


def _signed(value: float, digits: int) -> str:
    """With a true minus and no plus, since a spreadsheet takes "+0.07 ± 0.02" for a formula."""
    return f"{value:z.{digits}f}".replace("-", "−")


def _plus_minus(value: str, deviation: float) -> str:
    return value if np.isnan(deviation) else f"{value} ± {deviation:.3f}"


def publish(settings: Settings, results: xr.Dataset, folder: RunFolder) -> None:
    top = f"{settings.snr_db[-1]:g} dB"
    gaps = abs(
        results[list(METRICS)].sel({"method": "das"}).mean("realization") - das_theory(results, results.snr_db)
    ).max()
    summary = paper_table(results)
    paired_table(results).write_csv(folder.path)
    sections = [
        Section(
            "The methods compared",
            "C and CNR reward any change of dynamic range; gCNR changes only if the pixels become easier to tell "
            "apart. The paper's differences hold for the default settings. The noise band was calibrated on "
            "them: the gains of DMAS and SLSC depend on it, and those of CF, PCF and GCF hardly do.",
            [summary, gcnr_table(results)],
            [
                Plot(
                    "fig7",
                    f"Fig. 7. Each method at {top}, and its metrics.",
                    partial(figures.methods_compared, results),
                )
            ],
        ),
        Section(
            "Which differences are real",
            "All methods see the same speckle and noise, so the difference is taken within each realization. "
            "That makes its interval far narrower than the deviations above suggest. "
            "Read it with the methods' resolution, which experiment=scorecard gives.",
            plots=[
                Plot(
                    "paired_differences",
                    "Means with 95 % intervals; paired_differences.csv has the numbers.",
                    partial(figures.differences_from_das, results),
                )
            ],
        ),
        Section(
            "DAS against the theory",
            f"The closed forms take M = {results.active_elements:.3g}, and assume a synthetic aperture, a rectangular "
            f"window and independent noise. The means are at most {gaps.contrast_db:.2f} dB from eq. (25), "
            f"{gaps.cnr:.3f} from eq. (26) and {gaps.gcnr:.3f} from eq. (35).",
            [theory_table(results)],
            [Plot("fig6", "Fig. 6. DAS, mean ± standard deviation.", partial(figures.das_against_theory, results))],
        ),
        Section(
            "Why CNR misleads",
            "An S-curve adds no information to an image, and yet it raises the CNR. In the paper's frame it goes "
            "from 0.89 to 2.29.",
            plots=[
                Plot(
                    "fig1",
                    f"Fig. 1. One frame at {top}, before and after.",
                    partial(figures.s_curve_effect, settings, results),
                ),
                Plot(
                    "fig2", "Fig. 2. The errors at the optimal threshold add up to the overlap.", figures.overlap_sketch
                ),
            ],
        ),
        Section(
            "The data",
            "Pictures show the first realization over 60 dB, white at the 99th percentile.",
            plots=[
                Plot("fig3", "Fig. 3. DAS at each level.", partial(figures.das_at_each_level, results)),
                Plot(
                    "fig4",
                    "Fig. 4. The regions inside (I) and outside (O).",
                    partial(figures.regions, settings, results),
                ),
                Plot(
                    "fig5",
                    "Fig. 5. The envelope in both regions.",
                    partial(figures.envelope_densities, settings, results),
                ),
            ],
        ),
    ]
    introduction = (
        "The in silico study of Rodriguez-Molares et al., “The Generalized Contrast-to-Noise Ratio: A Formal "
        "Definition for Lesion Detectability”, IEEE TUFFC, 2020, whose figure and equation numbers are used here. "
        f"Seed {settings.seed}; {settings.realizations} realizations, each at {len(settings.snr_db)} levels of SNR₁, "
        "the SNR of one receive channel after transmit focusing, in region O. The authors' generator was not "
        "available, so the phantom, the drive, the noise band and that reading of SNR₁ are reconstructions."
    )
    folder.publish("Lesion detectability: the cyst sweep", introduction, sections, summary)
