"""The tables and the page."""

from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from simfw.formats.images import is_dicom
from simfw.metrics.confidence import FEWEST_CELLS
from simfw.report.page import Plot, Section
from simfw.report.table import Table, number
from simfw.runs import console
from simfw.runs.folder import RunFolder

from .figures import LABELS, metrics_plot, regions_picture
from .settings import Settings
from .sources import printable

_MOST_FILES_SHOWN, _MOST_ROWS_ON_THE_PAGE, _MOST_ROWS_IN_THE_TERMINAL = 6, 200, 12
_NOTABLE_CLIPPING = 0.05


def _metrics(results: xr.Dataset) -> dict[str, str]:
    matched = {f"matched_{name}": f"Matched {label}" for name, label in LABELS.items()}
    return {name: label for name, label in (LABELS | matched).items() if name in results}


def every_frame(settings: Settings, results: xr.Dataset) -> Table:
    columns = {"file": list(results["file"].values), "frame": list(map(str, results["frame"].values))}
    for name in _metrics(results):
        suffixes = ("", "_low", "_high") if settings.confidence else ("",)
        for suffix, values in zip(suffixes, results[name].values.T, strict=False):
            columns[name + suffix] = [number(value, 3 if name.endswith("_db") else 4) for value in values]
    for name, digits in (("pixels", 0), ("clipped", 4)):
        for region, values in zip(
            results["region"].values, results[name].values.T if name in results else (), strict=False
        ):
            columns[f"{region}_{name}"] = [number(value, digits) for value in values]
    return Table("metrics", "Every frame", list(columns), list(zip(*columns.values(), strict=True)))


def summary(results: xr.Dataset) -> Table:
    """A few frames with their intervals, or the spread of many."""
    metrics = _metrics(results)
    metrics.pop("matched_gcnr", None)  # a rising map leaves it as it is

    def cell(name: str, value: float) -> str:
        return number(value, 1 if name.endswith("_db") else 3 if name.endswith("gcnr") else 2)

    def interval(name: str, k: int) -> str:
        estimate, low, high = (cell(name, value) for value in results[name].values[k])
        return f"{estimate} [{low}, {high}]" if low and high else estimate

    if (count := results.sizes["image"]) <= _MOST_ROWS_IN_THE_TERMINAL:
        names = results["file"].values
        if results["frame"].any():
            names = names + ", frame " + results["frame"].values.astype(str).astype(object)
        rows = [[str(names[k]), *(interval(name, k) for name in metrics)] for k in range(count)]
        return Table("summary", "The metrics", ["Image", *metrics.values()], rows)
    rows = []
    for name, label in metrics.items():
        values = results[name].values[:, 0]
        values = np.sort(values[~np.isnan(values)])
        picked = np.quantile(values, [0, 0.25, 0.5, 0.75, 1], method="nearest") if len(values) else [np.nan] * 5
        rows.append([label, *(cell(name, value) for value in picked)])
    return Table(
        "summary", f"Over the {count:,} frames", ["Metric", "Least", "25 %", "Median", "75 %", "Greatest"], rows
    )


def cautions(settings: Settings, results: xr.Dataset) -> list[str]:
    found, count = [], results.sizes["image"]
    if settings.values == "unknown":
        found.append("C and CNR depend on the pixels' scale, which is unknown. gCNR does not.")
    if "clipped" in results and (frames := int((results.clipped > _NOTABLE_CLIPPING).any("region").sum())):
        found.append(
            f"In {frames} of {count} frames, up to {float(results.clipped.max()):.0%} of a region is black or white. "
            "The metrics are those of the clipped picture."
        )
    if settings.confidence and (frames := int(results.gcnr.sel(bound="low").isnull().sum())):
        found.append(
            f"{frames} of {count} frames have no intervals, since a region holds fewer than {FEWEST_CELLS} "
            "independent speckle cells; choose a larger or a more uniform one."
        )
    return found


def publish(settings: Settings, results: xr.Dataset, files: list[Path], folder: RunFolder) -> None:
    shown = [files[k] for k in np.unique(np.linspace(0, len(files) - 1, _MOST_FILES_SHOWN).round().astype(int))]
    caption = "The lesion I and the background O, on the first frame"
    caption += f" of {len(shown)} of the {len(files):,} files." if len(shown) < len(files) else "."
    where = "Pixels on a region's border lie outside it."
    if not settings.show_whole_dicom and any(map(is_dicom, shown)):
        where += " DICOM images are cropped to the regions, since scanners draw the patient's name into the pixels."

    table, overview, notes = every_frame(settings, results), summary(results), cautions(settings, results)
    text = ["C and CNR are those of the power."] * (settings.values != "unknown")
    if settings.confidence:
        text.append(f"The {100 * settings.confidence:g} % intervals come from resampling blocks of speckle.")
    if (reference := settings.reference).image is not None:
        fitted = {"outside": "region O", "regions": "both regions", "image": "the whole image"}[reference.where]
        text.append(f"Matched frames have the histogram of {printable(Path(reference.image).name)} over {fitted}.")
    tables = [overview]
    if len(table.rows) <= _MOST_ROWS_ON_THE_PAGE:
        tables.append(table)
    else:
        table.write_csv(folder.path)
        text.append("metrics.csv has every frame.")
    plots = [Plot("metrics", "The metrics of each frame.", partial(metrics_plot, results))] * (len(table.rows) > 1)

    for note in notes:
        console.say(note)
    folder.publish(
        "Image quality",
        f"Measured on {printable(Path(settings.images).resolve().name)}, whose pixels are {settings.description}.",
        [
            Section("Regions", where, plots=[Plot("regions", caption, partial(regions_picture, settings, shown))]),
            Section("Metrics", " ".join(text + notes), tables, plots),
        ],
        overview,
    )
