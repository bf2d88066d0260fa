"""Speckle, with lesions, wires, a gradient or a scattering map."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.compute.memory import require_memory
from simfw.compute.random import random_stream
from simfw.formats.images import Picture
from simfw.parameters import DynamicRangeDb, Floats, InputError, Interval
from simfw.phantoms.base import Phantom
from simfw.phantoms.density import developed_density
from simfw.phantoms.lesions import AnyLesion, pixel_at
from simfw.phantoms.points import Wire, Wires

MOST_SCATTERERS = 50_000_000
BYTES_PER_SCATTERER = 150  # while a phantom is drawn and simulated


class Speckle(Phantom):
    """Scatterers with N(0, 1) amplitudes, uniform in a box, and scaled by the local power.

    That is the product of the gradient, which is 0 dB in the middle, of the ``image`` and of the last lesion there.
    ``image`` is an array or a file, stretched over x and z. Its grey levels span ``image_range_db``, like those
    of a B-mode picture, or are amplitudes if that is None.
    ``density`` is per m³, or per m² if ``y`` has no extent. By default it puts ``per_cell`` scatterers in the
    smallest resolution cell of an image at ``f_number``; 75 make fully developed speckle.
    """

    kind: Literal["speckle"] = "speckle"
    x: Interval
    y: Interval
    z: Interval
    lesions: tuple[AnyLesion, ...] = ()
    wires: tuple[Wire, ...] = ()
    gradient_db_per_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    image: Picture | None = None
    image_range_db: DynamicRangeDb | None = 60.0
    density: Annotated[float, Field(gt=0)] | None = None
    per_cell: Annotated[float, Field(gt=0)] = 75.0
    f_number: Annotated[float, Field(ge=0.25, le=50)] = 1.5

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.x[0] == self.x[1] or self.z[0] == self.z[1]:
            raise InputError("x and z must each have an extent")
        if outside := [k for k, lesion in enumerate(self.lesions) if not lesion.meets(self.box)]:
            raise InputError(f"lesions.{outside[0]} lies outside the phantom")
        if (span_db := np.abs(self.gradient_db_per_m) @ np.ptp(self.box, axis=0)) > 200:
            raise InputError(f"gradient_db_per_m spans {span_db:.0f} dB over the phantom, and the limit is 200")
        return self

    @property
    def box(self) -> Floats:
        return np.array([self.x, self.y, self.z]).T.copy()

    def power(self, positions: Floats) -> Floats:
        """The scattering power at the (n, 3) positions."""
        power = np.ones(len(positions))
        for lesion in self.lesions:
            power[lesion.contains(positions)] = lesion.power
        if any(self.gradient_db_per_m):
            power *= 10 ** ((positions - self.box.mean(axis=0)) @ self.gradient_db_per_m / 10)
        if self.image is not None:
            grey = pixel_at(self.image, self.x, self.z, positions) / self.image.values.max()
            power *= grey**2 if self.image_range_db is None else 10 ** ((grey - 1) * self.image_range_db / 10)
        return power

    def count(self, probe: Probe, pulse: Pulse, medium: Medium = TISSUE) -> int:
        """The number of scatterers, before anechoic regions remove theirs."""
        density = self.density or developed_density(probe, pulse, medium, self.per_cell, self.f_number, self.y, self.z)
        count = round(density * math.prod(high - low for low, high in (self.x, self.y, self.z) if high > low))
        if not 1 <= count <= MOST_SCATTERERS:
            unit = "m²" if self.y[0] == self.y[1] else "m³"
            raise InputError(
                f"phantom.density: {density:g} per {unit} makes {count:,} scatterers, not 1 to {MOST_SCATTERERS:,}"
            )
        return count

    def scatterers(
        self, probe: Probe, pulse: Pulse, *, seed: int = 0, realization: int = 0, medium: Medium = TISSUE
    ) -> Scatterers:
        count, random = self.count(probe, pulse, medium), random_stream("speckle", seed, realization)
        require_memory(BYTES_PER_SCATTERER * count, f"phantom: {count:,} scatterers")
        positions, amplitudes = random.uniform(self.box[0], self.box[1], (count, 3)), random.standard_normal(count)
        power = self.power(positions)
        speckle = Scatterers(positions[power > 0], (amplitudes * np.sqrt(power))[power > 0])
        return speckle + Wires(wires=self.wires).scatterers(probe, pulse, medium=medium) if self.wires else speckle
