"""Speckle, with cysts."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.compute.random import random_stream
from simfw.parameters import Coordinate, Floats, InputError, Interval, Length, Mask, Parameters, within
from simfw.phantoms.density import developed_density

MOST_SCATTERERS = 50_000_000


class Cyst(Parameters):
    """A cylinder along y. Its power is ``contrast_db`` relative to the background; None is anechoic."""

    x: Coordinate
    z: Coordinate
    radius: Length
    contrast_db: Annotated[float, within(-200, 100, "dB")] | None = None

    @property
    def power(self) -> float:
        return 0.0 if self.contrast_db is None else 10 ** (self.contrast_db / 10)

    def contains(self, positions: Floats) -> Mask:
        return np.asarray(np.hypot(positions[:, 0] - self.x, positions[:, 2] - self.z) < self.radius)


class Speckle(Parameters):
    """Scatterers with N(0, 1) amplitudes, uniform in a box. Where cysts overlap, the later one counts.

    ``density`` is per m³, or per m² if ``y`` has no extent. By default it is what fully developed
    speckle needs in images at ``f_number`` or above.
    """

    x: Interval
    y: Interval
    z: Interval
    cysts: tuple[Cyst, ...] = ()
    density: Annotated[float, Field(gt=0)] | None = None
    f_number: Annotated[float, Field(ge=0.25, le=50)] = 1.5

    @model_validator(mode="after")
    def _holds_its_cysts(self) -> Self:
        if self.x[0] == self.x[1] or self.z[0] == self.z[1]:
            raise InputError("x and z must each have an extent")
        for cyst in self.cysts:
            nearest = np.clip([[cyst.x, 0, cyst.z]], *self.box)
            if not cyst.contains(nearest):
                raise InputError(f"cysts: the one at x = {cyst.x:g}, z = {cyst.z:g} m lies outside the phantom")
        return self

    @property
    def box(self) -> Floats:
        return np.array([self.x, self.y, self.z]).T.copy()

    def power(self, positions: Floats) -> Floats:
        """The scattering power at the (n, 3) positions, relative to the background."""
        power = np.ones(len(positions))
        for cyst in self.cysts:
            power[cyst.contains(positions)] = cyst.power
        return power

    def count(self, probe: LinearArray, pulse: Pulse, medium: Medium = TISSUE) -> int:
        """The number of scatterers, before anechoic cysts remove theirs."""
        density = self.density or developed_density(probe, pulse, medium, self.f_number, self.y, self.z)
        count = round(density * math.prod(high - low for low, high in (self.x, self.y, self.z) if high > low))
        if not 1 <= count <= MOST_SCATTERERS:
            unit = "m²" if self.y[0] == self.y[1] else "m³"
            raise InputError(
                f"phantom.density: {density:g} per {unit} makes {count:,} scatterers, not 1 to {MOST_SCATTERERS:,}"
            )
        return count

    def scatterers(
        self, probe: LinearArray, pulse: Pulse, *, seed: int, realization: int = 0, medium: Medium = TISSUE
    ) -> Scatterers:
        """One realization. The probe and the pulse set the default density."""
        count, random = self.count(probe, pulse, medium), random_stream("speckle", seed, realization)
        positions, amplitudes = random.uniform(self.box[0], self.box[1], (count, 3)), random.standard_normal(count)
        power = self.power(positions)
        return Scatterers(positions[power > 0], (amplitudes * np.sqrt(power))[power > 0])
