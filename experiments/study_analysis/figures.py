"""The figures. Methods are named by users, so no text is read as a formula."""

import textwrap
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simfw.report.plots import BLUE, GREY, PAGE, RED, panels
from simfw.study.questions import RATINGS, TITLES

SCORES = {"paired": "Share of comparisons won", "rating": "Mean rating", "ranking": "Mean rank (1 is best)"}
VALIDATIONS = {"leave_patch_out": "One patch left out", "leave_exemplar_out": "One exemplar left out"}


def parts(results: xr.Dataset) -> dict[str, xr.Dataset]:
    return {name: results.sel(questionnaire=name) for name in results["questionnaire"].values}


def tested_scores(part: xr.Dataset) -> xr.DataArray:
    """Of the participants whom the tests count, or of all if nobody has a score for every method."""
    complete = part["score"].dropna("participant")
    return complete if len(complete) else part["score"]


def best_first(results: xr.Dataset) -> xr.Dataset:
    """With the methods in the order of the first questionnaire."""
    name, part = next(iter(parts(results).items()))
    order = np.argsort(tested_scores(part).mean("participant").values * (1 if name == "ranking" else -1), kind="stable")
    return results.isel({"method": order, "other_method": order})


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:14]}…{name[-9:]}"


def _name_methods(axes: Axes, results: xr.Dataset) -> None:
    names = [_short(name) for name in results["method"].values]
    is_crowded = len(names) * max(map(len, names)) > 28
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(names)), names, parse_math=False, **slanted)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.grid(True, axis="y")
    axes.set_axisbelow(True)


def scores(results: xr.Dataset) -> Figure:
    each, count = parts(results), results.sizes["method"]
    figure, grid = panels(1, len(each), PAGE * min(1, 0.2 + 0.3 * len(each)), 2.7)
    for axes, letter, (name, part) in zip(grid.flat, "abc", each.items(), strict=False):
        score, places = tested_scores(part), np.arange(count)
        spread = score.where(score.count("participant") > 1).std("participant", ddof=1)
        offsets = np.linspace(-0.3, -0.12, len(score))[:, None]
        axes.plot((places + offsets).ravel(), score.values.ravel(), ".", color=GREY, alpha=0.5, markeredgewidth=0)
        axes.errorbar(places, score.mean("participant"), spread, fmt="o", color=BLUE, markersize=4, capsize=2)
        for place, letters in enumerate(part["tukey_group"].values):
            shown = textwrap.fill(letters, 3)
            axes.text(place, 0.98, shown, ha="center", va="top", color=RED, transform=axes.get_xaxis_transform())
        worst, best = {"paired": (0, 1), "rating": (-2, 2), "ranking": (count, 1)}[name]
        axes.set(title=f"({letter}) {TITLES[name]}", ylabel=SCORES[name])
        axes.set_ylim(worst - 0.04 * (best - worst), best + 0.14 * (best - worst))
        if name == "rating":
            axes.set_yticks(list(RATINGS), list(RATINGS.values()))
        else:
            axes.set_yticks(np.linspace(worst, best, 5 if name == "paired" else count))
        _name_methods(axes, results)
    return figure


def scales(results: xr.Dataset) -> Figure:
    figure, [[axes]] = panels(1, 1, 0.6 * PAGE, 2.6)
    each = {name: part for name, part in parts(results).items() if part["scale"].notnull().all()}
    for k, ((name, part), color) in enumerate(zip(each.items(), (BLUE, RED), strict=False)):
        places = np.arange(results.sizes["method"]) + 0.16 * (k - (len(each) - 1) / 2)
        axes.errorbar(
            places, part["scale"], part["scale_margin"], fmt="os"[k], color=color, capsize=2, label=TITLES[name]
        )
    axes.set_ylabel("Bradley-Terry scale (log-odds)")
    axes.legend()
    _name_methods(axes, results)
    return figure


def features(results: xr.Dataset) -> Figure:
    figure, [[axes]] = panels(1, 1, 0.6 * PAGE, 2.8)
    pearson = results["feature_pearson"].fillna(0).sortby(-abs(results["feature_pearson"].fillna(0)))
    axes.barh(pearson["feature"].values, pearson, color=BLUE)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set(xlim=(-1, 1), xticks=np.linspace(-1, 1, 5), xlabel="Pearson correlation with the mean rating")
    axes.invert_yaxis()
    axes.grid(True, axis="x")
    axes.set_axisbelow(True)
    return figure


def predictions(results: xr.Dataset) -> Figure:
    figure, grid = panels(1, 2, PAGE, 3.3, sharey=True)
    for axes, (validation, title) in zip(grid.flat, VALIDATIONS.items(), strict=True):
        trees = results.sel(predictor="trees", validation=validation)
        axes.plot([-2, 2], [-2, 2], color=GREY, linewidth=0.6)
        points = [
            axes.plot(trees["mean_rating"][:, k], trees["predicted_rating"][:, k], "os^Dv<>"[k % 7], markersize=3.5)[0]
            for k in range(results.sizes["method"])
        ]
        pearson, spearman = trees["predictor_pearson"].item(), trees["predictor_spearman"].item()
        axes.set_title(f"{title}\nPearson {pearson:.2f}, Spearman {spearman:.2f}")
        axes.set(xlabel="Mean rating", aspect="equal")
        axes.grid(True)
    grid[0, 0].set_ylabel("Predicted rating")
    legend = figure.legend(points, ["method"] * len(points), loc="outside right center")
    for text, name in zip(legend.get_texts(), results["method"].values, strict=True):
        text.set(text=_short(name), parse_math=False)  # as a label, a name that begins with _ would be dropped
    return figure
