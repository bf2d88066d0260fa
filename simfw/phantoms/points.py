"""Phantoms whose scatterers are given, not drawn: wires, and files."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.formats.scatterers import LengthUnit, read_scatterers
from simfw.parameters import Coordinate, Parameters, within
from simfw.phantoms.base import Phantom


class Wire(Parameters):
    """A point at (x, y, z) or, with a ``length``, a line through it along y that has ``amplitude`` per wavelength."""

    x: Coordinate
    z: Coordinate
    y: Coordinate = 0.0
    length: Annotated[float, within(0, 0.5, "metres")] = 0.0
    amplitude: float = 1.0

    def points(self, wavelength: float) -> Scatterers:
        count = max(math.ceil(8 * self.length / wavelength), 1)  # so close that they act as a line
        y = self.y + self.length * ((np.arange(count) + 0.5) / count - 0.5)
        amplitude = self.amplitude * (self.length / count / wavelength or 1)
        return Scatterers(np.column_stack(np.broadcast_arrays(self.x, y, self.z)), np.full(count, amplitude))


class Wires(Phantom):
    """Wires in an anechoic medium."""

    kind: Literal["wires"] = "wires"
    wires: Annotated[tuple[Wire, ...], Field(min_length=1)]

    def scatterers(
        self, probe: Probe, pulse: Pulse, *, seed: int = 0, realization: int = 0, medium: Medium = TISSUE
    ) -> Scatterers:
        first, *others = (wire.points(medium.sound_speed / pulse.center_frequency) for wire in self.wires)
        return sum(others, first)


class ScattererFile(Phantom):
    """See ``read_scatterers``."""

    kind: Literal["file"] = "file"
    path: str
    unit: LengthUnit | None = None

    def scatterers(
        self, probe: Probe, pulse: Pulse, *, seed: int = 0, realization: int = 0, medium: Medium = TISSUE
    ) -> Scatterers:
        return read_scatterers(self.path, unit=self.unit)
