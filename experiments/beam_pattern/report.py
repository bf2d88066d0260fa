"""The maps, the profiles and the beam's widths."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from simfw.report.page import Plot, Section
from simfw.report.plots import BLUE, GREY, PAGE, RED, panels, show_image
from simfw.report.table import Table
from simfw.runs.folder import RunFolder

TITLES = {"pressure": "Pressure", "pressure_elevation": "In elevation", "pulse_echo": "Pulse-echo"}


def profile(results: xr.Dataset, name: str) -> xr.DataArray:
    """Across the beam at the depth of the greatest pressure, relative to its own peak."""
    across = results[name].sel(z=float(results.point_z[0]))
    return across / across.max()


def half_amplitude_width(across: xr.DataArray) -> float:
    """Between the −6 dB crossings on either side of the peak; NaN if the grid ends before one."""
    values, axis = across.values, across[across.dims[0]].values
    top, below = int(np.nanargmax(values)), np.flatnonzero(values < 0.5)
    if not ((below < top).any() and (below > top).any()):
        return np.nan
    left, right = below[below < top][-1], below[below > top][0]
    first, last = (
        np.interp(0.5, values[[out, inner]], axis[[out, inner]])
        for out, inner in ((left, left + 1), (right, right - 1))
    )
    return float(abs(last - first))


def maps(results: xr.Dataset, dynamic_range_db: float) -> Figure:
    widths = [np.ptp(results[name][results[name].dims[1]].values) for name in TITLES]
    height = float(np.clip(0.7 + (PAGE - 2.4) * np.ptp(results.z.values) / sum(widths), 2, 8))
    figure, (row,) = panels(1, 3, PAGE, height, width_ratios=widths)
    for axes, (name, title) in zip(row, TITLES.items(), strict=True):
        drawn = show_image(axes, results[name], title, dynamic_range_db, float(results[name].max()), "magma")
    figure.colorbar(drawn, ax=row, label="Peak envelope (dB)", shrink=0.8)
    return figure


def profiles(results: xr.Dataset, dynamic_range_db: float) -> Figure:
    figure, ((left, right),) = panels(1, 2, PAGE, 2.6)
    for (name, title), color in zip(TITLES.items(), (BLUE, GREY, RED), strict=True):
        across = profile(results, name)
        left.plot(across[across.dims[0]] * 1e3, 20 * np.log10(across.clip(1e-10)), color=color, label=title)
    left.set(title=f"Across the beam at z = {results.point_z[0] * 1e3:.1f} mm", xlabel="x or y (mm)", ylabel="dB")
    left.set_ylim(-dynamic_range_db - 20, 2)
    for h, color in zip(results.h, (BLUE, RED, GREY), strict=True):
        alive = np.flatnonzero(h.values)
        h = h[max(alive[0] - 1, 0) : alive[-1] + 2] if len(alive) else h
        right.plot(
            (h.time - h.time[0]) * 1e6,
            h,
            color=color,
            label=f"x = {h.point_x * 1e3:z.1f}, z = {h.point_z * 1e3:.1f} mm",
        )
    right.set(title="Spatial impulse response", xlabel="Time from its first arrival (µs)", ylabel="h (m/s)")
    left.grid(True)
    right.grid(True)
    left.legend(loc="upper right")
    right.legend()
    return figure


def publish(results: xr.Dataset, dynamic_range_db: float, folder: RunFolder) -> None:
    widths = {title: half_amplitude_width(profile(results, name)) for name, title in TITLES.items()}
    rows = [
        [title, "wider than the grid" if np.isnan(width) else f"{width * 1e3:.2f}"] for title, width in widths.items()
    ]
    table = Table(
        "beam_widths", f"Widths at z = {results.point_z[0] * 1e3:.1f} mm", ["Field", "−6 dB width (mm)"], rows
    )
    plots = [
        Plot("beam_pattern", "Each field relative to its own maximum.", partial(maps, results, dynamic_range_db)),
        Plot("profiles", "Profiles, and h without attenuation.", partial(profiles, results, dynamic_range_db)),
    ]
    text = "The elevation plane, the profiles and the widths pass through the greatest pressure in the plane y = 0."
    introduction = "The fields of one transmit. In pulse-echo it is received with its own delays and weights."
    folder.publish("Beam pattern", introduction, [Section("Fields", text, [table], plots)], table)
