"""The paper's Figs. 1 and 2, and the distances."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from simfw.compute.threads import pieces
from simfw.report.page import Plot, Section
from simfw.report.plots import BLUE, PAGE, RED, panels, show_grey
from simfw.report.table import Table
from simfw.runs.folder import RunFolder

from .settings import Settings
from .sources import Source

_REGIONS_PER_FIGURE, _MOST_REGIONS_SHOWN = 6, 24


def _row(row: list[Axes], source: Source, outputs: xr.DataArray, is_first: bool, stretch: bool) -> None:
    """The exemplar and each method's output, with pixels of one size."""
    exemplar = source.shown(source.exemplar)
    limits = (int(exemplar.min()), max(int(exemplar.max()), int(exemplar.min()) + 1)) if stretch else (0, 255)
    show_grey(row[0], exemplar, "Exemplar" * is_first, limits)
    row[0].set_ylim(np.array([1, -1]) * max(outputs.shape[-1], len(exemplar)) / 2 + (len(exemplar) - 1) / 2)
    for axes, output in zip(row[1:], outputs, strict=True):
        values = source.shown(output.values.astype(source.image.dtype))
        show_grey(axes, values, str(output["method"].item()).upper() * is_first, limits)


def _grid(outputs: xr.DataArray, first_widths: list[float]) -> tuple[Figure, list[list[Axes]]]:
    widths = [*first_widths, *[1] * outputs.sizes["method"]]
    side = min((PAGE - 0.3) / sum(widths), 1.6)
    size = side * sum(widths) + 0.3, side * len(outputs) + 0.2
    figure, grid = panels(len(outputs), len(widths), *size, width_ratios=widths)
    return figure, grid.tolist()


def figure_1(sources: list[Source], outputs: xr.DataArray) -> Figure:
    figure, grid = _grid(outputs, [len(sources[0].exemplar) / outputs.shape[-1]])
    for k, (row, source) in enumerate(zip(grid, sources, strict=True)):
        _row(row, source, outputs[k], k == 0, stretch=True)
        row[0].set_ylabel(source.region.name[:24])
    return figure


def figure_2(sources: list[Source], outputs: xr.DataArray) -> Figure:
    figure, grid = _grid(outputs, [1.4, len(sources[0].exemplar) / outputs.shape[-1]])
    for k, (row, source) in enumerate(zip(grid, sources, strict=True)):
        region = source.region
        show_grey(row[0], source.shown(source.image), "Source and region" * (k == 0))
        row[0].add_artist(Circle((region.x, region.y), region.radius, fill=False, color="red", linewidth=0.8))
        row[0].set_ylabel(region.name[:18])
        _row(row[1:], source, outputs[k], k == 0, stretch=False)
    return figure


def distances_figure(distance: xr.DataArray) -> Figure:
    methods, rows = [str(method).upper() for method in distance["method"].values], -(-distance.sizes["feature"] // 5)
    figure, grid = panels(rows, 5, PAGE, rows * (0.6 + 0.18 * len(methods)), sharey=True)
    for axes, values in zip(grid.flat, distance.transpose("feature", "method", "image"), strict=False):
        axes.plot(values, methods, "o", color=BLUE, alpha=0.4, markeredgewidth=0)
        axes.plot(values.mean("image"), methods, "|", color=RED, markersize=9, markeredgewidth=1.5)
        axes.set(title=values["feature"].item(), ylim=(len(methods) - 0.5, -0.5))
        axes.set_xlim(left=0)
        axes.locator_params("x", nbins=3)
    for axes in grid.flat[distance.sizes["feature"] :]:
        axes.set_visible(False)
    return figure


def _pages(
    name: str, caption: str, draw: Callable[..., Figure], sources: list[Source], outputs: xr.DataArray
) -> list[Plot]:
    parts = pieces(min(len(sources), _MOST_REGIONS_SHOWN), _REGIONS_PER_FIGURE)
    return [
        Plot(f"{name}_{k}" if k > 1 else name, caption, partial(draw, sources[part], outputs[part]))
        for k, part in enumerate(parts, start=1)
    ]


def publish(settings: Settings, sources: list[Source], results: xr.Dataset, folder: RunFolder) -> None:
    distance = results["distance"]
    methods, features = [str(m).upper() for m in distance["method"].values], list(map(str, distance["feature"].values))

    def cells(values: xr.DataArray) -> list[str]:
        return [f"{value:.3g}" for value in values.values]

    means = distance.mean("image").transpose("feature", "method")
    summary = Table(
        "methods",
        "Mean distance from the exemplar",
        ["Feature", *methods],
        [[feature, *cells(row)] for feature, row in zip(features, means, strict=True)],
    )
    every = [
        [source.region.name, method, *cells(row)]
        for source, rows in zip(sources, distance, strict=True)
        for method, row in zip(methods, rows, strict=True)
    ]
    sizes = f"Exemplars have {settings.exemplar_size} pixels each way, and outputs {settings.output_size}."
    if len(sources) > _MOST_REGIONS_SHOWN:
        sizes += f" The figures show the first {_MOST_REGIONS_SHOWN} of {len(sources)} regions; candidates/ has all."
    first = "Fig. 1. Each exemplar and its textures. A row is stretched to its exemplar's range of greys."
    second = "Fig. 2. From a circular region to its exemplar and its textures, on the source's grey scale."
    meaning = (
        "Every distance is 0 between equal images; ssim is 1 − SSIM. Textureness, homogeneity, repetitiveness and "
        "irregularity are stand-ins after Dai et al. (2014). Copying lowers these distances, and in the paper no "
        "single one correlated with experts' ratings by more than 0.35."
    )
    spread = Plot("distances", "A dot for each region, and a bar for their mean.", partial(distances_figure, distance))
    sections = [
        Section("Textures", sizes, plots=_pages("fig1", first, figure_1, sources, results["output"])),
        Section(
            "Sources",
            "references/ holds the whole images without their metadata. Around the scan that a DICOM file marks, "
            "all is made black. Other text in the pixels, such as a patient's name, stays.",
            plots=_pages("fig2", second, figure_2, sources, results["output"]),
        ),
        Section(
            "Distances",
            meaning,
            [summary, Table("distances", "Every pair", ["Image", "Method", *features], every)],
            [spread],
        ),
    ]
    origin = "simulated images" if settings.regions is None else "the given images"
    introduction = f"Speckle from {origin}, after Mattausch, Ren, Bajka, Vanhoey and Goksel. Seed {settings.seed}."
    folder.publish("Texture synthesis", introduction, sections, summary)
