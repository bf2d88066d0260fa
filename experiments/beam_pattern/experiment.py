"""The fields on two planes."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr
from scipy import fft

import simfw
from simfw.acquisition.channel_data import coordinate
from simfw.acquisition.surface import NEAREST
from simfw.compute.threads import pieces
from simfw.parameters import Floats
from simfw.runs import console
from simfw.runs.folder import RunFolder

from .settings import Settings

_POINTS_AT_ONCE = 1500
_MOST_POINTS = 4_000_000


def peak_envelope(traces: Floats) -> Floats:
    """Of each row, from the analytic signal at twice the rate."""
    length = fft.next_fast_len(traces.shape[-1], real=True)
    return np.asarray(4 * np.abs(fft.ifft(fft.rfft(traces, length), 2 * length)).max(axis=-1))


def map_of(
    field: Callable[[Floats], xr.DataArray], settings: Settings, label: str, **plane: Floats | float
) -> xr.DataArray:
    """The field's peak envelope over z and one other axis; NaN behind the probe."""
    (name,) = (name for name, values in plane.items() if np.ndim(values))
    points = np.stack(np.broadcast_arrays(plane["x"], plane["y"], settings.z.values[:, None]), axis=-1)
    in_front = np.all(
        [
            probe.surface.clearance(points.reshape(-1, 3)) >= NEAREST
            for probe in (settings.probe, settings.simulation.receiver)
        ],
        axis=0,
    )
    if not in_front.any():
        raise simfw.InputError("z: all points lie behind the probe's face")
    wanted, peaks = points.reshape(-1, 3)[in_front], np.full(len(in_front), np.nan)
    runs = pieces(len(wanted), _POINTS_AT_ONCE)
    peaks[in_front] = np.concatenate(
        [peak_envelope(field(wanted[run]).values[0]) for run in console.track(runs, len(runs), label)]
    )
    axes = {"z": coordinate("z", settings.z.values, "m"), name: coordinate(name, plane[name], "m")}
    return xr.DataArray(peaks.reshape(points.shape[:2]), axes, ("z", name))


def run(settings: Settings, folder: RunFolder) -> None:
    probe, medium, whole = settings.probe, settings.medium, settings.simulation.sequence
    simfw.linear_scan(settings.x.values, settings.z.values, settings.y.values[0])  # checks the units
    if settings.z.points * max(settings.x.points, settings.y.points) > _MOST_POINTS:
        raise simfw.InputError(f"z.points: with x.points or y.points it makes over {_MOST_POINTS:,} points")
    middle = len(whole.transmits(medium)[1].times) // 2
    sequence = whole.only(middle if settings.transmit is None else settings.transmit, medium)
    receive = None if settings.receive is None else simfw.plane_waves(settings.receive)
    options = {
        "medium": medium,
        "tolerance_db": settings.tolerance_db,
        "sampling_frequency": settings.sampling_frequency,
    }
    pressure = partial(simfw.emitted_pressure, probe, settings.pulse, sequence, **options)  # type: ignore[arg-type]
    echo = partial(simfw.pulse_echo, probe, settings.pulse, sequence, receive=receive, **options)  # type: ignore[arg-type]

    results = xr.Dataset({"pressure": map_of(pressure, settings, "Pressure", x=settings.x.values, y=0.0)})
    strongest = results.pressure.isel(results.pressure.argmax(...))
    x, z = float(strongest.x), float(strongest.z)
    results["pressure_elevation"] = map_of(pressure, settings, "Pressure in elevation", x=x, y=settings.y.values)
    results["pulse_echo"] = map_of(echo, settings, "Pulse-echo", x=settings.x.values, y=0.0)

    points = np.array([[x, 0, z], [x + np.ptp(settings.x.values) / 8, 0, z], [x, 0, (z + settings.z.values.max()) / 2]])
    # h belongs to the geometry alone.
    firing, _ = sequence.transmits(medium)
    assert firing is not None
    h = simfw.spatial_impulse_response(
        probe,
        simfw.custom_sequence(probe, firing.delays, firing.weights),
        points,
        medium=medium.model_copy(update={"attenuation_db_per_m": 0.0}),
        tolerance_db=settings.tolerance_db,
        sampling_frequency=float(np.clip(100 * settings.pulse.center_frequency, 1e6, 1e10)),
    )
    results["h"] = h.isel(transmit=0, drop=True).rename({name: f"point_{name}" for name in "xyz"})
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import

    publish(results, settings.dynamic_range_db, folder)
