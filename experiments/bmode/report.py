"""The picture."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

import simfw
from simfw.report.labels import name_of
from simfw.report.page import Plot, Section
from simfw.report.plots import PAGE, aspect_of, panels, show_image
from simfw.report.table import Table
from simfw.runs.folder import RunFolder

from .settings import Settings

_MOST_FRAMES_SHOWN = 3


def with_depth_gain(image: xr.DataArray) -> xr.DataArray:
    """Like a scanner's time gain: divided by a smooth fit to the upper quartile at each depth."""
    depth = image.dims[0]
    level = image.where(image > 0).stack(line=image.dims[1:]).dropna(depth, how="all").quantile(0.75, "line")
    # The dark margins around the phantom would pull the fit down.
    level = level.where(
        level > 0.3 * level.rolling({depth: max(len(level) // 4, 1)}, center=True, min_periods=1).max(), drop=True
    )
    if len(level) < 8:
        return image
    fit = np.polynomial.Polynomial.fit(level[depth].values, np.log(level.values), 3)
    return image / xr.DataArray(np.exp(fit(image[depth].values.clip(*fit.domain))), dims=[depth])


def planes(image: xr.DataArray) -> list[xr.DataArray]:
    """A plane as it is; a volume's two upright planes through its middle."""
    image = simfw.scan_convert(image) if "azimuth" in image.dims else image
    if "y" not in image.dims:
        return [image]
    return [image.isel(y=image.sizes["y"] // 2), image.isel(x=image.sizes["x"] // 2)]


def picture(settings: Settings, envelope: xr.DataArray) -> Figure:
    shown = np.unique(np.linspace(0, envelope.sizes["frame"] - 1, _MOST_FRAMES_SHOWN).round().astype(int))
    is_speckle = isinstance(settings.phantom, simfw.Speckle)
    views = []
    for frame in envelope.isel(frame=shown):
        for image in frame:
            title = name_of(image["method"].item())
            title += f", {image.frame_time * 1e3:g} ms" if len(shown) > 1 else ""
            evened = with_depth_gain(image) if settings.depth_gain and is_speckle else image
            views += [(title, plane, float(evened.max())) for plane in planes(evened)]
    columns = min(len(views), 3 if len(views) != 4 else 2)
    rows, first = -(-len(views) // columns), views[0][1]
    aspect = aspect_of(first)
    width = PAGE if columns > 1 or aspect < 0.8 else 0.7 * PAGE
    figure, grid = panels(rows, columns, width, rows * (0.6 + aspect * (width - 0.8 - 0.5 * columns) / columns))
    for axes, (title, plane, peak) in zip(grid.flat, views, strict=False):
        # Speckle is scaled by its bright end, so that a wire in it does not darken the rest.
        white = min(peak, 4 * float(plane.quantile(0.99))) if is_speckle else peak
        drawn = show_image(axes, plane, title, settings.dynamic_range_db, white)
    for axes in grid.flat[len(views) :]:
        axes.set_visible(False)
    figure.colorbar(drawn, ax=grid, label="dB", shrink=0.8)
    return figure


def publish(settings: Settings, envelope: xr.DataArray, scatterers: int, seconds: float, folder: RunFolder) -> None:
    _, waves = settings.simulation.sequence.transmits(settings.medium)
    facts = {
        "Elements": f"{len(settings.probe):,}",
        "Centre frequency (MHz)": f"{settings.pulse.center_frequency / 1e6:.2f}",
        "Transmits": f"{len(waves.times):,}",
        "Scatterers": f"{scatterers:,}",
        "Pixels": " × ".join(map(str, envelope.shape[2:])),
        "Frames": str(envelope.sizes["frame"]),
        "Seconds": f"{seconds:.1f}",
    }
    table = Table("run", "The run", ["Quantity", "Value"], list(facts.items()))
    plot = Plot("bmode", f"The envelope over {settings.dynamic_range_db:g} dB.", partial(picture, settings, envelope))
    text = "results.zarr holds the envelope on the scan's own axes, without depth gain or scan conversion."
    folder.publish(
        "B-mode",
        f"Simulated and beamformed with the seed {settings.seed}.",
        [Section("Picture", text, [table], [plot])],
        table,
    )
