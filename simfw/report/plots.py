"""The house style, and the panels that figures are made of. Only here do metres become millimetres."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.image import AxesImage

from simfw.metrics.regions import Region
from simfw.texture.grey import Grey

COLUMN, PAGE = 3.5, 7.16
"""A journal's figure widths, in inches."""

RED, BLUE, GREY = "#d55e00", "#0072b2", "#777777"
COLORS = ("black", RED, BLUE, "#009e73", "#e69f00", "#cc79a7", "#56b4e9")  # told apart with any colour vision

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.linewidth": 0.6,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def panels(rows: int, columns: int, width: float, height: float, **options: Any) -> tuple[Figure, Any]:
    """A figure of this size in inches, and its axes as a (row, column) array."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def gallery(
    parent: Figure | SubFigure, count: int, columns: int, draw: Callable[[Axes, int], AxesImage | None]
) -> list[Axes]:
    """``count`` panels on shared axes that are labelled around the rim. Pictures get one bar of decibels."""
    grid = parent.subplots(-(-count // columns), columns, squeeze=False, sharex=True, sharey=True)
    shown: list[Axes] = list(grid.flat[:count])
    for k, axes in enumerate(shown):
        picture, is_lowest = draw(axes, k), k + columns >= count
        axes.set(xlabel=axes.get_xlabel() * is_lowest, ylabel=axes.get_ylabel() * (k % columns == 0))
        axes.tick_params(labelbottom=is_lowest)
    for axes in grid.flat[count:]:
        axes.set_visible(False)
    if picture is not None:
        parent.colorbar(picture, ax=shown, label="dB", shrink=0.8, pad=0.015)
    return shown


def aspect_of(image: xr.DataArray) -> float:
    """Its height over its width, within what a page can show."""
    return float(np.clip(np.ptp(image["z"].values) / max(np.ptp(image["x"].values), 1e-9), 0.3, 2))


def show_image(
    axes: Axes,
    image: xr.DataArray,
    title: str = "",
    dynamic_range_db: float = 60,
    white: float | None = None,
    colors: str = "gray",
) -> AxesImage:
    """An envelope over z and one other axis, in dB below ``white``: by default its 99th percentile."""
    envelope = abs(image).transpose("z", ...)
    envelope, name = envelope.sortby(list(envelope.dims)), envelope.dims[1]
    white = (float(envelope.quantile(0.99)) if white is None else white) or 1.0
    level_db = 20 * np.log10(np.maximum(envelope.values / white, 1e-10))
    across, z = envelope[name].values * 1e3, envelope["z"].values * 1e3
    axes.set(title=title, xlabel=f"{name} (mm)", ylabel="z (mm)", facecolor="black")
    return axes.imshow(level_db, colors, vmin=-dynamic_range_db, vmax=0, extent=(across[0], across[-1], z[-1], z[0]))


def show_region(axes: Axes, region: Region, label: str, color: str, image: xr.DataArray | None = None) -> None:
    """In millimetres. A region in pixels stays in those, unless ``image`` has coordinates to place it by."""

    def placed(x: Any, z: Any) -> tuple[Any, Any]:
        if region.units == "px":
            if image is None or "x" not in image.coords:
                return x, z
            x, z = (np.interp(at, range(image.sizes[axis]), image[axis]) for at, axis in ((x, "x"), (z, "z")))
        return x * 1e3, z * 1e3

    axes.plot(*placed(*region.border()), color=color, linewidth=1.5)
    box = {"facecolor": "white", "edgecolor": "none", "boxstyle": "round,pad=0.2"}
    axes.text(*placed(*region.anchor), label, color=color, ha="center", va="center", weight="bold", bbox=box)


def spread(values: xr.DataArray) -> xr.DataArray:
    """The sample standard deviation over the realizations; NaN if there is only one."""
    if values.sizes["realization"] == 1:
        return values.isel(realization=0, drop=True) * np.nan
    return values.std("realization", ddof=1)


def show_mean(axes: Axes, values: xr.DataArray, label: str, color: str = BLUE) -> None:
    """Mean ± standard deviation over the realizations, against the other dimension."""
    mean = values.mean("realization")
    axes.errorbar(
        mean[mean.dims[0]], mean, spread(values), fmt="o", color=color, label=label, elinewidth=0.8, capsize=1.5
    )
    axes.grid(True)


def series_style(place: int, size: float = 3) -> dict[str, Any]:
    """A colour and a marker for each of several series."""
    return {"color": COLORS[place % len(COLORS)], "marker": "osD^vP*X<>"[place % 10], "markersize": size}


def show_grey(axes: Axes, values: Grey, title: str = "", limits: tuple[float, float] = (0, 255)) -> None:
    axes.imshow(values, "gray", vmin=limits[0], vmax=limits[1], interpolation="none")
    axes.set_title(title, parse_math=False)
    axes.set(xticks=[], yticks=[], frame_on=False)
