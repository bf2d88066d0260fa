"""The pictures and the tables."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from simfw.acquisition.channel_data import Geometry
from simfw.metrics.regions import Regions
from simfw.report.labels import METRICS, name_of
from simfw.report.page import Plot, Section
from simfw.report.plots import BLUE, GREY, PAGE, RED, aspect_of, gallery, panels, show_image, show_region
from simfw.report.table import Table, number
from simfw.runs.folder import RunFolder

from ..cyst_sweep.figures import methods_compared
from ..cyst_sweep.report import gcnr_table
from .settings import Settings


def regions_picture(settings: Settings, regions: Regions, results: xr.Dataset) -> Figure:
    das = results.example.sel({"method": "das"})
    width = min(4.5, 4 / aspect_of(das))
    figure, ((axes,),) = panels(1, 1, width + 1.2, width * aspect_of(das) + 0.6)
    figure.colorbar(show_image(axes, das, "DAS", settings.dynamic_range_db), label="dB", shrink=0.8)
    show_region(axes, regions.inside, "I", RED)
    show_region(axes, regions.outside, "O", BLUE)
    return figure


def methods_picture(settings: Settings, results: xr.Dataset) -> Figure:
    """Each method's image and, below them, the metrics of that frame."""
    images, names = results.example, list(map(name_of, results["method"].values))
    columns = min(max(len(images), 2), 4)
    rows = -(-len(images) // columns)
    heights = [0.4 + rows * (0.3 + aspect_of(images) * (PAGE - 1.4) / columns), 0.7 + 0.17 * len(images)]
    heights = heights[: 1 + (settings.regions is not None)]
    figure = Figure((PAGE, sum(heights)), layout="constrained")
    top, *below = figure.subfigures(len(heights), squeeze=False, height_ratios=heights).flat
    gallery(top, len(images), columns, lambda axes, k: show_image(axes, images[k], names[k], settings.dynamic_range_db))
    for part in below:
        for axes, (metric, label) in zip(part.subplots(1, 3, sharey=True), METRICS.items(), strict=True):
            estimate, low, high = results[f"example_{metric}"].transpose("bound", "method").values
            axes.axvline(estimate[0], color=GREY, linewidth=0.6)
            axes.hlines(names, low, high, color=BLUE)
            axes.plot(estimate, names, "o", color=BLUE)
            axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    return figure


def by_level(results: xr.Dataset, frames: int) -> xr.Dataset:
    """In the form of ``cyst_sweep``'s results, with a level's frames as its realizations."""
    split = results[list(METRICS)].coarsen(frame=frames).construct(frame=("level", "realization"))
    split = split.assign_coords(snr_db=split.snr_db.isel(realization=0, drop=True)).swap_dims(level="snr_db")
    active = results.active_elements.mean() if "active_elements" in results else np.nan
    example = results.example.expand_dims("level")
    return split.sortby("snr_db").assign(example=example, active_elements=active, lesion_power=0.0)


def example_table(results: xr.Dataset) -> Table:
    def cells(method: str, metric: str) -> list[str]:
        estimate, low, high = results[f"example_{metric}"].sel({"method": method}).values
        return [number(value, 1 if metric == "contrast_db" else 3) for value in (estimate, low, high)]

    columns = ["Method", *(text for label in METRICS.values() for text in (label, "from", "to"))]
    rows = [
        [name_of(method), *(cell for metric in METRICS for cell in cells(method, metric))]
        for method in results["method"].values
    ]
    return Table("metrics", f"Frame {int(results.example_frame)}, with 95 % intervals", columns, rows)


def means_table(results: xr.Dataset) -> Table:
    means, deviations = results[list(METRICS)].mean("frame"), results[list(METRICS)].std("frame", ddof=1)
    rows = [
        [name_of(method), *(number(part[metric].loc[method], 3) for metric in METRICS for part in (means, deviations))]
        for method in results["method"].values
    ]
    columns = ["Method", *(text for label in METRICS.values() for text in (label, "SD"))]
    return Table("means", f"Mean and standard deviation over the {results.sizes['frame']} frames", columns, rows)


def write_frames(results: xr.Dataset, folder: RunFolder) -> None:
    variables = results.reset_coords().items()
    each = xr.Dataset({name: values for name, values in variables if "frame" in values.dims})
    table = each.to_dataframe(["method", "frame"]).reset_index()
    rows = [[f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row] for row in table.values]
    Table("frames", "", list(table.columns), rows).write_csv(folder.path)


def coherence_text(results: xr.Dataset) -> str:
    if "lag_one_coherence" not in results:
        return ""
    shown = results.sel(frame=int(results.example_frame))
    text = f" Its lag-one coherence in O is {shown.lag_one_coherence:.3f}"
    if "implied_snr_db" in shown:
        snr_db = float(shown.implied_snr_db)
        implied = f"an SNR₁ of {snr_db:.1f} dB" if np.isfinite(snr_db) else "an SNR₁ beyond what it can tell"
        text += f", which in uniform speckle implies {implied}"
    return text + "."


def publish(settings: Settings, results: xr.Dataset, file: str, geometry: Geometry, folder: RunFolder) -> None:
    facts = {
        "File": file,
        "Transmits × elements × samples": " × ".join(map(str, geometry.shape)),
        "Centre frequency (MHz)": f"{geometry.center_frequency / 1e6:.3g}",
        "Sampling frequency (MHz)": f"{geometry.sampling_frequency / 1e6:.4g}",
        "Sound speed (m/s)": f"{geometry.sound_speed:g}",
    }
    summary = described = Table("recording", "The recording", ["Quantity", "Value"], list(facts.items()))
    frame = f"Frame {int(results.example_frame)} over {settings.dynamic_range_db:g} dB, white at the 99th percentile."
    name = settings.figure if settings.levels is None else "pictures"
    pictures = Plot(name, frame, partial(methods_picture, settings, results))
    if settings.regions is None:
        sections = [Section("The methods", "Set regions to measure.", [described], [pictures])]
    else:
        write_frames(results, folder)
        summary = example_table(results)
        regions = Plot(
            "regions", f"{frame} I is inside, O outside.", partial(regions_picture, settings, settings.regions, results)
        )
        text = (
            "The intervals are for the speckle in this one frame, from a block bootstrap. There is none where a region "
            "has too few independent parts, as a small or an uneven one has. Frames of a still scene share their "
            "speckle, so the spread between them is no such interval. frames.csv has every frame."
        )
        tables = [summary, means_table(results)] if results.sizes["frame"] > 1 and not settings.levels else [summary]
        sections = [
            Section("The regions", f"This is the frame shown.{coherence_text(results)}", [described], [regions]),
            Section("The methods", text, tables, [pictures]),
        ]
    if settings.levels is not None:
        levels = by_level(results, settings.levels.frames)
        summary = gcnr_table(levels)
        caption = "Each method at the highest level, and its metrics."
        text = (
            "The levels are those that the file states. If they were estimated from DAS's contrast, "
            "its agreement with eq. (25) holds by construction."
        )
        plot = Plot(settings.figure, caption, partial(methods_compared, levels, "Frames"))
        sections.append(Section("Against the SNR", text, [summary], [plot]))
    folder.publish(settings.title, settings.note, sections, summary)
