"""Error against time on the dense full matrix, as each simulator is asked for more accuracy."""

import importlib.util
from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

import simfw
from simfw.report.plots import PAGE, panels, series_style

from . import peers
from .simulation import FullMatrix
from .timing import Measurement


def _points(matrix: FullMatrix, few: simfw.Scatterers | None, repeats: int) -> Iterator[tuple[str, str, Measurement]]:
    for tolerance_db in range(-20, -71, -10):
        yield "simfw", f"{tolerance_db} dB".replace("-", "−"), matrix.measure(tolerance_db, repeats)
    if few is None:
        return
    setup, scale = matrix.simulation, len(matrix.simulation.probe) * len(matrix.scatterers)
    yield "PyMUST", "default", peers.pymust_transmit(setup, few, with_error=True).times(scale)
    finer = peers.pymust_transmit(setup, few, with_error=True, ElementSplitting=4, FullFrequencyDirectivity=True)
    yield "PyMUST", "4 parts", finer.times(scale)
    if importlib.util.find_spec("esdiva"):
        for across, along in ((1, 4), (1, 10), (2, 20), (4, 40)):
            yield "eSDIva", f"{across} × {along}", peers.esdiva_element(setup, few, across, along).times(scale)


def measure(matrix: FullMatrix, few: simfw.Scatterers | None, repeats: int) -> xr.Dataset:
    """The peers run on the ``few`` scatterers, if there are any."""
    tools, settings, measured = zip(*_points(matrix, few, repeats), strict=True)
    seconds, error_db, _ = np.transpose(measured)
    return xr.Dataset(
        {"trade_off_seconds": ("point", seconds), "trade_off_error_db": ("point", error_db)},
        {"simulator": ("point", np.array(tools, object)), "setting": ("point", np.array(settings, object))},
    )


def figure(points: xr.Dataset) -> Figure:
    drawn, ((axes,),) = panels(1, 1, 0.75 * PAGE, 3.0)
    for k, tool in enumerate(dict.fromkeys(points.simulator.values)):
        own = points.isel(point=points.simulator == tool)
        axes.plot(own.trade_off_seconds, own.trade_off_error_db, label=tool, **series_style(k))
        for setting, *place in zip(own.setting.values, own.trade_off_seconds, own.trade_off_error_db, strict=True):
            axes.annotate(setting, (float(place[0]), float(place[1])), (5, 2), textcoords="offset points", fontsize=6)
    axes.set(xscale="log", xlabel="CPU seconds on one core", ylabel="Relative error (dB)")
    axes.margins(x=0.1)
    axes.grid(True)
    axes.legend(loc="center")
    return drawn
