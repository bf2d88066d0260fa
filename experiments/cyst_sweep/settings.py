"""The settings."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

import simfw
from simfw.imaging.apertures import ArrayOutline
from simfw.imaging.grids import Receiver, checked_grid
from simfw.metrics.regions import Regions
from simfw.parameters import FARTHEST, Bins, one_or_more, within
from simfw.runs.ensemble import Ensemble
from simfw.runs.settings import ConfiguredMethods, with_das


class Settings(Ensemble):
    snr_db: Annotated[
        tuple[Annotated[float, within(-100, 200, "dB")], ...], Field(min_length=1, max_length=100), one_or_more
    ]
    aperture: simfw.Aperture
    regions: Regions
    method: ConfiguredMethods
    gcnr_bins: Bins | None

    @field_validator("snr_db")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(levels)))

    @model_validator(mode="after")
    def _fits_the_scan(self) -> Self:
        """The commonest slips, which need no simulator to find."""
        x, z, centers = self.scan.x.values, self.scan.z.values, (self.receive or self.probe).centers
        if max(np.abs(x).max(), np.abs(z).max()) > FARTHEST:
            return self  # building the scan names that cause
        self.aperture.check(ArrayOutline.of(centers))
        for name, region in self.regions:
            region.require_within(x, z, f"regions.{name}")
        receiver = Receiver(centers, self.medium.sound_speed, self.pulse.center_frequency)
        checked_grid({"z": z, "x": x}, receiver, self.methods.values())
        return self

    @property
    def methods(self) -> dict[str, simfw.Method]:
        return with_das(self.method)
