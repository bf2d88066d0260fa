"""The figures. The baseline, smoothed DAS, is a grey line in each."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from simfw.report.labels import name_of
from simfw.report.plots import BLUE, GREY, PAGE, RED, aspect_of, gallery, panels, series_style, show_image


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
                axes.plot(x.loc[method], y.loc[method], linestyle="", label=name_of(method), **series_style(k, 5))
            axes.set(xlabel=label, ylabel=f"gCNR at SNR$_1$ = {level:g} dB".replace("-", "−"))
            axes.grid(True)
            axes.label_outer()
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure


def _sheet(count: int, row_height: float) -> tuple[Figure, int]:
    columns = min(count, 4)
    height = 0.4 + -(-count // columns) * row_height * 4 / max(columns, 2)
    return Figure((PAGE, height), layout="constrained"), columns


def pictures(images: xr.DataArray, *, by_peak: bool) -> Figure:
    def draw(axes: Axes, k: int) -> AxesImage:
        image = images[k]
        return show_image(axes, image, name_of(image["method"].item()), white=float(image.max()) if by_peak else None)

    figure, columns = _sheet(len(images), 0.3 + 1.45 * aspect_of(images))
    gallery(figure, len(images), columns, draw)
    return figure


def gradients(results: xr.Dataset, methods: list[str]) -> Figure:
    def draw(axes: Axes, k: int) -> None:
        one = results.sel({"method": methods[k]})
        axes.axline((0, 0), slope=1, color=GREY, linestyle=":", label="Faithful")
        for name, color in (("lateral", RED), ("axial", BLUE)):
            axes.plot(
                one[f"{name}_true_db"], one[f"{name}_shown_db"], color=color, linewidth=0.7, label=name.capitalize()
            )
        title = f"{name_of(methods[k])}: {float(one.dynamic_range_slope):z.2f}"
        axes.set(title=title, xlabel="True level (dB)", ylabel="Shown level (dB)")

    figure, columns = _sheet(len(methods), 1.45)
    first, *_ = gallery(figure, len(methods), columns, draw)
    figure.legend(*first.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
