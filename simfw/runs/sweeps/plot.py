"""``python -m simfw plot SWEEP METRIC ...``: results against the swept keys, as figures, tables and a page."""

import argparse
import math
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from simfw.parameters import InputError
from simfw.report.page import Plot, Section, write_report
from simfw.report.plots import COLORS, COLUMN, GREY, PAGE, panels, series_style
from simfw.report.table import Table
from simfw.runs import console
from simfw.runs.record import read_record
from simfw.runs.sweeps.dataset import open_sweep
from simfw.runs.sweeps.files import read_plan

_MOST_LINES, _MOST_PANELS, _MOST_ROWS = 12, 24, 2000


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "python -m simfw plot", description="Plot results against each swept key, into SWEEP/report.html."
    )
    parser.add_argument("sweep", metavar="SWEEP", type=Path, help="its folder")
    parser.add_argument(
        "metrics", metavar="METRIC", nargs="*", help="such as gcnr; by default all that have realizations"
    )
    parser.add_argument("--at", metavar="DIM=VALUE[,VALUE]", action="append", default=[], help="only these values")
    parser.add_argument("--pool", metavar="DIM", action="append", default=[], help="average over it too, such as seed")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="in place of SWEEP")
    options = parser.parse_intermixed_args(arguments)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the page lists them
        sweep = open_sweep(options.sweep, options.metrics or _metrics(options.sweep))
    finished = [folder for folder in sweep["job_folder"].values.flat if folder]
    unfinished = [[status, *job.split(": ", 1)] for status in ("failed", "missing") for job in sweep.attrs[status]]
    if not finished:
        raise InputError(f"no job of this sweep has finished; {': '.join(unfinished[0][1:])}")
    if not sweep.attrs["swept"]:
        raise InputError("this sweep has no swept key")
    chosen = _select(sweep, options.at)
    for dimension in options.pool:
        _require_dimension("--pool", dimension, sweep)
    sections = [
        _section(chosen[name], sweep.attrs["swept"], ["realization", *options.pool]) for name in chosen.data_vars
    ]
    if unfinished:
        table = Table("unfinished", "Jobs without results", ["Status", "Job", "Why"], unfinished)
        sections.insert(0, Section("Jobs without results", "They are gaps in the figures and tables.", [table]))
        console.show(table)

    folder, record = options.out or options.sweep, read_record(Path(finished[0], "results.zarr"))
    folder.mkdir(parents=True, exist_ok=True)
    introduction = (
        f"{len(finished)} of {len(finished) + len(unfinished)} jobs of: python -m simfw "
        f"{shlex.join(read_plan(options.sweep)['arguments'])}. The config at the end is that of the first."
    )
    write_report(folder, "Sweep", introduction, sections, record["config"], record["versions"])
    console.say(f"Report: {folder / 'report.html'}")


def _metrics(sweep: Path) -> list[str] | None:
    """Going by one job's results."""
    for results in sorted(sweep.rglob("results.zarr/zarr.json")):
        with xr.open_zarr(results.parent, chunks=None) as one:
            return [str(name) for name, values in one.items() if "realization" in values.dims] or None
    return None


def _require_dimension(option: str, dimension: str, sweep: xr.Dataset) -> None:
    if dimension not in sweep.dims:
        raise InputError(f"{option}: {dimension!r} is none of {', '.join(map(str, sweep.dims))}")


def _select(sweep: xr.Dataset, choices: Sequence[str]) -> xr.Dataset:
    for dimension, _, texts in (choice.partition("=") for choice in choices):
        _require_dimension("--at", dimension, sweep)
        values, found = sweep[dimension].values, []
        labels = list(map(_label, values))
        for text in [texts] if texts in labels else texts.split(","):
            try:
                found.append(labels.index(_label(float(text)) if values.dtype.kind in "iuf" else text))
            except ValueError:
                shown = ", ".join(labels[:20]) + ", …" * (len(labels) > 20)
                raise InputError(f"--at: {dimension} has no {text!r}, but {shown}") from None
        sweep = sweep.isel({dimension: found})
    return sweep


def _section(values: xr.DataArray, swept: Sequence[str], pooled: Sequence[str]) -> Section:
    name = str(values.name)
    if values.dtype.kind != "f":
        raise InputError(f"{name} does not hold real numbers")
    over = [dimension for dimension in dict.fromkeys(pooled) if dimension in values.dims]
    if not (keys := [key for key in swept if key not in over]):
        raise InputError("--pool: it leaves no swept key to plot against")
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of too few values
        mean, deviation = values.mean(over), values.std(over, ddof=1) if over else values * np.nan
        statistics = xr.Dataset({"mean": mean, "deviation": deviation, "count": values.count(over)})
    text = f"Mean ± standard deviation over {' and '.join(over)}." if over else "One value for each job."
    file = re.sub(r"[^\w-]", "_", name)
    plots = []
    for key in [key for key in keys if mean.sizes[key] > 1] or keys[:1]:
        shown, thinned = _thinned(statistics, key)
        note = f" Only some values of {' and '.join(thinned)} are drawn; --at chooses others." * bool(thinned)
        draw = partial(_figure, shown, name, key)
        plots.append(Plot(f"{file}_by_{re.sub(r'[^A-Za-z0-9]', '_', key)}", f"{name} against {key}.{note}", draw))
    if mean.size > _MOST_ROWS:
        return Section(name, f"{text} Its {mean.size:,} values are too many for a table.", [], plots)
    columns = [*map(str, mean.dims), "Mean", "Standard deviation", "Count"]
    return Section(name, text, [Table(file, name, columns, list(_rows(statistics)))], plots)


