"""Figures 1 to 7. Pictures show the first realization."""

import math

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import simfw
from simfw import theory
from simfw.imaging.methods.s_das import s_curve
from simfw.metrics.overlap import histograms
from simfw.report.labels import METRICS, name_of
from simfw.report.plots import (
    BLUE,
    COLUMN,
    GREY,
    PAGE,
    RED,
    gallery,
    panels,
    series_style,
    show_image,
    show_mean,
    show_region,
)

from .expected import EQUATIONS, das_theory
from .settings import Settings

SNR_LABEL = "SNR$_1$ (dB)"


def s_curve_effect(settings: Settings, results: xr.Dataset) -> Figure:
    figure, ((left, middle, right),) = panels(1, 3, PAGE, 1.95, width_ratios=[2, 1, 2])
    das = results.example.sel({"method": "das"}).isel(snr_db=-1)
    for axes, label, image in ((left, "(a) DAS", das), (right, "(c) S-DAS", results.example_s_das)):
        metrics = simfw.measure(image, settings.regions.inside, settings.regions.outside, bins=settings.gcnr_bins)
        show_image(axes, image, f"{label}: CNR {metrics.cnr:.2f}, gCNR {metrics.gcnr:.3f}")
    level_db = np.linspace(-60, 0, 200)
    middle.plot(level_db, level_db, ":", color=GREY)
    middle.plot(level_db, s_curve()(level_db), color=BLUE)
    middle.set(title="(b) S-curve", xlabel="Input (dB)", ylabel="Output (dB)", aspect="equal")
    middle.set(xticks=[-60, -30, 0], yticks=[-60, -30, 0])
    return figure


def overlap_sketch() -> Figure:
    figure, ((axes,),) = panels(1, 1, COLUMN, 2.2)
    mu_i, mu_o = 1.0, 5.0
    envelope = np.linspace(0, 6, 600)
    inside, outside = (2 * envelope * theory.power_density(envelope**2, mu) for mu in (mu_i, mu_o))
    threshold = math.sqrt(theory.optimal_threshold(mu_i, mu_o))
    axes.plot(envelope, inside, color=RED, label="$p_i(x)$")
    axes.plot(envelope, outside, color=BLUE, label="$p_o(x)$")
    shade = {"alpha": 0.3, "linewidth": 0}
    axes.fill_between(envelope, outside, where=envelope <= threshold, color=BLUE, label=r"$P_F(\epsilon_0)$", **shade)
    axes.fill_between(envelope, inside, where=envelope >= threshold, color=RED, label=r"$P_M(\epsilon_0)$", **shade)
    axes.axvline(threshold, color="black", linestyle="--", linewidth=0.8)
    axes.set(xlabel="Pixel value $x$", ylabel="Probability density", xlim=(0, 6), ylim=(0, None), yticks=[])
    axes.set_xticks([threshold], [r"$\epsilon_0$"])
    axes.legend()
    return figure


def das_at_each_level(results: xr.Dataset) -> Figure:
    images = results.example.sel({"method": "das"})
    columns = min(len(images), 5)
    rows = math.ceil(len(images) / columns)
    figure = Figure((PAGE, 0.45 + rows * (0.25 + 2.9 / columns)), layout="constrained")
    titles = [f"SNR$_1$ = {level:g} dB".replace("-", "−") for level in images.snr_db.values]
    gallery(figure, len(images), columns, lambda axes, k: show_image(axes, images[k], titles[k]))
    return figure


def regions(settings: Settings, results: xr.Dataset) -> Figure:
    figure, ((axes,),) = panels(1, 1, COLUMN, 2.0)
    show_image(axes, results.example.sel({"method": "das"}).isel(snr_db=-1))
    show_region(axes, settings.regions.inside, "I", RED)
    show_region(axes, settings.regions.outside, "O", BLUE)
    return figure


def envelope_densities(settings: Settings, results: xr.Dataset) -> Figure:
    figure, ((axes,),) = panels(1, 1, COLUMN, 2.3)
    image = results.example.sel({"method": "das"}).sel(snr_db=0, method="nearest")
    image = image / image.max()
    pixels = settings.regions.inside.values(image), settings.regions.outside.values(image)
    centers, *shares = histograms(*pixels, settings.gcnr_bins or 100, (float(image.min()), 1))
    inside, outside = (share / (centers[1] - centers[0]) for share in shares)
    axes.step(centers, inside, where="mid", color=RED, label="$p_i$, inside")
    axes.step(centers, outside, where="mid", color=BLUE, label="$p_o$, outside")
    label = f"OVL = {np.minimum(*shares).sum():.3f}"
    axes.fill_between(centers, np.minimum(inside, outside), step="mid", color=GREY, alpha=0.4, linewidth=0, label=label)
    axes.set(xlabel="Envelope / frame maximum", ylabel="Probability density", xlim=(0, 1), ylim=(0, None))
    axes.legend(title=f"DAS, SNR$_1$ = {image.snr_db:g} dB")
    return figure


def _show_metric(axes: Axes, results: xr.Dataset, method: str, metric: str) -> None:
    levels = np.linspace(float(results.snr_db.min()) - 1, float(results.snr_db.max()) + 1, 100)
    axes.plot(levels, das_theory(results, levels)[metric], color=RED, label=EQUATIONS[metric].capitalize())
    show_mean(axes, results[metric].sel({"method": method}), "Simulation")
    axes.set(xlabel=SNR_LABEL)
    if metric == "gcnr":
        axes.set_ylim(0, 1.03)


def das_against_theory(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, 3, PAGE, 2.2)
    for axes, (metric, label) in zip(row, METRICS.items(), strict=True):
        _show_metric(axes, results, "das", metric)
        axes.set(ylabel=label)
        axes.legend(loc="lower left" if metric == "contrast_db" else "lower right")
    return figure


def differences_from_das(results: xr.Dataset) -> Figure:
    figure, ((axes,),) = panels(1, 1, 0.75 * PAGE, 2.8)
    differences = simfw.paired_difference(results.gcnr, "das")
    for place, method in enumerate(results["method"].values):
        one, style = differences.sel({"method": method}), series_style(place)
        axes.fill_between(one.snr_db, one.low, one.high, color=style["color"], alpha=0.2, linewidth=0)
        axes.plot(one.snr_db, one["mean"], label=name_of(method), **style)
    axes.set(xlabel=SNR_LABEL, ylabel="gCNR less that of DAS")
    axes.grid(True)
    figure.legend(loc="outside right upper")
    return figure


def methods_compared(results: xr.Dataset, source: str = "Simulation") -> Figure:
    methods = results["method"].values.tolist()
    figure, grid = panels(
        len(methods), 4, PAGE, 0.9 + 1.1 * len(methods), width_ratios=[1.55, 1, 1, 1], sharex="col", sharey="col"
    )
    for method, (picture, *plots) in zip(methods, grid, strict=True):
        show_image(picture, results.example.sel({"method": method})[-1], name_of(method))
        for axes, (metric, label) in zip(plots, METRICS.items(), strict=True):
            _show_metric(axes, results, method, metric)
            axes.set(ylabel=label)
    for axes in grid[:-1].flat:
        axes.set(xlabel="")
    handles, _ = grid[0, 1].get_legend_handles_labels()
    figure.legend(handles, ["DAS theory", f"{source}, mean ± standard deviation"], loc="outside upper right", ncols=2)
    return figure
