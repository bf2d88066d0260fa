"""The figures. The baseline, smoothed DAS, is a grey line in each."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simfw.report.plots import GREY, PAGE, panels, show_image

from ..cyst_sweep.expected import name_of
from ..cyst_sweep.figures import method_style


def trade_offs(results: xr.Dataset, methods: list[str], baseline: list[str]) -> Figure:
    means = results.mean("realization")
    across = {
        "Speckle size (mm)": means.speckle_size * 1e3,
        "Lateral FWHM of a point (mm)": means.lateral_fwhm * 1e3,
        "Dynamic-range slope (1 is faithful)": means.dynamic_range_slope,
    }
    levels = results.snr_db.values
    figure, grid = panels(len(levels), 3, PAGE, 0.8 + 1.9 * len(levels), sharex="col", sharey="row")
    for level, row in zip(levels, grid, strict=True):
        for axes, (label, values) in zip(row, across.items(), strict=True):
            x, y = values.broadcast_like(means.gcnr).sel(snr_db=level), means.gcnr.sel(snr_db=level)
            axes.plot(x.loc[baseline], y.loc[baseline], ".-", color=GREY, label="DAS, smoothed")
            for k, method in enumerate(methods):
                axes.plot(x.loc[method], y.loc[method], linestyle="", label=name_of(method), **method_style(k, 5))
            axes.set(xlabel=label, ylabel=f"gCNR at SNR$_1$ = {level:g} dB".replace("-", "−"))
            axes.grid(True)
            axes.label_outer()
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure


def _gallery(count: int, row_height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, 4)
    rows = -(-count // columns)
    figure, grid = panels(rows, columns, PAGE, 0.4 + rows * row_height * 4 / max(columns, 2), sharex=True, sharey=True)
    for axes in grid.flat[count:]:
        axes.set_visible(False)
    return figure, list(grid.flat[:count])


def _label_the_rim(shown: list[Axes]) -> None:
    for k, axes in enumerate(shown):
        is_lowest = k + 4 >= len(shown)
        axes.set(xlabel=axes.get_xlabel() * is_lowest, ylabel=axes.get_ylabel() * (k % 4 == 0))
        axes.tick_params(labelbottom=is_lowest)


def pictures(images: xr.DataArray, *, by_peak: bool) -> Figure:
    aspect = float(np.clip(np.ptp(images["z"].values) / np.ptp(images["x"].values), 0.3, 2))
    figure, shown = _gallery(len(images), 0.3 + 1.45 * aspect)
    for axes, image in zip(shown, images, strict=True):
        drawn = show_image(axes, image, name_of(image["method"].item()), white=float(image.max()) if by_peak else None)
    _label_the_rim(shown)
    figure.colorbar(drawn, ax=shown, label="dB", shrink=0.8, pad=0.015)
    return figure


def gradients(results: xr.Dataset, methods: list[str]) -> Figure:
    figure, shown = _gallery(len(methods), 1.45)
    for axes, method in zip(shown, methods, strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linestyle=":", label="Faithful")
        for k, name in enumerate(("lateral", "axial")):
            true_db, shown_db = results[f"{name}_true_db"], results[f"{name}_shown_db"].sel({"method": method})
            axes.plot(true_db, shown_db, color=method_style(k + 1)["color"], linewidth=0.7, label=name.capitalize())
        slope = float(results.dynamic_range_slope.loc[method])
        axes.set(title=f"{name_of(method)}: {slope:z.2f}", xlabel="True level (dB)", ylabel="Shown level (dB)")
    _label_the_rim(shown)
    figure.legend(*shown[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
