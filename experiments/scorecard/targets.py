"""The test objects beside the cyst: a point, and speckle with a gradient. Each is simulated for the run."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

import simfw
from simfw.acoustics.boxes import bounding_box
from simfw.imaging.beamform import check_imaging

from ..cyst_sweep.settings import Settings as Sweep
from .settings import Gradient, Point

Methods = Mapping[str, simfw.Method]


def check_point(point: Point, sweep: Sweep, methods: Methods) -> None:
    sweep.simulation.require_in_front(point.scatterers.positions, "scan")
    geometry = sweep.simulation.geometry(bounding_box(point.scatterers.positions))
    check_imaging(geometry, point.scan.build(), sweep.aperture, methods.values())


def point_images(point: Point, sweep: Sweep, methods: Methods) -> xr.DataArray:
    data = sweep.simulation.run(point.scatterers)
    noise, own_pixel = sweep.noise_like(data, 0), simfw.linear_scan([point.x], [point.z])
    echo_power = (abs(simfw.focus(data, own_pixel, aperture=sweep.aperture)) ** 2).sum()
    own_line = simfw.linear_scan([point.x], point.scan.z.values)
    noise_power = (abs(simfw.focus(noise, own_line, aperture=sweep.aperture)) ** 2).sum("receive").mean()
    gain = np.float32(np.sqrt(float(echo_power / noise_power) / 10 ** (point.snr_db / 10)))
    return simfw.envelopes(
        data + gain * noise, point.scan.build(), methods, aperture=sweep.aperture, device=sweep.device
    )


def check_gradient(gradient: Gradient, sweep: Sweep, methods: Methods) -> None:
    sweep.simulation.require_in_front(gradient.phantom.box, "scan")
    check_imaging(
        sweep.simulation.geometry(gradient.phantom.box), gradient.scan.build(), sweep.aperture, methods.values()
    )


def gradient_levels(gradient: Gradient, sweep: Sweep, methods: Methods, realization: int) -> xr.Dataset:
    """The level that each method shows, the true one, and the slope between them.

    The true level includes what depth and aperture do to any echo: a parabola through DAS's level
    on the same scatterers without the gradient.
    """

    def imaged(phantom: simfw.Speckle, chosen: Methods) -> xr.DataArray:
        draw = {"seed": sweep.seed, "realization": realization}
        data = sweep.simulation.run(phantom.scatterers(sweep.probe, sweep.pulse, medium=sweep.medium, **draw))
        return simfw.envelopes(data, gradient.scan.build(), chosen, aperture=sweep.aperture, device=sweep.device)

    images = imaged(gradient.phantom, methods)
    uniform = imaged(gradient.phantom.model_copy(update={"gradient_db_per_m": (0, 0, 0)}), {"das": simfw.DAS()})
    place, shown_db = images[gradient.along], simfw.level_profile_db(images, gradient.along)
    sensitivity = np.polynomial.Polynomial.fit(place.values, simfw.level_profile_db(uniform, gradient.along)[0], 2)
    true_db = place.copy(data=sum(gradient.db_per_m) * place.values + sensitivity(place.values))
    centred = {"shown_db": shown_db - shown_db.mean(gradient.along), "true_db": true_db - true_db.mean()}
    return xr.Dataset({**centred, "slope": simfw.dynamic_range_slope(images, true_db)})
