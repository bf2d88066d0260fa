"""The settings."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

import simfw
from simfw.parameters import Coordinate, Parameters, within
from simfw.runs.settings import LinearScanSettings

from ..cyst_sweep import settings as cyst_sweep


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


class Gradients(Parameters):
    lateral: Gradient
    axial: Gradient


class Settings(cyst_sweep.Settings):
    smoothing_wavelengths: Annotated[tuple[Annotated[float, Field(gt=0, le=100)], ...], Field(min_length=1)]
    point: Point
    gradients: Gradients

    @property
    def baseline(self) -> dict[str, simfw.Method]:
        """DAS, ever more smoothed. A configured name is a word, so it cannot be one of these."""
        widths = sorted(set(self.smoothing_wavelengths))
        return {"das": super().methods["das"]} | {f"DAS, {w:g} λ": simfw.SmoothedDAS(wavelengths=w) for w in widths}

    @property
    def methods(self) -> dict[str, simfw.Method]:
        return super().methods | self.baseline
