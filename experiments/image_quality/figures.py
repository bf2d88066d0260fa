"""The regions on the images, and the metrics from frame to frame."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from simfw.formats.images import is_dicom
from simfw.metrics.speckle import bounding_box
from simfw.parameters import Floats
from simfw.report.plots import BLUE, PAGE, RED, panels, show_region

from .settings import Settings
from .sources import open_source, printable

LABELS = {"contrast_db": "C (dB)", "cnr": "CNR", "gcnr": "gCNR"}
_SHOWN_DB = 60
_MOST_NAMED = 24


def _label(name: str) -> str:
    """Short, and with the letters that the font lacks spelled out."""
    letters = get_font(findfont(FontProperties())).get_charmap()
    text = "".join(letter if ord(letter) in letters else ascii(letter)[1:-1] for letter in name)
    return text if len(text) <= 36 else f"{text[:17]}…{text[-18:]}"


def _brightness(settings: Settings, pixels: NDArray[Any], levels: tuple[float, float] | None) -> Floats:
    """From 0 for black to 1 for white."""
    is_linear = np.iscomplexobj(pixels) or settings.values in ("envelope", "power")
    with np.errstate(divide="ignore"):
        per_decade = 10 if settings.values == "power" else 20
        level = per_decade * np.log10(np.abs(pixels).astype(float)) if is_linear else pixels.astype(float)
    finite = level[np.isfinite(level)] if np.isfinite(level).any() else np.zeros(1)
    if is_linear or settings.values == "db":
        white = float(np.quantile(finite, 0.999))
        black = white - _SHOWN_DB
    else:
        black, white = settings.black_and_white(levels) if settings.values == "grey" else (finite.min(), finite.max())
    return np.asarray(((level - black) / (white - black or 1)).clip(0, 1))


def _show(axes: Axes, settings: Settings, file: Path) -> float:
    """The first frame. Returns the picture's height over its width."""
    source = open_source(file, settings.location, settings)
    grid, box = source.grid, np.s_[:, :]
    if is_dicom(file) and not settings.show_whole_dicom:
        inside, outside = settings.regions.masks(grid)
        box = bounding_box(inside.values | outside.values)
    values = _brightness(settings, next(source.stream.frames)[box], source.stream.levels)
    in_metres = any(region.units == "m" for _, region in settings.regions)
    steps = [abs(float(grid[axis][-1] - grid[axis][0])) / max(grid.sizes[axis] - 1, 1) or 1 for axis in "zx"]
    placed = grid if in_metres else grid.drop_vars(["z", "x"], errors="ignore")
    z, x = (placed[axis].values[part] * (1e3 if in_metres else 1) for axis, part in zip("zx", box, strict=True))
    (top, bottom), (left, right) = (
        ends[[0, -1]] + np.array([-0.5, 0.5]) * ((ends[-1] - ends[0]) / max(len(ends) - 1, 1) or 1) for ends in (z, x)
    )
    aspect = 1 if in_metres else steps[0] / steps[1]
    axes.imshow(values, "gray", vmin=0, vmax=1, extent=(left, right, bottom, top), aspect=aspect)
    show_region(axes, settings.regions.inside, "I", RED, placed)
    show_region(axes, settings.regions.outside, "O", BLUE, placed)
    unit = "mm" if in_metres else "pixels"
    axes.set(xlabel=f"x ({unit})", ylabel=f"z ({unit})", facecolor="black", xlim=(left, right), ylim=(bottom, top))
    axes.set_title(_label(printable(file.name)), parse_math=False)
    return float(aspect * abs((bottom - top) / (right - left)))


def regions_picture(settings: Settings, files: list[Path]) -> Figure:
    columns = min(len(files), 3 if len(files) != 4 else 2)
    rows, width = -(-len(files) // columns), PAGE if columns > 1 else 0.7 * PAGE
    figure, grid = panels(rows, columns, width, 1)
    aspect = max(_show(axes, settings, file) for axes, file in zip(grid.flat, files, strict=False))
    for axes in grid.flat[len(files) :]:
        axes.set_visible(False)
    figure.set_figheight(rows * (0.7 + float(np.clip(aspect, 0.2, 1.5)) * (width / columns - 0.6)))
    return figure


def metrics_plot(results: xr.Dataset) -> Figure:
    names = [name for name in LABELS if name in results or f"matched_{name}" in results]
    order, files = np.arange(results.sizes["image"]), results["file"].values
    is_named = len(order) <= _MOST_NAMED and not results["frame"].any()
    figure, grid = panels(len(names), 1, PAGE, 0.6 + 1.2 * len(names) + 0.8 * is_named, sharex=True)
    is_matched = "matched_gcnr" in results
    for axes, name in zip(grid.flat, names, strict=True):
        for prefix, label, color, shift in (("", "As it is", BLUE, -0.08), ("matched_", "Matched", RED, 0.08)):
            if prefix + name not in results:
                continue
            values = results[prefix + name]
            estimate, low, high = values.where(np.isfinite(values)).transpose("bound", "image").values
            if len(order) <= 100:
                axes.vlines(order + shift * is_matched, low, high, color=color, linewidth=0.8)
                axes.plot(order + shift * is_matched, estimate, "o", color=color, label=label)
            else:
                axes.fill_between(order, low, high, color=color, alpha=0.25, linewidth=0)
                axes.plot(order, estimate, color=color, label=label, linewidth=0.6)
        axes.set(ylabel=LABELS[name], xlim=(-0.5, len(order) - 0.5))
        axes.grid(True)
    if is_matched:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    if is_named:
        axes.set_xticks(order, list(map(_label, files)), rotation=30, ha="right", parse_math=False)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Frame" if files[0] == files[-1] else "Frame, counted through all the files")
    return figure
