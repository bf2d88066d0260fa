"""The test objects beside the cyst: a point, and speckle with a gradient. Each is simulated for the run."""

from collections.abc import Mapping
from typing import Annotated, Self

import numpy as np
import xarray as xr
from pydantic import Field, model_validator

import simfw
from simfw.acoustics.boxes import bounding_box
from simfw.imaging.beamform import check_imaging
from simfw.parameters import Coordinate, Parameters, within
from simfw.runs.settings import LinearScanSettings

from ..cyst_sweep import Settings as Sweep

Methods = Mapping[str, simfw.Method]


class Point(Parameters):
    """A point target, at an SNR₁ of ``snr_db`` on its own pixel. Without noise, coherence would be 1 far beyond it."""

    x: Coordinate
    z: Coordinate
    snr_db: Annotated[float, within(-100, 200, "dB")]
    scan: LinearScanSettings

    @model_validator(mode="after")
    def _lies_in_its_scan(self) -> Self:
        if self.scan.y or not (
            self.scan.x.start < self.x < self.scan.x.stop and self.scan.z.start < self.z < self.scan.z.stop
        ):
            raise simfw.InputError("its scan must be a plane that runs from low to high around the point")
        return self

    @property
    def scatterers(self) -> simfw.Scatterers:
        """Silent ones at the scan's corners make the record, and so the noise, reach every pixel."""
        corners = [[x, 0, z] for x in self.scan.x.values[[0, -1]] for z in self.scan.z.values[[0, -1]]]
        return simfw.Scatterers([[self.x, 0, self.z], *corners], [1, 0, 0, 0, 0])

    def check(self, sweep: Sweep, methods: Methods) -> None:
        sweep.simulation.require_in_front(self.scatterers.positions, "scan")
        geometry = sweep.simulation.geometry(bounding_box(self.scatterers.positions))
        check_imaging(geometry, self.scan.build(), sweep.aperture, methods.values())

    def images(self, sweep: Sweep, methods: Methods) -> xr.DataArray:
        data = sweep.simulation.run(self.scatterers)
        noise, own_pixel = sweep.noise_like(data, 0), simfw.linear_scan([self.x], [self.z])
        echo_power = (abs(simfw.focus(data, own_pixel, aperture=sweep.aperture)) ** 2).sum()
        own_line = simfw.linear_scan([self.x], self.scan.z.values)
        noise_power = (abs(simfw.focus(noise, own_line, aperture=sweep.aperture)) ** 2).sum("receive").mean()
        gain = np.float32(np.sqrt(float(echo_power / noise_power) / 10 ** (self.snr_db / 10)))
        return simfw.envelopes(data + gain * noise, self.scan.build(), methods, aperture=sweep.aperture)


class Gradient(Parameters):
    """A plane of speckle without noise, 2 mm larger than its scan all round, that fades along x or along z."""

    db_per_m: tuple[float, float]
    scan: LinearScanSettings
    realizations: Annotated[int, Field(ge=1, le=1000)]

    @model_validator(mode="after")
    def _runs_along_one_axis(self) -> Self:
        if np.count_nonzero(self.db_per_m) != 1 or self.scan.y is not None:
            raise simfw.InputError("db_per_m is along [x, z], of which one must be 0; its scan must be a plane")
        return self

    @property
    def along(self) -> str:
        return "x" if self.db_per_m[0] else "z"

    @property
    def phantom(self) -> simfw.Speckle:
        x, z = ((axis.values.min() - 2e-3, axis.values.max() + 2e-3) for axis in (self.scan.x, self.scan.z))
        if (span_db := np.abs(self.db_per_m) @ np.ptp([x, z], axis=1)) > 100:
            raise simfw.InputError(f"db_per_m: it spans {span_db:.0f} dB, and side lobes hide whatever is below 100")
        return simfw.Speckle(x=x, y=(0, 0), z=z, gradient_db_per_m=(self.db_per_m[0], 0, self.db_per_m[1]))

    def check(self, sweep: Sweep, methods: Methods) -> None:
        sweep.simulation.require_in_front(self.phantom.box, "scan")
        check_imaging(sweep.simulation.geometry(self.phantom.box), self.scan.build(), sweep.aperture, methods.values())

    def levels(self, sweep: Sweep, methods: Methods, realization: int) -> xr.Dataset:
        """The level that each method shows, the true one, and the slope between them.

        The true level includes what depth and aperture do to any echo: a parabola through DAS's level
        on the same scatterers without the gradient.
        """

        def imaged(phantom: simfw.Speckle, chosen: Methods) -> xr.DataArray:
            draw = {"seed": sweep.seed, "realization": realization}
            data = sweep.simulation.run(phantom.scatterers(sweep.probe, sweep.pulse, medium=sweep.medium, **draw))
            return simfw.envelopes(data, self.scan.build(), chosen, aperture=sweep.aperture)

        images = imaged(self.phantom, methods)
        uniform = imaged(self.phantom.model_copy(update={"gradient_db_per_m": (0, 0, 0)}), {"das": simfw.DAS()})
        place, shown_db = images[self.along], simfw.level_profile_db(images, self.along)
        sensitivity = np.polynomial.Polynomial.fit(place.values, simfw.level_profile_db(uniform, self.along)[0], 2)
        true_db = place.copy(data=sum(self.db_per_m) * place.values + sensitivity(place.values))
        centred = {"shown_db": shown_db - shown_db.mean(self.along), "true_db": true_db - true_db.mean()}
        return xr.Dataset({**centred, "slope": simfw.dynamic_range_slope(images, true_db)})
