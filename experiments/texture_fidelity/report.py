"""Each measure beside the yardstick's and the theory's."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import simfw
from simfw.report.page import Plot, Section
from simfw.report.plots import BLUE, GREY, PAGE, RED, panels, show_grey, spread
from simfw.report.table import Table
from simfw.runs.folder import RunFolder
from simfw.texture.grey import Grey, eight_bit

from .experiment import NEAR_COPY, Outcome
from .settings import YARDSTICK, Settings


class Measure(NamedTuple):
    title: str
    theory: float = math.nan
    factor: float = 1.0
    form: str = ".3f"


def described(settings: Settings) -> dict[str, Measure]:
    return {
        "rayleigh_distance": Measure("KS from Rayleigh", 0),
        "envelope_snr": Measure("Envelope SNR", math.sqrt(math.pi / (4 - math.pi)), form=".2f"),
        "level_db": Measure("Level (dB)", 0, form=".2f"),
        "axial_size": Measure("Axial size (mm)", factor=1e3),
        "lateral_size": Measure("Lateral size (mm)", factor=1e3),
        "contrast_db": Measure("Contrast (dB)", settings.contrast_db, form=".2f"),
        "gcnr": Measure("gCNR", float(simfw.theory.gcnr(10 ** (settings.contrast_db / 10)))),
        "verbatim_share": Measure("Verbatim (%)", 0, 100, ".1f"),
        "near_copy_share": Measure("Near copies (%)", factor=100, form=".1f"),
        "nearest_window_error": Measure("Nearest window (SD)", form=".2f"),
    }


def titles(results: xr.Dataset) -> list[str]:
    return [name.title() if name == YARDSTICK else name.upper() for name in results["method"].values]


def examples(settings: Settings, names: list[str], source: Grey, outcomes: list[Outcome]) -> Figure:
    layout, size, rows = settings.layout, settings.exemplar_size, len(names) // 2 + 1
    figure, grid = panels(rows, 2, PAGE, rows * (0.25 + PAGE / 2 * source.shape[0] / source.shape[1]))
    pictures = [source, *(outcome.with_lesion for outcome in outcomes)]
    for axes, title, picture in zip(grid.flat, ["Source and exemplars", *names], pictures, strict=False):
        show_grey(axes, eight_bit(picture, source), title)
    for column in (settings.output_size // 2, layout.lesion_column):
        corner = column - size // 2 - 0.5, len(source) // 2 - size // 2 - 0.5
        grid[0, 0].add_artist(Rectangle(corner, size, size, fill=False, color="red", linewidth=0.8))
    for axes in grid.flat[len(pictures) :]:
        axes.set_visible(False)
    return figure


def distributions(settings: Settings, names: list[str], outcomes: list[list[Outcome]]) -> Figure:
    figure, grid = panels(1, len(names), PAGE, 1.8, sharey=True)
    edges = np.linspace(0, 3, 301)
    for k, (axes, name) in enumerate(zip(grid.flat, names, strict=True)):
        pooled = np.ravel([settings.envelope(by_method[k].uniform) for by_method in outcomes])
        # Cumulative, since 8-bit levels fall unevenly into a histogram's bins.
        excess = np.searchsorted(np.sort(pooled), edges) / len(pooled) - (1 - np.exp(-(edges**2)))
        axes.axhline(0, color=RED, linewidth=0.8)
        axes.plot(edges, excess, color=BLUE, linewidth=0.7)
        axes.set(title=name, xlabel="Envelope")
    grid[0, 0].set_ylabel("CDF − Rayleigh's")
    return figure


def overview(results: xr.Dataset, measures: dict[str, Measure]) -> Figure:
    names = titles(results)
    figure, grid = panels(2, 5, PAGE, 2 * (0.6 + 0.2 * len(names)), sharey=True)
    for axes, (name, measure) in zip(grid.flat, measures.items(), strict=True):
        values = results[name] * measure.factor
        mean, deviation = values.mean("realization").values, np.nan_to_num(spread(values).values)
        axes.axvspan(mean[0] - deviation[0], mean[0] + deviation[0], color=GREY, alpha=0.25, linewidth=0)
        if not math.isnan(measure.theory):
            axes.axvline(measure.theory, color=RED, linewidth=0.8)
        axes.errorbar(mean, names, xerr=deviation, fmt="o", color=BLUE, elinewidth=0.8, capsize=1.5)
        axes.set(title=measure.title, ylim=(len(names) - 0.5, -0.5))
        axes.locator_params("x", nbins=3)
    return figure


def tabulate(results: xr.Dataset, measures: dict[str, Measure]) -> tuple[Table, Table]:
    """The means, and their standard deviations."""

    def rows(values: xr.Dataset) -> list[list[str]]:
        return [
            [
                measure.title,
                *("" if math.isnan(x) else format(x * measure.factor, measure.form) for x in values[name].values),
            ]
            for name, measure in measures.items()
        ]

    theories = ["" if math.isnan(m.theory) else format(m.theory, m.form) for m in measures.values()]
    means = [[*row, theory] for row, theory in zip(rows(results.mean("realization")), theories, strict=True)]
    columns, count = ["Measure", *titles(results)], results.sizes["realization"]
    return (
        Table("fidelity", f"Mean of {count} realizations", [*columns, "Theory"], means),
        Table("fidelity_spread", "Standard deviation over the realizations", columns, rows(results.map(spread))),
    )


def publish(
    settings: Settings, results: xr.Dataset, source: Grey, outcomes: list[list[Outcome]], folder: RunFolder
) -> None:
    measures, names = described(settings), titles(results)
    means, deviations = tabulate(results, measures)
    pictures = Plot(
        "examples",
        "The first realization, an independent one, and the lesion painted from the two exemplars by each method.",
        partial(examples, settings, names, source, outcomes[0]),
    )
    plots = [
        Plot(
            "measures",
            "Mean ± standard deviation. The grey band is the independent realization's, and the red line the theory.",
            partial(overview, results, measures),
        ),
        Plot(
            "distributions",
            "How far the envelope's distribution, pooled over the realizations, lies from Rayleigh's of unit power.",
            partial(distributions, settings, names, outcomes),
        ),
    ]
    meaning = (
        "Contrast and gCNR are those of the painted lesion, away from its edge; painting gives each area its "
        "exemplar's mean grey. The rest is measured on a square grown from the background's exemplar. "
        "A depth gain sets each simulated background to 0 dB. KS is the Kolmogorov-Smirnov distance from the Rayleigh "
        "distribution of equal power; the theory holds for fully developed speckle. Sizes are the full widths "
        "at half maximum of the envelope's autocovariance. Each 8 × 8 window is compared with the exemplar's nearest: "
        f"it is verbatim if equal, and a near copy if their RMS difference is below {NEAR_COPY} standard deviations."
    )
    sections = [
        Section("Pictures", "Each method sees only the two red squares.", plots=[pictures]),
        Section("Measures", meaning, [means, deviations], plots),
    ]
    introduction = (
        "Speckle of known statistics is simulated and then synthesized from. A perfect method could not be told from "
        f"an independent realization of the same phantom. Seed {settings.seed}."
    )
    folder.publish("Texture fidelity", introduction, sections, means)