def _rows(statistics: xr.Dataset) -> Iterator[list[str]]:
    places = product(*(map(_label, statistics[dimension].values) for dimension in statistics["mean"].dims))
    numbers = (statistics[name].values.flat for name in ("mean", "deviation", "count"))
    for place, mean, deviation, count in zip(places, *numbers, strict=True):
        yield [*place, *("" if np.isnan(number) else f"{number:.5g}" for number in (mean, deviation)), str(count)]


def _others(statistics: xr.Dataset, key: str) -> list[str]:
    """The dimensions that vary beside ``key``. The first makes the lines, and the rest the panels."""
    varying = [str(name) for name in statistics["mean"].dims if name != key and statistics.sizes[name] > 1]
    return sorted(varying, key=lambda name: name != "method")


def _thinned(statistics: xr.Dataset, key: str) -> tuple[xr.Dataset, list[str]]:
    """As many evenly spaced values of the other dimensions as a figure can hold, and which of them lost any."""
    counts = {name: statistics.sizes[name] for name in _others(statistics, key)}
    lines, *faceted = counts or [""]
    if counts.get(lines, 0) > _MOST_LINES and lines != "method":
        counts[lines] = len(COLORS)
    while math.prod(counts[name] for name in faceted) > _MOST_PANELS:
        counts[max(faceted, key=counts.__getitem__)] -= 1
    fewer = {name: count for name, count in counts.items() if count < statistics.sizes[name]}
    kept = {
        name: np.linspace(0, statistics.sizes[name] - 1, count).round().astype(int) for name, count in fewer.items()
    }
    return statistics.isel(kept), list(fewer)


def _figure(statistics: xr.Dataset, name: str, key: str) -> Figure:
    is_numeric = statistics[key].dtype.kind in "iuf"
    statistics = statistics.sortby(key) if is_numeric else statistics
    lines, *faceted = _others(statistics, key) or [""]
    places = list(product(*(range(statistics.sizes[dimension]) for dimension in faceted)))
    columns = len(places) if len(places) < 4 else min((4, 3, 5), key=lambda count: -len(places) % count)
    rows = math.ceil(len(places) / columns)
    width = PAGE if columns > 1 else COLUMN * (1.3 if lines else 1)
    figure, grid = panels(rows, columns, width, 0.9 + 1.7 * rows, sharex=True, sharey=True)
    across = statistics[key].values if is_numeric else np.arange(statistics.sizes[key])
    handles = {}
    for axes, place in zip(grid.flat, places, strict=False):
        panel = statistics.isel(dict(zip(faceted, place, strict=True)))
        for k in range(panel.sizes.get(lines, 1)):
            line = panel.isel({lines: k}) if lines else panel
            style = series_style(k) | {"linestyle": "-" if is_numeric else "", "elinewidth": 0.7, "capsize": 1.5}
            # Names have no order, so no line joins them, and the series stand side by side.
            shift = 0 if is_numeric or not lines else 0.5 * ((k + 0.5) / panel.sizes[lines] - 0.5)
            drawn = axes.errorbar(
                across + shift, line["mean"].values.ravel(), line["deviation"].values.ravel(), **style
            )
            handles[_label(line[lines].item()) if lines else ""] = drawn
        axes.set_title("\n".join(f"{d} = {_label(panel[d].item())}" for d in faceted), parse_math=False)
        axes.grid(True)
        if panel["mean"].isnull().all():
            axes.text(0.5, 0.5, "No results", color=GREY, ha="center", transform=axes.transAxes)
        if is_numeric and across.min() > 0 and across.max() / across.min() >= 100:
            axes.set_xscale("log")
        elif len(across) <= 6 or not is_numeric:
            labels = list(map(_label, statistics[key].values))
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(labels)) * columns > 60 else {}
            axes.set_xticks(across, labels, parse_math=False, **slant)
            axes.margins(x=0.1)
    for axes in grid.flat[len(places) :]:
        axes.set_visible(False)
    for axes in grid.flat[max(len(places) - columns, 0) : len(places)]:
        axes.tick_params(labelbottom=True)
        axes.set_xlabel(key, parse_math=False)
    for axes in grid[:, 0]:
        axes.set_ylabel(name, parse_math=False)
    if lines:
        legend = figure.legend(handles.values(), handles, title=lines, loc="outside right upper")
        for text in (*legend.get_texts(), legend.get_title()):
            text.set_parse_math(False)
    return figure


def _label(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float | np.floating) else str(value)
